import { fromFailure } from "./failure.ts";
import type { Command, Outcome } from "./state-machine.ts";

interface Submission {
  command: Command;
  resolve: (outcome: Outcome) => void;
}

// A group of this size goes at once, so that the writer works on it while this thread reads the next requests.
const GROUP_WORTH_SENDING = 12;

/** Keeps one commit in flight. Whatever is submitted meanwhile forms the next, so a slow disk makes larger groups. */
export class GroupCommit {
  readonly #commit: (commands: Command[]) => Promise<Outcome[]>;
  #queue: Submission[] = [];
  #draining: Promise<void> | undefined;
  #endGathering: (() => void) | undefined;

  /** `commit` reports each failure as an outcome, and never rejects. */
  constructor(commit: (commands: Command[]) => Promise<Outcome[]>) {
    this.#commit = commit;
  }

  async submit(command: Command): Promise<Outcome> {
    const outcome = await new Promise<Outcome>((resolve) => {
      if (this.#queue.push({ command, resolve }) === GROUP_WORTH_SENDING) this.#endGathering?.();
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
      if (this.#queue.length < GROUP_WORTH_SENDING) await this.#gather();
      const group = this.#queue;
      this.#queue = [];
      const outcomes = await this.#commit(group.map(({ command }) => command));
      for (const [index, outcome] of outcomes.entries()) group[index]?.resolve(outcome);
    }
    this.#draining = undefined;
  }

  /** Waits for the rest of this turn of the event loop, or until the group is large enough. */
  #gather(): Promise<void> {
    return new Promise((resolve) => {
      this.#endGathering = resolve;
      setImmediate(resolve);
    });
  }
}
