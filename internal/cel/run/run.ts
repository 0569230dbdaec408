import { Failure, type Value } from "../values/values.ts";

/** Ends a run. Unlike a failure, `||` and `&&` cannot drop it. */
export class Cancelled extends Error {
  override readonly name = "Cancelled";
}

// Some work costs far less than it takes, such as comparing two large objects, and a run blocks the event loop.
const MAX_RUN_MS = 5000;
const CHARGES_BETWEEN_CLOCK_READS = 128;

/** The state of one evaluation. */
export class Run {
  cost = 0;
  /** The macros' variables, by slot. One that failed holds its failure until it is read. */
  readonly slots: (Value | Failure | (() => Value))[] = [];
  readonly variable: (name: string) => Value;
  readonly #costLimit: number;
  #charges = 0;
  #deadlineMs: number | undefined;

  constructor(variable: (name: string) => Value, costLimit: number) {
    this.variable = variable;
    this.#costLimit = costLimit;
  }

  charge(cost: number): void {
    this.cost += cost;
    if (this.cost > this.#costLimit) throw new Cancelled("operation cancelled: actual cost limit exceeded");
    if (++this.#charges % CHARGES_BETWEEN_CLOCK_READS !== 0) return;
    this.#deadlineMs ??= performance.now() + MAX_RUN_MS;
    if (performance.now() > this.#deadlineMs) throw new Cancelled("operation interrupted: it took too long");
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
