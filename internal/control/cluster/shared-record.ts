import { createHash } from "node:crypto";
import { Encryption, UnreadableError } from "../../encryption/encryption.ts";
import type { Compare, Store } from "../../kine/store.ts";
import { parseKey } from "../../pki/credential.ts";

/** A secret text that the servers of a cluster share through its store, sealed under a key that only they have. */
export class SharedRecord {
  readonly #store: Store;
  readonly #key: string;
  readonly #encryption: Encryption;

  /** `privateKey` is PEM, and the same on every server. */
  constructor(store: Store, name: string, privateKey: string) {
    this.#store = store;
    this.#key = `/proa/${name}`;
    const material = parseKey(privateKey)?.export({ type: "pkcs8", format: "der" }) ?? privateKey;
    const secret = createHash("sha256").update("proa shared record").update(material).digest();
    this.#encryption = Encryption.withOneKey({ type: "aesgcm", name: "servers", secret });
  }

  /** One that another cluster's keys sealed, as an import may bring along, is removed. */
  async read(): Promise<{ text: string; revision: number } | undefined> {
    const [entry] = (await this.#store.range({ key: this.#key })).entries;
    if (entry === undefined) return undefined;
    try {
      const { value, isStale } = this.#encryption.open(this.#key, entry.value);
      if (!isStale) return { text: Buffer.from(value).toString(), revision: entry.modRevision };
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
    }
    const compare = [this.unchangedSince(entry.modRevision)];
    await this.#store.transact({ compare, success: [{ kind: "delete", key: this.#key }] });
    return undefined;
  }

  /** Resolves with its new revision, or with undefined if someone else wrote first. */
  async write(text: string, readRevision = 0): Promise<number | undefined> {
    const value = this.#encryption.seal(this.#key, Buffer.from(text));
    const { succeeded, revision } = await this.#store.transact({
      compare: [this.unchangedSince(readRevision)],
      success: [{ kind: "put", key: this.#key, value }],
    });
    return succeeded ? revision : undefined;
  }

  unchangedSince(revision: number): Compare {
    return { key: this.#key, target: "modRevision", operator: "=", operand: revision };
  }

  /** Calls back once at the start, and after each change. */
  async follow(onChange: () => Promise<void>, signal: AbortSignal): Promise<void> {
    const changes = this.#store.watch({ key: this.#key, progress: true }, signal);
    await onChange();
    for await (const { events } of changes) if (events.length > 0) await onChange();
  }
}
