import type { Overload } from "../library/overload.ts";
import { type CelType, paramOf } from "../types.ts";
import { CelList } from "../values/collections.ts";
import { Failure, fail, typeNameOf, type Value } from "../values/values.ts";
import { attempt, orThrow, type Step } from "./run.ts";

/** Picks among the overloads by the values at hand, since `dyn` lets anything past the checker. */
export function callStep(name: string, overloads: readonly Overload[], args: Step[]): Step {
  const isAmbiguous = overloads.length > 1;
  return (run) => {
    const values = args.map((step) => step(run));
    const overload = overloads.find(({ params }) => params.every((type, index) => holds(type, values[index] as Value)));
    if (overload === undefined) fail(`no such overload: ${name}(${values.map(typeNameOf).join(", ")})`);
    // Charged first, so that what is over the budget never runs.
    run.charge(isAmbiguous && overload.flatCostIfAmbiguous ? 1 : (overload.cost?.(...values) ?? 1));
    const result = overload.run(...values);
    if (overload.resultCost !== undefined) run.charge(overload.resultCost(result));
    return result;
  };
}

function holds(type: CelType, value: Value): boolean {
  if (type.kind === "parameter" || type.kind === "dyn") return true;
  if (typeNameOf(value) !== type.name) return false;
  if (!(value instanceof CelList) || value.size === 0 || paramOf(type, 0).kind === "parameter") return true;
  return holds(paramOf(type, 0), value.at(0));
}

/** `||` and `&&`: the side that decides wins, even if the other fails. */
export function logicalStep(decisive: boolean, left: Step, right: Step): Step {
  return (run) => {
    const first = attempt(left, run);
    if (first === decisive) return decisive;
    if (first === !decisive) return asBool(right(run));
    return attempt(right, run) === decisive ? decisive : asBool(orThrow(first));
  };
}

export function asBool(value: Value): boolean {
  return typeof value === "boolean" ? value : fail(`no such overload: expected bool, got ${typeNameOf(value)}`);
}

/** The test that ends `all` and `exists` early. A failure goes on, for a later item may still decide. */
export function notStrictlyFalseStep(operand: Step): Step {
  return (run) => {
    const outcome = attempt(operand, run);
    run.charge(1);
    return outcome instanceof Failure || outcome !== false;
  };
}
