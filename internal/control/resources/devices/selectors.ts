import { type FieldError, forbidden, invalid, required, tooLong } from "../../../api/field-error.ts";
import type { DeviceSelector } from "../../../api/generated/resource-v1.ts";
import { type Check, when } from "../validation/combinators.ts";
import { listOf, MAX_ITEMS } from "./parts.ts";

const MAX_EXPRESSION_BYTES = 10 * 1024;
// Bounds the time that one request may keep the server compiling. It is as much as a DeviceClass can hold.
const BYTES_PER_TURN = MAX_ITEMS * MAX_EXPRESSION_BYTES;

export type SelectorsCheck = Check<readonly DeviceSelector[] | undefined>;

/** Compiles these selectors, and gives the check that reports on any list of them. CEL is loaded only if there is one. */
export async function compileSelectors(lists: (readonly DeviceSelector[] | undefined)[]): Promise<SelectorsCheck> {
  const verdicts = new Map<string, (path: string) => FieldError[]>();
  let bytesThisTurn = 0;
  for (const expression of new Set(lists.flatMap((list = []) => list.flatMap(({ cel }) => cel?.expression ?? [])))) {
    verdicts.set(expression, await judge(expression));
    bytesThisTurn += expression.length;
    if (bytesThisTurn < BYTES_PER_TURN) continue;
    bytesThisTurn = 0;
    await new Promise(setImmediate);
  }
  return listOf(MAX_ITEMS, (path, { cel }: DeviceSelector) =>
    cel ? (verdicts.get(cel.expression)?.(`${path}.cel.expression`) ?? []) : [required(`${path}.cel`)],
  );
}

async function judge(expression: string): Promise<(path: string) => FieldError[]> {
  if (Buffer.byteLength(expression) > MAX_EXPRESSION_BYTES) return (path) => [tooLong(path, MAX_EXPRESSION_BYTES)];
  const { compileSelector, isTooCostly } = await import("../../../cel/device-selector.ts");
  const compiled = compileSelector(expression);
  if (compiled.program !== undefined) {
    const isRefused = isTooCostly(compiled.program);
    return (path) => when(isRefused, forbidden(path, "too complex, exceeds cost limit"));
  }
  const { error, stage } = compiled;
  return (field) => [
    stage === "constants" ? { type: "InternalError", field, detail: error } : invalid(field, expression, error),
  ];
}
