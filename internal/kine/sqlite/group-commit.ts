import { setImmediate } from "node:timers/promises";
import { fromFailure } from "./failure.ts";
import type { Command, Outcome } from "./state-machine.ts";

interface Submission {
  command: Command;
  resolve: (outcome: Outcome) => void;
}

/** Keeps one commit in flight. Whatever is submitted meanwhile forms the next, so a slow disk makes larger groups. */
export class GroupCommit {
  readonly #commit: (commands: Command[]) => Promise<Outcome[]>;
  #queue: Submission[] = [];
  #draining: Promise<void> | undefined;

  /** `commit` reports each failure as an outcome, and never rejects. */
  constructor(commit: (commands: Command[]) => Promise<Outcome[]>) {
    this.#commit = commit;
  }

  async submit(command: Command): Promise<Outcome> {
    const outcome = await new Promise<Outcome>((resolve) => {
      this.#queue.push({ command, resolve });
      this.#draining ??= this.#drain();
    });
    if (outcome.kind === "failed") throw fromFailure(outcome.failure);
    return outcome;
  }

  async drained(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      await setImmediate();
      const group = this.#queue;
      this.#queue = [];
      const outcomes = await this.#commit(group.map(({ command }) => command));
      for (const [index, outcome] of outcomes.entries()) group[index]?.resolve(outcome);
    }
    this.#draining = undefined;
  }
}
