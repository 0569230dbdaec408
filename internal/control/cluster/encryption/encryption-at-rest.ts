import { hash } from "node:crypto";
import { dirname, join } from "node:path";
import { REGISTRY_PREFIX } from "../../../api/storage-keys.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { type Clock, sleep } from "../../../clock/clock.ts";
import type { NamedFile } from "../../../config/apiserver-settings.ts";
import { type FollowedFile, followFile, loadFile } from "../../../config/follow-file.ts";
import type { ServerConfig } from "../../../config/server-config.ts";
import {
  type EncryptionRule,
  readEncryptionConfiguration,
  renderEncryptionConfiguration,
} from "../../../encryption/configuration.ts";
import { Encryption, isKey, isSealed } from "../../../encryption/encryption.ts";
import { hasCode, messageOf } from "../../../errors/inspect.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import { makeDirectoryDurably, writeFileDurably } from "../../../files/durable.ts";
import { readTextIfPresent } from "../../../files/read.ts";
import type { Backend } from "../../../kine/backend.ts";
import { prefixRange } from "../../../kine/keys.ts";
import { isStoreError } from "../../../kine/store.ts";
import { retry, runAll } from "../../../lifecycle/run.ts";
import type { Logger } from "../../../log/logger.ts";
import type { SharedRecord } from "../shared-record.ts";
import { EncryptedStore, type Keyring } from "./encrypted-store.ts";
import { newKey, planWanted, withoutOldKeys, withWriter, writerOf } from "./key-plan.ts";
import { OwnKeys } from "./own-keys.ts";
import { rewrite, stalePages } from "./rewrite.ts";

export interface EncryptionDeps {
  backend: Backend;
  config: Pick<ServerConfig, "secretsEncryption" | "apiServer">;
  /** The server's `cred` folder. */
  directory: string;
  /** Set where several servers share the store. */
  shared?: SharedRecord;
  clock: Clock;
  log: Logger;
}

export interface EncryptionStatus {
  file: string;
  /** Whether all that is stored is under the current keys, and what came before is purged. */
  isSettled: boolean;
  /** Why the last try at that failed. */
  failure?: string;
  rules: { resources: string[]; providers: { type: string; name?: string }[] }[];
}

// Lets the other servers read the rewritten values before their history goes.
const RIVALS_GRACE_MS = 2000;
const UNSETTLED = "unsettled";

/**
 * Keeps the store under the current keys. After any change of them it rewrites what is stale, purges the history, and
 * only then drops the old keys. Each step follows from what is on disk, so a start takes up one that was interrupted.
 */
export class EncryptionAtRest implements Keyring {
  readonly store: EncryptedStore;
  readonly #deps: EncryptionDeps;
  readonly #own: OwnKeys;
  readonly #queue: WorkQueue;
  /** The operator's rules, which then take the place of ours. */
  #given: EncryptionRule[] | undefined;
  #followed: FollowedFile | undefined;
  #applied: { rules: readonly EncryptionRule[]; encryption: Encryption } | undefined;
  /** What is already on its way from the store may be under any key that this process has known. */
  readonly #known: EncryptionRule[] = [];
  #settledFor: string | undefined;
  /** Whether nothing can be left from before this start: the store is new, or the keys are another server's doing. */
  #hasNoPast = false;
  #failure: string | undefined;

  static async open(deps: EncryptionDeps): Promise<EncryptionAtRest> {
    const opened = new EncryptionAtRest(deps);
    await opened.#load();
    return opened;
  }

  private constructor(deps: EncryptionDeps) {
    this.#deps = deps;
    this.#own = new OwnKeys(join(deps.directory, "encryption-config.json"), deps.shared);
    this.#queue = new WorkQueue(deps);
    this.store = new EncryptedStore(deps.backend, this);
  }

  get encryption(): Encryption {
    const rules = this.#rules;
    if (this.#applied?.rules !== rules) {
      this.#known.unshift(...rules, ...this.#own.rules);
      this.#applied = { rules, encryption: new Encryption(rules, this.#known) };
    }
    return this.#applied.encryption;
  }

  get fence(): Keyring["fence"] {
    return this.#given === undefined ? this.#own.fence : undefined;
  }

  async refresh(): Promise<void> {
    if (this.#given === undefined) await this.#own.change();
    else if (this.#deps.config.apiServer.encryption.reloads) await this.#followed?.load();
    this.#queue.add("settle");
  }

  status(): EncryptionStatus {
    const rules = this.#rules.map(({ resources, providers }) => ({
      resources,
      providers: providers.map((it) => ({ type: it.type, name: isKey(it) ? it.name : undefined })),
    }));
    const file = this.#followed?.path ?? this.#own.path;
    return { file, isSettled: this.#isSettled, failure: this.#failure, rules };
  }

