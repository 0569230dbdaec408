import { existsSync } from "node:fs";
import { dirname } from "node:path";
import {
  type EncryptionRule,
  parseEncryptionConfiguration,
  readEncryptionConfiguration,
  renderEncryptionConfiguration,
} from "../../../encryption/configuration.ts";
import { explainWriteError } from "../../../errors/explain.ts";
import { makeDirectoryDurably, writeFileDurably } from "../../../files/durable.ts";
import type { Compare } from "../../../kine/store.ts";
import { Turns } from "../../../lifecycle/turns.ts";
import type { SharedRecord } from "../shared-record.ts";
import { withKeysOf } from "./key-plan.ts";

type Rules = readonly EncryptionRule[];

/**
 * The keys that proa makes, in a file that upstream could read. Where several servers share a store, they also share a
 * sealed record in it, which says what is current; each file then follows that.
 */
export class OwnKeys {
  readonly path: string;
  rules: Rules = [];
  readonly #shared: SharedRecord | undefined;
  readonly #turns = new Turns();
  #sharedRevision = 0;

  constructor(path: string, shared: SharedRecord | undefined) {
    this.path = path;
    this.#shared = shared;
  }

  /** Holds while no other server has changed the keys. Undefined where there can be no other. */
  get fence(): Compare | undefined {
    return this.#shared?.unchangedSince(this.#sharedRevision);
  }

  async load(): Promise<void> {
    const own = existsSync(this.path) ? await readEncryptionConfiguration(this.path, "--data-dir") : [];
    this.rules = own;
    // The record may be older than this file, as after a time alone, so no key is given up.
    await this.change((rules) => withKeysOf(rules, own));
  }

  /** A key is on disk before anything is written with it. With no plan, this only takes up another server's change. */
  change(plan: (rules: Rules) => Rules = (rules) => rules): Promise<void> {
    return this.#turns.take(async () => {
      for (;;) {
        const record = await this.#shared?.read();
        const current = record === undefined ? this.rules : parseEncryptionConfiguration(record.text);
        const next = plan(current);
        const text = renderEncryptionConfiguration(next);
        const isNews = next.length > 0 && text !== record?.text;
        const revision =
          this.#shared && isNews ? await this.#shared.write(text, record?.revision) : (record?.revision ?? 0);
        if (revision === undefined) continue;
        if (text !== renderEncryptionConfiguration(this.rules)) await this.#save(text);
        [this.rules, this.#sharedRevision] = [next, revision];
        return;
      }
    });
  }

  async #save(text: string): Promise<void> {
    try {
      await makeDirectoryDurably(dirname(this.path), { mode: 0o700 });
      await writeFileDurably(this.path, text, { mode: 0o600 });
    } catch (cause) {
      throw explainWriteError(cause, this.path, "--data-dir");
    }
  }
}
