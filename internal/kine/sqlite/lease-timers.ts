import type { Clock } from "../../clock/clock.ts";
import type { Lease, LeaseId, LeaseStatus } from "../store.ts";
import { leaseNotFoundError, type StoredLease } from "./leases.ts";

interface Timer {
  lease: StoredLease;
  deadlineMs: number;
  cancel: () => void;
}

/** When each lease runs out. This is never stored: it is counted on the monotonic clock, from the store's start. */
export class LeaseTimers {
  readonly #clock: Clock;
  readonly #expire: (lease: StoredLease) => void;
  readonly #timers = new Map<LeaseId, Timer>();

  constructor(clock: Clock, expire: (lease: StoredLease) => void) {
    this.#clock = clock;
    this.#expire = expire;
  }

  ids(): LeaseId[] {
    return [...this.#timers.keys()].sort((left, right) => (left < right ? -1 : 1));
  }

  start(lease: StoredLease): void {
    this.stop(lease.id);
    const ttlMs = lease.ttlSeconds * 1000;
    const cancel = this.#clock.after(ttlMs, () => {
      // From here on it cannot be kept alive, though its keys go only once the expiry is on disk.
      this.#timers.delete(lease.id);
      this.#expire(lease);
    });
    this.#timers.set(lease.id, { lease, deadlineMs: this.#clock.monotonicMs() + ttlMs, cancel });
  }

  renew(id: LeaseId): Lease {
    const lease = this.#timers.get(id)?.lease;
    if (lease === undefined) throw leaseNotFoundError(id);
    this.start(lease);
    return { id, ttlSeconds: lease.ttlSeconds };
  }

  status(id: LeaseId): LeaseStatus | undefined {
    const timer = this.#timers.get(id);
    if (timer === undefined) return undefined;
    const remainingSeconds = Math.max(0, Math.floor((timer.deadlineMs - this.#clock.monotonicMs()) / 1000));
    return { id, ttlSeconds: timer.lease.ttlSeconds, remainingSeconds };
  }

  stop(id: LeaseId): void {
    this.#timers.get(id)?.cancel();
    this.#timers.delete(id);
  }

  /** Forgets every lease but these, and gives each its full time. */
  reset(leases: StoredLease[]): void {
    for (const id of this.#timers.keys()) this.stop(id);
    for (const lease of leases) this.start(lease);
  }
}