  /** Resolves once new writes use the new key. The rest follows in `run`. */
  async rotate(): Promise<EncryptionStatus> {
    const writer = writerOf(this.#own.rules);
    if (this.#followed !== undefined) {
      throw new OperatorError(`the keys are your own, in ${this.#followed.path}`, {
        fix: 'put a new key first there and restart proa; remove the old once "proa secrets-encrypt status" says finished',
      });
    }
    if (!isKey(writer)) throw new OperatorError("encryption is off", { fix: "leave out --secrets-encryption=false" });
    await this.#own.change((rules) => withWriter(rules, newKey(writer.type)));
    this.#failure = undefined;
    this.#queue.add("settle");
    return this.status();
  }

  /** `catchUp` resolves once this server's own watch of the store has seen every write so far. */
  run(catchUp: (signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void> {
    const { config, shared } = this.#deps;
    const settle = async (_key: string, own: AbortSignal): Promise<undefined> => {
      this.#failure = undefined;
      await this.#settle(catchUp, own).catch((error: unknown) => {
        this.#failure = messageOf(error);
        throw error;
      });
    };
    if (this.store.hasSeenStale) [this.#settledFor, this.#hasNoPast] = [undefined, false];
    this.#queue.add("settle");
    const followed = config.apiServer.encryption.reloads ? this.#followed : undefined;
    const failure = "cannot follow the cluster's encryption keys";
    return runAll(
      [
        (own) => this.#queue.run(settle, own),
        async (own) => followed && (await followFile(followed, this.#deps, own)),
        async (own) =>
          shared &&
          (await retry(() => shared.follow(() => this.refresh(), own), { ...this.#deps, failure, signal: own })),
      ],
      signal,
    );
  }

  get #rules(): readonly EncryptionRule[] {
    return this.#given ?? this.#own.rules;
  }

  get #isSettled(): boolean {
    return this.#settledFor === fingerprintOf(this.#rules) && withoutOldKeys(this.#own.rules) === this.#own.rules;
  }

  get #markPath(): string {
    return join(this.#deps.directory, "encryption-settled");
  }

  async #load(): Promise<void> {
    const { backend, config, shared, log } = this.#deps;
    const { file } = config.apiServer.encryption;
    this.#settledFor = await readTextIfPresent(this.#markPath);
    const isEmpty =
      (await backend.range({ ...prefixRange(REGISTRY_PREFIX), limit: 1, keysOnly: true })).entries.length === 0;
    this.#hasNoPast = isEmpty || (this.#settledFor === undefined && (await shared?.read()) !== undefined);
    if (shared !== undefined && this.#settledFor === undefined && !this.#hasNoPast) await this.#mark(UNSETTLED);
    await this.#own.load();
    if (file !== undefined) {
      this.#followed = await loadFile(file.path, () => this.#readGiven(file));
      return;
    }
    if (this.#own.rules.length === 0) await this.#refuseLostKeys();
    await this.#own
      .change((rules) => planWanted(rules, config.secretsEncryption))
      .catch((error: unknown) => {
        // On a full disk the API server must still start, so that the operator can delete things.
        if (!(error instanceof Error && hasCode(error.cause, "ENOSPC", "EDQUOT"))) throw error;
        log.error("the disk is full, so how Secrets are encrypted cannot change until the next start", { error });
      });
  }

  async #readGiven({ path, flag }: NamedFile): Promise<void> {
    const rules = await readEncryptionConfiguration(path, flag);
    // A running server could go on without a key that is still needed, but could not start again.
    if (this.#given !== undefined) {
      for await (const _ of stalePages(this.#deps.backend, new Encryption(rules, this.#own.rules)));
    }
    this.#given = rules;
    this.#queue.add("settle");
  }

  async #refuseLostKeys(): Promise<void> {
    const { entries } = await this.#deps.backend.range({ ...prefixRange(`${REGISTRY_PREFIX}secrets/`), limit: 1 });
    if (!entries.some(({ value }) => isSealed(value))) return;
    throw new OperatorError(`the Secrets in the store are encrypted, and ${this.#own.path} is missing`, {
      fix: "put it back from a backup, or name your own file with --kube-apiserver-arg encryption-provider-config=FILE",
    });
  }

  async #settle(catchUp: (signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void> {
    if (this.#isSettled) {
      this.#hasNoPast = false;
      return;
    }
    const fingerprint = fingerprintOf(this.#rules);
    const isClean = this.#hasNoPast && withoutOldKeys(this.#own.rules) === this.#own.rules;
    this.#hasNoPast = false;
    if (!isClean && this.#rules.length > 0) {
      await this.#mark(UNSETTLED);
      await this.#rewriteAndPurge(catchUp, signal);
    }
    // After a further change meanwhile, the keys before it are still needed.
    await this.#own.change((rules) =>
      fingerprintOf(this.#given ?? rules) === fingerprint ? withoutOldKeys(rules) : rules,
    );
    await this.#mark(fingerprint);
  }

  async #mark(fingerprint: string): Promise<void> {
    await makeDirectoryDurably(dirname(this.#markPath), { mode: 0o700 });
    await writeFileDurably(this.#markPath, fingerprint, { mode: 0o600 });
    this.#settledFor = fingerprint;
  }

  async #rewriteAndPurge(catchUp: (signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void> {
    const { backend, shared, clock, log } = this.#deps;
    await this.store.drained();
    let rewritten = 0;
    for await (const page of stalePages(backend, this.encryption)) {
      signal.throwIfAborted();
      await rewrite(this.store, page);
      rewritten += page.length;
    }
    const revision = await backend.currentRevision();
    await catchUp(signal);
    if (shared !== undefined) await sleep(clock, RIVALS_GRACE_MS, signal);
    await backend.compact(revision).catch((error: unknown) => {
      if (!isStoreError(error, "Compacted")) throw error;
    });
    await backend.maintenance.defragment();
    log.info("the store is under the current encryption keys, and its history is purged", { rewritten });
  }
}

/** Of what writes, which old keys do not change. */
function fingerprintOf(rules: readonly EncryptionRule[]): string {
  const writers = rules.map((rule) => ({ ...rule, providers: rule.providers.slice(0, 1) }));
  return hash("sha256", renderEncryptionConfiguration(writers));
}
