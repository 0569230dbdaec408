import { Cancelled, checkDeadline } from "../values/deadline.ts";
import { Failure, type Value } from "../values/values.ts";

/** The state of one evaluation. */
export class Run {
  cost = 0;
  /** The macros' variables, by slot. One that failed holds its failure until it is read. */
  readonly slots: (Value | Failure | (() => Value))[] = [];
  readonly variable: (name: string) => Value;
  readonly #costLimit: number;

  constructor(variable: (name: string) => Value, costLimit: number) {
    this.variable = variable;
    this.#costLimit = costLimit;
  }

  charge(cost: number): void {
    this.cost += cost;
    if (this.cost > this.#costLimit) throw new Cancelled("operation cancelled: actual cost limit exceeded");
    checkDeadline();
  }
}

/** A compiled node. */
export type Step = (run: Run) => Value;

/** Runs a step, and returns its failure rather than throw it. */
export function attempt(step: Step, run: Run): Value | Failure {
  try {
    return step(run);
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}

export function orThrow(outcome: Value | Failure): Value {
  if (outcome instanceof Failure) throw outcome;
  return outcome;
}
