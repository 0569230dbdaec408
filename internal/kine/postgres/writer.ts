import { setImmediate } from "node:timers/promises";
import type { Key } from "../keys.ts";
import { StoreError } from "../store.ts";
import type { Database, Query } from "./database.ts";
import { Draft } from "./draft.ts";
import { type Position, readPosition } from "./format.ts";
import type { Head } from "./head.ts";

const MAX_GROUP = 500;

interface Submission {
  /** To be read ahead, each with whether its value is needed. */
  keys: Map<Key, boolean>;
  /** A `StoreError` refuses this one alone, and must come before its first change. */
  apply: (draft: Draft) => Promise<unknown>;
  settled: PromiseWithResolvers<unknown>;
}

/** Keeps one commit in flight. Whatever is submitted meanwhile forms the next. */
export class Writer {
  readonly #database: Database;
  readonly #head: Head;
  readonly #queue: Submission[] = [];
  readonly #holds = new Set<Promise<unknown>>();
  #draining: Promise<void> | undefined;

  constructor(database: Database, head: Head) {
    this.#database = database;
    this.#head = head;
  }

  submit<Result>(apply: (draft: Draft) => Promise<Result>, keys = new Map<Key, boolean>()): Promise<Result> {
    const settled = Promise.withResolvers<unknown>();
    this.#queue.push({ keys, apply, settled });
    this.#draining ??= this.#drain();
    return settled.promise as Promise<Result>;
  }

  /** What is submitted from now on commits only after this has settled. */
  holdFor(work: Promise<unknown>): void {
    const release = () => this.#holds.delete(work);
    this.#holds.add(work);
    work.then(release, release);
  }

  async drained(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      await setImmediate();
      const group = this.#queue.splice(0, MAX_GROUP);
      await Promise.allSettled(this.#holds);
      try {
        const { position, answers } = await this.#database.write((query) => this.#apply(query, group));
        this.#head.advance(position);
        for (const answer of answers) answer();
      } catch (error) {
        // Those that wait behind a database that is out of reach would each wait as long again.
        for (const { settled } of [...group, ...this.#queue.splice(0)]) settled.reject(error);
      }
    }
    this.#draining = undefined;
  }

  async #apply(query: Query, group: Submission[]): Promise<{ position: Position; answers: (() => void)[] }> {
    const before = await this.#head.checked(() => readPosition(query, { lock: true }));
    const draft = new Draft(query, before);
    const wanted = new Map<Key, boolean>();
    for (const [key, withValue] of group.flatMap(({ keys }) => [...keys])) {
      wanted.set(key, withValue || wanted.get(key) === true);
    }
    await draft.readAhead(wanted);
    const answers: (() => void)[] = [];
    for (const { apply, settled } of group) {
      try {
        const result = await apply(draft);
        answers.push(() => settled.resolve(result));
      } catch (error) {
        if (!(error instanceof StoreError)) throw error;
        answers.push(() => settled.reject(error));
      }
    }
    await draft.send();
    await this.#head.publish(query, before, draft.position);
    return { position: draft.position, answers };
  }
}
