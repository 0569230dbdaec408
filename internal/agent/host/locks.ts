import { Turns } from "../../lifecycle/turns.ts";

/** One task at a time for each key. */
export class Locks {
  readonly #turns = new Map<string, Turns>();

  async take<T>(key: string, task: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const turns = this.#turns.get(key) ?? new Turns();
    this.#turns.set(key, turns);
    try {
      return await turns.take(task, signal);
    } finally {
      if (turns.isIdle && this.#turns.get(key) === turns) this.#turns.delete(key);
    }
  }
}
