import { setImmediate } from "node:timers/promises";
import { OperatorError } from "../../errors/operator-error.ts";
import { allEnded } from "../../lifecycle/run.ts";
import { keyAfter, UNBOUNDED } from "../keys.ts";
import { addTo, type Contents } from "../snapshot/contents.ts";
import { isStoreError, type KeyValue, type Store } from "../store.ts";
import type { Filled } from "./sqlite-target.ts";
import { FILLING_KEY } from "./unfinished.ts";

/** A store that can move its revision in one step. etcd cannot. */
interface Raisable {
  raiseRevision(revision: number): Promise<void>;
}

// A minute or so of etcd's time.
const MAX_RAISE_BY_WRITES = 500_000;
const WRITES_AT_ONCE = 256;

const MARK = { kind: "put", key: FILLING_KEY, value: new Uint8Array() } as const;

export function canRaiseRevision(store: Store): store is Store & Raisable {
  return "raiseRevision" in store;
}

/** Throws if the store cannot be brought to that revision. It writes nothing. */
export async function checkRaisable(store: Store, revision: number): Promise<void> {
  const current = await store.currentRevision();
  if (canRaiseRevision(store) || revision - current <= MAX_RAISE_BY_WRITES) return;
  throw new OperatorError(
    `the target etcd is at revision ${current}, too far behind ${revision} to catch up by writes`,
    {
      fix:
        'save it with "etcdctl snapshot save", start its members from "etcdutl snapshot restore ' +
        `--bump-revision ${revision} --mark-compacted" of that file, and try again; nothing has been changed`,
    },
  );
}

export interface Filling {
  store: Store;
  contents: Contents;
  /** The revision that the keys are written after. */
  after: number;
  /** Where the store was when the caller found that what it holds can go. */
  seenRevision: number;
  /** Runs once no server will start on the store any more. */
  onClaimed(): Promise<void>;
}

/** Replaces all that a store holds. A key marks it as partly filled until the end, and a second run starts afresh. */
export async function fillStore(filling: Filling, signal: AbortSignal): Promise<Filled> {
  const { store, contents } = filling;
  await claim(store, filling.seenRevision);
  await filling.onClaimed();
  await clear(store);
  await raise(store, filling.after, signal);
  const totals = { keys: 0, leases: 0, bytes: 0 };
  for await (const page of contents.pages()) {
    signal.throwIfAborted();
    await sideBySide(page.leases, (lease) => store.grantLease(lease));
    await sideBySide(page.entries, (entry) => put(store, entry));
    addTo(totals, page);
  }
  await store.compact((await store.transact({ success: [MARK] })).revision);
  const { revision } = await store.transact({ success: [{ kind: "delete", key: FILLING_KEY }] });
  return { ...totals, revision };
}

async function claim(store: Store, seenRevision: number): Promise<void> {
  const all = { key: UNBOUNDED, end: UNBOUNDED };
  const isUnchanged = { ...all, target: "modRevision", operator: "<", operand: seenRevision + 1 } as const;
  if ((await store.transact({ compare: [isUnchanged], success: [MARK] })).succeeded) return;
  throw new OperatorError("something is still writing to the target datastore", {
    fix: "stop every server that uses it, and try again; it has not been changed",
  });
}

async function clear(store: Store): Promise<void> {
  await store.transact({ success: [{ kind: "delete", key: UNBOUNDED, end: FILLING_KEY }] });
  await store.transact({ success: [{ kind: "delete", key: keyAfter(FILLING_KEY), end: UNBOUNDED }] });
  await sideBySide(await store.listLeases(), (id) => store.revokeLease(id).catch(ignoreEndedLease));
}

async function raise(store: Store, revision: number, signal: AbortSignal): Promise<void> {
  if (canRaiseRevision(store)) return await store.raiseRevision(revision);
  for (let missing = revision - (await store.currentRevision()); missing > 0; missing -= WRITES_AT_ONCE) {
    signal.throwIfAborted();
    await sideBySide(Array.from({ length: Math.min(missing, WRITES_AT_ONCE) }), () =>
      store.transact({ success: [MARK] }),
    );
  }
}

/** Writes that are submitted in one turn of the event loop keep their order, so on etcd each waits for the last. */
async function sideBySide<Item>(items: Item[], write: (item: Item) => Promise<unknown>): Promise<void> {
  for (let at = 0; at < items.length; at += WRITES_AT_ONCE) {
    let turn = Promise.resolve();
    const writes = items.slice(at, at + WRITES_AT_ONCE).map((item) => {
      turn = turn.then(() => setImmediate());
      return turn.then(() => write(item));
    });
    await allEnded(writes);
  }
}

/** One transaction each, so that each has a revision of its own. */
async function put(store: Store, { key, value, lease }: KeyValue): Promise<void> {
  await store.transact({ success: [{ kind: "put", key, value, lease }] }).catch(ignoreEndedLease);
}

/** A short lease may end while the store is filled, and would have taken its keys along. */
function ignoreEndedLease(error: unknown): void {
  if (!isStoreError(error, "LeaseNotFound")) throw error;
}
