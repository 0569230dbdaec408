import { setMaxListeners } from "node:events";
import type { Clock } from "../../clock/clock.ts";
import { retry } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { isStoreError } from "../store.ts";
import { LeaseTimers } from "./lease-timers.ts";
import type { StoredLease } from "./leases.ts";
import type { Command, Outcome } from "./state-machine.ts";

export interface LeaseKeeperParts {
  clock: Clock;
  log: Logger;
  submit: (command: Command) => Promise<unknown>;
}

/** Decides when leases end. A lone store has one for its life, and a cluster one for each leader's term. */
export class LeaseKeeper {
  readonly timers: LeaseTimers;
  readonly #parts: LeaseKeeperParts;
  readonly #stopping = new AbortController();

  constructor(parts: LeaseKeeperParts, leases: StoredLease[]) {
    this.#parts = parts;
    // Every lease that waits to expire again listens to this one signal.
    setMaxListeners(0, this.#stopping.signal);
    this.timers = new LeaseTimers(parts.clock, (lease) => this.#expire(lease));
    this.timers.reset(leases);
  }

  observe(outcomes: Outcome[]): void {
    for (const outcome of outcomes) {
      if (outcome.kind === "granted") this.timers.start(outcome.lease);
      if (outcome.kind === "revoked") this.timers.stop(outcome.id);
    }
  }

  stop(): void {
    this.#stopping.abort();
    this.timers.reset([]);
  }

  #expire({ id, grantedIndex }: StoredLease): void {
    const { clock, log, submit } = this.#parts;
    const attempt = async (): Promise<void> => {
      try {
        await submit({ kind: "expire", id, grantedIndex });
      } catch (error) {
        if (!isStoreError(error, "LeaseNotFound")) throw error;
      }
    };
    const { signal } = this.#stopping;
    retry(attempt, { failure: "cannot end an expired lease", clock, log, signal }).catch(() => {});
  }
}
