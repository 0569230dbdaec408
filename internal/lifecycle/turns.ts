import { abortable } from "./run.ts";

/** Lets so many tasks run at once, and the others in the order that they came. */
export class Turns {
  readonly #limit: number;
  readonly #waiting = new Set<() => void>();
  #running = 0;

  constructor(limit = 1) {
    this.#limit = limit;
  }

  get isIdle(): boolean {
    return this.#running === 0;
  }

  /** The signal ends the wait. The task minds it itself. */
  async take<T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (this.#running < this.#limit) this.#running++;
    else await this.#wait(signal);
    try {
      return await task();
    } finally {
      this.#passOn();
    }
  }

  async #wait(signal: AbortSignal | undefined): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#waiting.add(resolve);
    try {
      await (signal === undefined ? promise : abortable(promise, signal));
    } catch (error) {
      // The turn may have come in the same moment.
      if (!this.#waiting.delete(resolve)) this.#passOn();
      throw error;
    }
  }

  #passOn(): void {
    const [next] = this.#waiting;
    if (next === undefined) this.#running--;
    else if (this.#waiting.delete(next)) next();
  }
}
