import { type Encryption, UnreadableError } from "../../../encryption/encryption.ts";
import type * as kine from "../../../kine/store.ts";

export interface Keyring {
  readonly encryption: Encryption;
  /** Set where another server may change the keys. It holds until one does. */
  readonly fence: kine.Compare | undefined;
  /** Takes up such a change. */
  refresh(): Promise<void>;
}

/** A store whose values are sealed on their way in and opened on their way out. Values cannot be compared. */
export class EncryptedStore implements kine.Store {
  /** Set by a value that ought to be written again. */
  hasSeenStale = false;
  readonly #store: kine.Store;
  readonly #keys: Keyring;
  readonly #sealedWrites = new Set<Promise<unknown>>();

  constructor(store: kine.Store, keys: Keyring) {
    this.#store = store;
    this.#keys = keys;
  }

  currentRevision: kine.Store["currentRevision"] = () => this.#store.currentRevision();
  compact: kine.Store["compact"] = (revision) => this.#store.compact(revision);
  grantLease: kine.Store["grantLease"] = (request) => this.#store.grantLease(request);
  revokeLease: kine.Store["revokeLease"] = (id) => this.#store.revokeLease(id);
  keepLeaseAlive: kine.Store["keepLeaseAlive"] = (id) => this.#store.keepLeaseAlive(id);
  leaseTimeToLive: kine.Store["leaseTimeToLive"] = (id, options) => this.#store.leaseTimeToLive(id, options);
  listLeases: kine.Store["listLeases"] = () => this.#store.listLeases();

  async range(request: kine.RangeRequest): Promise<kine.RangeResult> {
    const result = await this.#store.range(request);
    return await this.#opening(() => ({ ...result, entries: result.entries.map(this.#open) }));
  }

  async *watch(request: kine.WatchRequest, signal: AbortSignal): AsyncIterable<kine.WatchBatch> {
    const opened = ({ kind, entry, previous }: kine.WatchEvent): kine.WatchEvent => ({
      kind,
      entry: this.#open(entry),
      previous: previous && this.#open(previous),
    });
    for await (const { revision, events } of this.#store.watch(request, signal)) {
      yield { revision, events: await this.#opening(() => events.map(opened)) };
    }
  }

  async transact(transaction: kine.Transaction): Promise<kine.TransactionResult> {
    const writing = this.#commit(transaction);
    this.#sealedWrites.add(writing);
    const result = await writing.finally(() => this.#sealedWrites.delete(writing));
    return await this.#opening(() => ({ ...result, results: result.results.map(this.#openResult) }));
  }

  /** Resolves once no write that was sealed before this call is still on its way. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.#sealedWrites);
  }

  async #commit(transaction: kine.Transaction): Promise<kine.TransactionResult> {
    const { encryption, fence } = this.#keys;
    let isSealed = false;
    const seal = (operation: kine.Operation): kine.Operation => {
      if (operation.kind === "transaction") return { ...operation, ...sealBranches(operation) };
      if (operation.kind !== "put" || operation.value === "keep") return operation;
      const value = encryption.seal(operation.key, operation.value);
      isSealed ||= value !== operation.value;
      return { ...operation, value };
    };
    const sealBranches = ({ success, failure, ...rest }: kine.Transaction): kine.Transaction => ({
      ...rest,
      success: success?.map(seal),
      failure: failure?.map(seal),
    });
    const sealed = sealBranches(transaction);
    if (fence === undefined || !isSealed) return await this.#store.transact(sealed);
    // A server that has missed a rotation must not write with a key that the others have since thrown away.
    const { revision, results } = await this.#store.transact({
      compare: [fence],
      success: [{ kind: "transaction", ...sealed }],
    });
    if (results[0]?.kind === "transaction")
      return { revision, succeeded: results[0].succeeded, results: results[0].results };
    await this.#keys.refresh();
    return await this.#commit(transaction);
  }

  async #opening<T>(open: () => T): Promise<T> {
    try {
      return open();
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error;
      await this.#keys.refresh();
      return open();
    }
  }

  readonly #open = (entry: kine.KeyValue): kine.KeyValue => {
    if (entry.value.length === 0) return entry;
    const { value, isStale } = this.#keys.encryption.open(entry.key, entry.value);
    this.hasSeenStale ||= isStale;
    return value === entry.value ? entry : { ...entry, value };
  };

  readonly #openResult = (result: kine.OperationResult): kine.OperationResult => {
    if (result.kind === "transaction") return { ...result, results: result.results.map(this.#openResult) };
    if (result.kind === "range") return { ...result, entries: result.entries.map(this.#open) };
    if (result.previous === undefined) return result;
    return result.kind === "put"
      ? { ...result, previous: this.#open(result.previous) }
      : { ...result, previous: result.previous.map(this.#open) };
  };
}
