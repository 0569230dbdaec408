import type { Clock } from "../../clock/clock.ts";
import { leaseNotFoundError } from "../sqlite/leases.ts";
import { type Lease, type LeaseId, StoreError } from "../store.ts";
import type { Query } from "./database.ts";
import type { Draft } from "./draft.ts";
import { deleteKeys } from "./transaction.ts";

export interface StampedLease extends Lease {
  /** New at each grant and renewal. */
  stamp: number;
}

type Row = Record<"id" | "ttl_seconds" | "stamp", string>;

export async function grantLease(draft: Draft, { id, ttlSeconds }: Lease): Promise<StampedLease> {
  if (await draft.hasLease(id)) throw new StoreError("LeaseExists", `there is already a lease ${id.toString(16)}`);
  const stamp = ++draft.position.leaseStamp;
  await draft.query("INSERT INTO proa_leases VALUES ($1, $2, $3)", id, ttlSeconds, stamp);
  draft.leases.set(id, true);
  return { id, ttlSeconds, stamp };
}

export async function renewLease(draft: Draft, id: LeaseId): Promise<StampedLease> {
  const update = "UPDATE proa_leases SET stamp = $2 WHERE id = $1 RETURNING *";
  const [row] = await draft.query<Row>(update, id, draft.position.leaseStamp + 1);
  if (row === undefined) throw leaseNotFoundError(id);
  draft.position.leaseStamp++;
  return toLease(row);
}

/** With a stamp, only if the lease still has it. */
export async function endLease(draft: Draft, id: LeaseId, stamp?: number): Promise<void> {
  const remove = "DELETE FROM proa_leases WHERE id = $1 AND stamp = coalesce($2, stamp) RETURNING id";
  if ((await draft.query(remove, id, stamp)).length === 0) throw leaseNotFoundError(id);
  draft.position.leaseStamp++;
  draft.leases.set(id, false);
  await deleteKeys(draft, await draft.leaseKeys(id), draft.position.revision + 1);
}

export async function readLease(query: Query, id: LeaseId): Promise<StampedLease | undefined> {
  return (await query<Row>("SELECT * FROM proa_leases WHERE id = $1", id)).map(toLease)[0];
}

export async function readLeases(query: Query, afterStamp = 0): Promise<StampedLease[]> {
  return (await query<Row>("SELECT * FROM proa_leases WHERE stamp > $1 ORDER BY id", afterStamp)).map(toLease);
}

function toLease(row: Row): StampedLease {
  return { id: BigInt(row.id), ttlSeconds: Number(row.ttl_seconds), stamp: Number(row.stamp) };
}

/**
 * Each server counts every lease's whole time from when it learns of its stamp, and the first to finish ends the
 * lease unless the stamp has changed. So no lease ends early, no clocks are compared, and no server is special.
 */
export class LeaseCountdowns {
  readonly #clock: Clock;
  readonly #expire: (lease: StampedLease) => void;
  readonly #running = new Map<LeaseId, { stamp: number; deadlineMs: number; cancel: () => void }>();
  #readStamp = 0;
  #isClosed = false;

  constructor(clock: Clock, expire: (lease: StampedLease) => void) {
    this.#clock = clock;
    this.#expire = expire;
  }

  get readStamp(): number {
    return this.#readStamp;
  }

  /** Learns what other servers did up to this stamp. The query must see one state. */
  async catchUp(query: Query, stamp: number): Promise<void> {
    for (const lease of await readLeases(query, this.#readStamp)) this.note(lease);
    const [counted] = await query<{ count: string }>("SELECT count(*) FROM proa_leases");
    const known = [...this.#running].filter(([, countdown]) => countdown.stamp <= stamp);
    if (known.length !== Number(counted?.count)) {
      const ids = new Set((await readLeases(query)).map(({ id }) => id));
      for (const [id] of known) if (!ids.has(id)) this.forget(id, stamp);
    }
    this.#readStamp = stamp;
  }

  note(lease: StampedLease): void {
    const { id, stamp, ttlSeconds } = lease;
    if (this.#isClosed || (this.#running.get(id)?.stamp ?? 0) >= stamp) return;
    this.forget(id, stamp);
    const cancel = this.#clock.after(ttlSeconds * 1000, () => this.#expire(lease));
    this.#running.set(id, { stamp, deadlineMs: this.#clock.monotonicMs() + ttlSeconds * 1000, cancel });
  }

  /** Unless a later stamp of it is known. */
  forget(id: LeaseId, stamp: number): void {
    const countdown = this.#running.get(id);
    if (countdown === undefined || countdown.stamp > stamp) return;
    countdown.cancel();
    this.#running.delete(id);
  }

  remainingSeconds({ id, stamp, ttlSeconds }: StampedLease): number {
    const countdown = this.#running.get(id);
    if (countdown === undefined || countdown.stamp < stamp) return ttlSeconds;
    return Math.max(0, Math.floor((countdown.deadlineMs - this.#clock.monotonicMs()) / 1000));
  }

  close(): void {
    this.#isClosed = true;
    for (const id of this.#running.keys()) this.forget(id, Number.POSITIVE_INFINITY);
  }
}
