import { hash } from "node:crypto";
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { deepFreeze, parseJson } from "../../api/json.ts";
import type { Clock } from "../../clock/clock.ts";
import { makeDirectoryDurably, removeLeftovers, writeFileDurably } from "../../files/durable.ts";
import { Turns } from "../../lifecycle/turns.ts";
import type { Logger } from "../../log/logger.ts";

export interface RecordOptions {
  directory: string;
  clock: Clock;
  log: Logger;
}

// Changes come in bursts, and a small box's disk wears out.
const SAVE_DELAY_MS = 1000;

/** What the API server last said, by question, each in a file that only root can read. */
export class OfflineRecord implements AsyncDisposable {
  readonly #options: RecordOptions;
  readonly #answers = new Map<string, unknown>();
  readonly #unsaved = new Set<string>();
  readonly #saves = new Turns();
  #cancelTimer: (() => void) | undefined;

  private constructor(options: RecordOptions) {
    this.#options = options;
  }

  static async open(options: RecordOptions): Promise<OfflineRecord> {
    const { directory, log } = options;
    const record = new OfflineRecord(options);
    await makeDirectoryDurably(directory, { mode: 0o700 });
    await removeLeftovers(directory);
    for (const name of await readdir(directory)) {
      try {
        const [key, answer] = parseJson(await readFile(join(directory, name), "utf8")) as [string, unknown];
        record.#answers.set(key, deepFreeze(answer));
      } catch (error) {
        log.warn("a file of the offline record is damaged, and is left out", { file: join(directory, name), error });
      }
    }
    return record;
  }

  keys(): string[] {
    return [...this.#answers.keys()];
  }

  get(key: string): unknown {
    return this.#answers.get(key);
  }

  /** Undefined removes it. */
  set(key: string, answer: unknown): void {
    if (answer !== undefined) this.#answers.set(key, answer);
    else if (!this.#answers.delete(key)) return;
    this.#unsaved.add(key);
    this.#cancelTimer ??= this.#options.clock.after(SAVE_DELAY_MS, () => void this.#save());
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#save();
  }

  #save(): Promise<void> {
    const { directory, log } = this.#options;
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    return this.#saves.take(async () => {
      for (const key of [...this.#unsaved]) {
        const [path, answer] = [join(directory, `${hash("sha256", key)}.json`), this.#answers.get(key)];
        this.#unsaved.delete(key);
        try {
          if (answer === undefined) await rm(path, { force: true });
          else await writeFileDurably(path, JSON.stringify([key, answer]), { mode: 0o600 });
        } catch (error) {
          this.#unsaved.add(key);
          log.warn("cannot write the offline record", { file: path, error });
        }
      }
    });
  }
}
