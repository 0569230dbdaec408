import { CelList, CelMap, listOf } from "../values/collections.ts";
import { Failure, fail, typeNameOf, type Value } from "../values/values.ts";
import { attempt, type Step } from "./run.ts";

export interface FoldSteps {
  range: Step;
  initial: Step;
  condition: Step;
  step: Step;
  result: Step;
}

/** The accumulator lives in `slot`, and the one or two variables in the slots after it. */
export function foldStep({ range, initial, condition, step, result }: FoldSteps, slot: number, count: number): Step {
  return (run) => {
    const items = range(run);
    run.slots[slot] = initial(run);
    for (const [first, second] of variablesOf(items, count)) {
      if (condition(run) === false) break;
      run.slots[slot + 1] = first;
      if (count === 2) run.slots[slot + 2] = second ?? null;
      run.slots[slot] = attempt(step, run);
      // A round may cost nothing, and must still count towards the time limit.
      run.charge(0);
    }
    const gathered = result(run);
    return gathered instanceof GrowingList ? listOf(gathered.items) : gathered;
  };
}

function* variablesOf(items: Value, count: number): Generator<[Value | Failure, (Value | Failure)?]> {
  if (items instanceof CelMap) {
    for (const key of items.keys()) yield count === 1 ? [key] : [key, items.get(key)];
  } else if (items instanceof CelList) {
    for (let index = 0; index < items.size; index++) {
      yield count === 1 ? [items.at(index)] : [BigInt(index), items.at(index)];
    }
  } else fail(`got '${typeNameOf(items)}', expected iterable type`);
}

/** The accumulator of `map` and `filter`, which grows in place. */
export class GrowingList extends CelList {
  readonly items: Value[] = [];

  constructor() {
    super(0, () => null);
  }

  override concat(other: CelList): CelList {
    this.items.push(...other);
    return this;
  }
}

/** A value that is worked out when it is first read, if ever. */
export function bindStep(value: Step, body: Step, slot: number): Step {
  return (run) => {
    run.slots[slot] = () => {
      const outcome = attempt(value, run);
      run.slots[slot] = outcome;
      if (outcome instanceof Failure) throw outcome;
      return outcome;
    };
    return body(run);
  };
}
