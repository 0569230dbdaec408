/**
 * Field ownership is worked out synchronously, and now and then needs an object in another version, which may take a
 * webhook. The work is then given up, and done again once the answer is in.
 */

class Pending extends Error {
  readonly settled: Promise<unknown>;

  constructor(settled: Promise<unknown>) {
    super("an answer is on its way");
    this.settled = settled;
  }
}

/** The answers that one piece of work has asked for. */
export class Answers<T> {
  readonly #known = new Map<string, () => T>();

  /** Gives what `ask` gives. If that is a promise, `untilAnswered` must be among the callers. */
  get(question: () => string, ask: () => T | Promise<T>): T {
    const known = this.#known.size === 0 ? undefined : this.#known.get(question());
    if (known !== undefined) return known();
    const answer = ask();
    if (!(answer instanceof Promise)) return answer;
    const key = question();
    const rethrow = (error: unknown) => (): never => {
      throw error;
    };
    throw new Pending(answer.then((value) => () => value, rethrow).then((recall) => this.#known.set(key, recall)));
  }
}

export async function untilAnswered<T>(work: () => T): Promise<T> {
  for (;;) {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Pending)) throw error;
      await error.settled;
    }
  }
}
