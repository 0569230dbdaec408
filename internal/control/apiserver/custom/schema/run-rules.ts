import { type FieldError, invalid } from "../../../../api/field-error.ts";
import { isRecord } from "../../../../api/json.ts";
import { childPath, itemsOf, memberOf, memberPath, type Schema } from "../../../../api/openapi-schema.ts";
import { type Evaluation, PER_OBJECT_COST_BUDGET, type Program } from "../../../../cel/index.ts";
import type { CompiledRule, CompiledRules } from "./compile-rules.ts";
import { isUnchanged, oldItemFinder, oldMember } from "./correlate.ts";
import { isOneLine } from "./one-line.ts";

const MAX_MESSAGE_BYTES = 5 * 1024;
const NO_MORE = "no further validation rules will be run";

/** Runs rules over values, all on one budget of cost. Once that is spent, it says so and runs no more. */
export class RuleRunner {
  readonly #compiled: CompiledRules;
  readonly #onExcused: ((error: FieldError) => void) | undefined;
  #budget = PER_OBJECT_COST_BUDGET;

  /** `onExcused` hears of the rules that are broken by a part which an update left as it was. Those refuse nothing. */
  constructor(compiled: CompiledRules, onExcused?: (error: FieldError) => void) {
    this.#compiled = compiled;
    this.#onExcused = onExcused;
  }

  /** The schema is the compiled one or a part of it, and the value has passed `checkValue`. */
  *check(
    path: string,
    schema: Schema | undefined,
    value: unknown,
    old?: unknown,
    isParentKept = (): boolean => false,
  ): Generator<FieldError> {
    const found = schema && this.#compiled.get(schema);
    if (schema === undefined || found === undefined || value === null) return;
    // A part that cannot be paired with an old one, as in an atomic list, is kept if what holds it is.
    let wasKept: boolean | undefined;
    const isKept = (): boolean => (wasKept ??= old === undefined ? isParentKept() : isUnchanged(schema, value, old));
    const inputs = { self: value, oldSelf: old ?? undefined };
    for (const rule of found.rules) yield* this.#run(path, schema, rule, { inputs, isKept });
    if (Array.isArray(value)) {
      const oldItem = oldItemFinder(schema, old);
      for (const [index, item] of value.entries()) {
        yield* this.check(`${path}[${index}]`, itemsOf(schema), item, oldItem(item), isKept);
      }
    } else if (isRecord(value)) {
      for (const [key, member] of Object.entries(value)) {
        yield* this.check(memberPath(path, schema, key), memberOf(schema, key), member, oldMember(old, key), isKept);
      }
    }
  }

  *#run(path: string, { type }: Schema, compiled: CompiledRule, { inputs, isKept }: Subject): Generator<FieldError> {
    const { source, rule, message, usesOldSelf, fieldPath } = compiled;
    if (this.#budget < 0 || (usesOldSelf && inputs.oldSelf === undefined && !source.optionalOldSelf)) return;
    if (typeof rule === "string") return yield invalid(path, type, `rule compile error: ${rule}`);
    const named = (source.message ?? source.rule).trim();
    const { value, error } = this.#evaluate(rule, inputs);
    if (error !== undefined) return yield invalid(path, type, `${error} evaluating rule: ${named}`);
    if (value === true) return;
    const at = childPath(path, fieldPath);
    const worded = typeof message === "object" ? this.#evaluate(message, inputs) : undefined;
    if (this.#budget < 0) return yield invalid(at, type, `${worded?.error} evaluating messageExpression`);
    const detail = usableMessage(worded?.value) ?? (source.message === undefined ? `failed rule: ${named}` : named);
    const reason = source.reason ?? "FieldValueInvalid";
    const isShown = reason === "FieldValueInvalid" || reason === "FieldValueDuplicate";
    const broken = { type: reason, field: at, value: isShown ? (type ?? "") : undefined, detail };
    if (this.#onExcused !== undefined && !usesOldSelf && isKept()) this.#onExcused(broken);
    else yield broken;
  }

  #evaluate(program: Program, inputs: Inputs): Pick<Evaluation, "value" | "error"> {
    const evaluation = program.evaluate(inputs);
    this.#budget -= evaluation.cost;
    if (this.#budget < 0) return { error: `validation failed due to running out of cost budget, ${NO_MORE}` };
    if (evaluation.error === undefined || !evaluation.cancelled) return evaluation;
    this.#budget = -1;
    return { error: `${evaluation.error}, ${NO_MORE}` };
  }
}

type Inputs = { self: unknown; oldSelf: unknown };
type Subject = { inputs: Inputs; isKept(): boolean };

function usableMessage(value: unknown): string | undefined {
  const text = typeof value === "string" ? value.trim() : "";
  return isOneLine(text) && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES ? text : undefined;
}
