import { type FieldError, invalid } from "../../../../api/field-error.ts";
import { isRecord, own } from "../../../../api/json.ts";
import { type Evaluation, PER_OBJECT_COST_BUDGET, type Program } from "../../../../cel/index.ts";
import { isOneLine } from "./check-keywords.ts";
import type { CompiledRule, CompiledRules } from "./compile-rules.ts";
import { identityOf } from "./lists.ts";
import { childPath, itemsOf, memberOf, memberPath, type Schema } from "./schema.ts";

const MAX_MESSAGE_BYTES = 5 * 1024;
const NO_MORE = "no further validation rules will be run";

/** Runs rules over values, all on one budget of cost. Once that is spent, it says so and runs no more. */
export class RuleRunner {
  readonly #compiled: CompiledRules;
  #budget = PER_OBJECT_COST_BUDGET;

  constructor(compiled: CompiledRules) {
    this.#compiled = compiled;
  }

  /** The schema is the compiled one or a part of it, and the value has passed `checkValue`. */
  *check(path: string, schema: Schema | undefined, value: unknown, old?: unknown): Generator<FieldError> {
    const found = schema && this.#compiled.get(schema);
    if (schema === undefined || found === undefined || value === null) return;
    for (const rule of found.rules) yield* this.#run(path, schema, rule, { self: value, oldSelf: old ?? undefined });
    if (Array.isArray(value)) {
      const isKeyed = schema["x-kubernetes-list-type"] === "map" && Array.isArray(old);
      const olds = isKeyed ? new Map(old.map((item) => [identityOf(schema, item), item])) : undefined;
      for (const [index, item] of value.entries()) {
        yield* this.check(`${path}[${index}]`, itemsOf(schema), item, olds?.get(identityOf(schema, item)));
      }
    } else if (isRecord(value)) {
      for (const [key, member] of Object.entries(value)) {
        const oldMember = isRecord(old) ? own(old, key) : undefined;
        yield* this.check(memberPath(path, schema, key), memberOf(schema, key), member, oldMember);
      }
    }
  }

  *#run(path: string, { type }: Schema, compiled: CompiledRule, inputs: Inputs): Generator<FieldError> {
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
    const isShown =
      (reason === "FieldValueInvalid" || reason === "FieldValueDuplicate") && typeof inputs.self !== "object";
    yield { type: reason, field: at, value: isShown ? inputs.self : undefined, detail };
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

function usableMessage(value: unknown): string | undefined {
  const text = typeof value === "string" ? value.trim() : "";
  return isOneLine(text) && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES ? text : undefined;
}
