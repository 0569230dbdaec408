import { compileRegex } from "../library/regex.ts";
import { checkFormat } from "../library/string-format.ts";
import { childrenOf, SourceError } from "../syntax/tree.ts";
import { isSameType, paramOf } from "../types.ts";
import { parseDuration, parseTimestamp, timestampAt } from "../values/time.ts";
import { Failure } from "../values/values.ts";
import { type Checked, type CheckedOf, mismatch } from "./checker.ts";

/** Refuses lists and maps of mixed types, and constant arguments that could never work. */
export function checkLiterals(node: Checked, mayMix: boolean): void {
  if (node.kind === "call") atSource(node, () => checkArguments(node));
  if (node.kind === "list" && !mayMix) checkAlike(node.items);
  if (node.kind === "map" && !mayMix) {
    checkAlike(node.entries.map(({ key }) => ({ value: key, optional: false })));
    checkAlike(node.entries);
  }
  const isFormat = node.kind === "call" && node.name === "format";
  for (const child of childrenOf(node)) checkLiterals(child, mayMix || isFormat);
}

/** Turns a failure of something worked out while compiling into an error at that place. */
export function atSource<T>({ offset }: Checked, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof Failure ? new SourceError(offset, error.message) : error;
  }
}

function checkArguments({ name, isMethod, args }: CheckedOf<"call">): void {
  const [first, second] = args;
  if (name === "format" && first?.kind === "literal" && second?.kind === "list") {
    checkFormat(String(first.value), second);
  }
  // As upstream, this takes the text of `matches(text, pattern)` for the pattern.
  const argument = isMethod ? second : first;
  if (argument?.kind !== "literal") return;
  if (name === "timestamp" && typeof argument.value === "bigint") timestampAt(argument.value);
  if (typeof argument.value !== "string") return;
  if (name === "duration") parseDuration(argument.value);
  if (name === "timestamp") parseTimestamp(argument.value);
  if (name === "matches") compileRegex(argument.value);
}

function checkAlike(elements: { value: Checked; optional: boolean }[]): void {
  const types = elements.map(({ value, optional }) => (optional ? paramOf(value.type, 0) : value.type));
  for (const [index, type] of types.entries()) {
    const wanted = types[0] ?? type;
    if (!isSameType(wanted, type)) throw mismatch(elements[index]?.value.offset ?? 0, wanted, type);
  }
}
