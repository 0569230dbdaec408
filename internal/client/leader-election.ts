import { setMaxListeners } from "node:events";
import { LEASES } from "../api/generated/coordination-v1.ts";
import { type Clock, sleep } from "../clock/clock.ts";
import { abortable } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import { EventRecorder, referenceTo } from "./event-recorder.ts";
import { LeaseLock, type LeaseLockOptions } from "./lease-lock.ts";

export interface ElectionOptions extends LeaseLockOptions {
  log: Logger;
  /** How long after its last renewal began a leader goes on. Rivals wait `leaseMs`, which must be longer. */
  renewDeadlineMs: number;
  retryMs: number;
}

/** One spell as leader. */
export interface Term {
  signal: AbortSignal;
  /** Throws once the term is over. After a pause it knows so before any timer has run: call it before each request. */
  check(): void;
}

const RELEASE_LIMIT_MS = 2000;
const STOP_LIMIT_MS = 20_000;

/** Lets one of several processes do a job, by a Lease that upstream's components understand too. */
export class Election {
  readonly #options: ElectionOptions;
  readonly #lock: LeaseLock;
  #term: { deadlineMs: number; signal: AbortSignal } | undefined;

  constructor(options: ElectionOptions) {
    this.#options = options;
    this.#lock = new LeaseLock(options);
  }

  get isLeader(): boolean {
    return this.#term?.signal.aborted === false;
  }

  /** Throws if the work of a term that ended long ago has still not stopped. */
  checkHealth(): void {
    const overdueMs = this.#options.clock.monotonicMs() - (this.#term?.deadlineMs ?? Infinity);
    if (overdueMs > STOP_LIMIT_MS) throw new Error("the lease was lost, and the work has not stopped");
  }

  /** Runs `lead` for each term, and stands again after a lost one. Rejects if `lead` does. */
  async run(lead: (term: Term) => Promise<void>, signal: AbortSignal): Promise<void> {
    const { log, clock, leaseName } = this.#options;
    try {
      while (!signal.aborted) {
        const claimedMs = await this.#campaign(signal);
        if (claimedMs !== undefined) await this.#serve(lead, claimedMs, signal);
      }
    } finally {
      // Only now that the work has stopped may a rival start.
      await within(clock, RELEASE_LIMIT_MS, [], (limit) => this.#lock.release(limit)).catch((error: unknown) =>
        log.warn("cannot give the lease up, so it must run out", { lease: leaseName, error }),
      );
    }
  }

  /** Resolves with when the winning attempt began, or with nothing after an abort. */
  async #campaign(signal: AbortSignal): Promise<number | undefined> {
    const { clock, log, retryMs, renewDeadlineMs, leaseName } = this.#options;
    let leader: string | undefined;
    while (!signal.aborted) {
      const startedMs = clock.monotonicMs();
      if ((await this.#claim(signal)) && clock.monotonicMs() < startedMs + renewDeadlineMs) return startedMs;
      const holder = this.#lock.lease?.spec.holderIdentity;
      if (holder !== leader && this.#lock.rivalsClaimMs() > 0) log.info("standing by", { lease: leaseName, holder });
      leader = holder;
      await sleep(clock, Math.min(retryMs, this.#lock.rivalsClaimMs() || retryMs), signal).catch(() => {});
    }
    return undefined;
  }

  async #serve(lead: (term: Term) => Promise<void>, claimedMs: number, signal: AbortSignal): Promise<void> {
    const { clock, log, retryMs, renewDeadlineMs, leaseName } = this.#options;
    const end = new AbortController();
    const term = { deadlineMs: claimedMs + renewDeadlineMs, signal: AbortSignal.any([signal, end.signal]) };
    setMaxListeners(0, term.signal);
    const lose = (why: string): void => {
      if (!term.signal.aborted) log.warn("lost the lease, and will stand again", { lease: leaseName, why });
      end.abort(new Error("no longer the leader"));
    };
    const expire = (): void => lose("it was not renewed in time");
    const check = (): void => {
      if (clock.monotonicMs() >= term.deadlineMs) expire();
      term.signal.throwIfAborted();
    };
    const renew = async (): Promise<void> => {
      for (;;) {
        const cancel = clock.after(term.deadlineMs - clock.monotonicMs(), expire);
        using _ = { [Symbol.dispose]: cancel };
        await sleep(clock, retryMs, term.signal);
        check();
        const startedMs = clock.monotonicMs();
        if (await this.#claim(term.signal)) term.deadlineMs = startedMs + renewDeadlineMs;
        else if (this.#lock.rivalsClaimMs() > 0) lose(`${this.#lock.lease?.spec.holderIdentity} holds it`);
      }
    };
    this.#term = term;
    this.#announce(term.signal);
    // It ends only by throwing the reason for which the term did.
    const renewing = renew().catch(() => {});
    try {
      await lead({ signal: term.signal, check });
    } catch (error) {
      if (!term.signal.aborted) throw error;
    } finally {
      end.abort();
      await renewing;
      this.#term = undefined;
    }
  }

  async #claim(signal: AbortSignal): Promise<boolean> {
    const { clock, log, renewDeadlineMs, leaseName } = this.#options;
    try {
      // A request that hangs must leave time for another.
      return await within(clock, renewDeadlineMs / 2, [signal], (limit) => this.#lock.claim(limit));
    } catch (error) {
      if (!signal.aborted) log.warn("cannot reach the lease", { lease: leaseName, error });
      return false;
    }
  }

  #announce(signal: AbortSignal): void {
    const { log, identity, leaseName } = this.#options;
    log.info("became the leader", { lease: leaseName, identity });
    if (this.#lock.lease === undefined) return;
    new EventRecorder(this.#options, { component: leaseName }, signal).record(referenceTo(LEASES, this.#lock.lease), {
      type: "Normal",
      reason: "LeaderElection",
      message: `${identity} became leader`,
    });
  }
}

async function within<T>(
  clock: Clock,
  limitMs: number,
  signals: AbortSignal[],
  call: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const late = new AbortController();
  const cancel = clock.after(limitMs, () => late.abort(new Error("the API server did not answer in time")));
  const signal = AbortSignal.any([...signals, late.signal]);
  try {
    return await abortable(call(signal), signal);
  } finally {
    cancel();
  }
}
