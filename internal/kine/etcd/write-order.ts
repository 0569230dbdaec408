/**
 * etcd applies calls that are under way together in any order. So the writes of one turn of the event loop go one
 * after the other, and those of different turns side by side.
 */
export class WriteOrder {
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #holds = new Set<Promise<unknown>>();
  #lastOfTurn: Promise<unknown> | undefined;

  submit<Result>(write: () => Promise<Result>): Promise<Result> {
    if (this.#lastOfTurn === undefined) {
      // A tick that a microtask asks for comes after all other microtasks.
      queueMicrotask(() => process.nextTick(() => this.#endTurn()));
    }
    const result = Promise.allSettled([this.#lastOfTurn, ...this.#holds]).then(write);
    this.#lastOfTurn = result;
    keepUntilSettled(this.#underWay, result);
    return result;
  }

  /** What is submitted from now on is sent only after this has settled. */
  holdFor(work: Promise<unknown>): void {
    keepUntilSettled(this.#holds, work);
  }

  async drained(): Promise<void> {
    await Promise.allSettled(this.#underWay);
  }

  #endTurn(): void {
    this.#lastOfTurn = undefined;
  }
}

function keepUntilSettled(set: Set<Promise<unknown>>, work: Promise<unknown>): void {
  const remove = () => set.delete(work);
  set.add(work);
  work.then(remove, remove);
}
