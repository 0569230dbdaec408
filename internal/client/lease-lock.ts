import { LEASES, type Lease, type LeaseSpec } from "../api/generated/coordination-v1.ts";
import { deepEqual } from "../api/json.ts";
import { ignoring } from "../api/status.ts";
import { formatMicroTime } from "../api/time.ts";
import type { Clock } from "../clock/clock.ts";
import type { Client } from "./client.ts";

export interface LeaseLockOptions {
  client: Client;
  clock: Clock;
  leaseNamespace: string;
  leaseName: string;
  leaseMs: number;
  /** Unique to this process. */
  identity: string;
}

/**
 * One candidate's dealings with a Lease. The times in it are for people: a rival's claim runs out when it has been
 * seen unchanged for its duration, by our own monotonic clock, so the hosts' clocks need not agree.
 */
export class LeaseLock {
  readonly #options: LeaseLockOptions;
  #seen: { lease: Lease; sinceMs: number } | undefined;

  constructor(options: LeaseLockOptions) {
    this.#options = options;
  }

  /** As it was last read or written. */
  get lease(): Lease | undefined {
    return this.#seen?.lease;
  }

  /** Takes or renews the lease. Resolves with false if a rival has it. */
  async claim(signal: AbortSignal): Promise<boolean> {
    const { client, leaseNamespace: namespace, leaseName: name } = this.#options;
    // One write renews it, unless someone else has written since.
    if (this.#isOurs() && (await this.#write(this.lease, this.#claimedSpec(), signal))) return true;
    const current = await ignoring("NotFound", client.get(LEASES, { namespace, name }, { signal }));
    if (current !== undefined) this.#see(current);
    // Deleting the lease does not stop its holder, so the claim that was last seen still stands.
    if (this.rivalsClaimMs() > 0) return false;
    return await this.#write(current, this.#claimedSpec(), signal);
  }

  /** Lets a rival take over without waiting. */
  async release(signal: AbortSignal): Promise<void> {
    const { client, leaseNamespace: namespace, leaseName: name } = this.#options;
    while (this.#isOurs()) {
      const spec = { ...this.#claimedSpec(), holderIdentity: "", leaseDurationSeconds: 1 };
      if (await this.#write(this.lease, spec, signal)) return;
      // A renewal that was given up may have gone through all the same.
      this.#see(await client.get(LEASES, { namespace, name }, { signal }));
    }
  }

  /** How much longer a rival holds the lease, unless it renews. */
  rivalsClaimMs(): number {
    if (!this.#seen?.lease.spec.holderIdentity || this.#isOurs()) return 0;
    const { lease, sinceMs } = this.#seen;
    return Math.max(0, sinceMs + (lease.spec.leaseDurationSeconds ?? 0) * 1000 - this.#options.clock.monotonicMs());
  }

  #isOurs(): boolean {
    return this.lease?.spec.holderIdentity === this.#options.identity;
  }

  #claimedSpec(): LeaseSpec {
    const { clock, identity, leaseMs } = this.#options;
    const old = this.lease?.spec;
    const renewTime = formatMicroTime(clock.nowMs());
    const renewed = { ...old, holderIdentity: identity, leaseDurationSeconds: Math.ceil(leaseMs / 1000), renewTime };
    if (this.#isOurs()) return renewed;
    return { ...renewed, acquireTime: renewTime, leaseTransitions: old ? (old.leaseTransitions ?? 0) + 1 : 0 };
  }

  /** Resolves with false if someone else wrote first. */
  async #write(old: Lease | undefined, spec: LeaseSpec, signal: AbortSignal): Promise<boolean> {
    const { client, leaseNamespace: namespace, leaseName: name } = this.#options;
    const written = await (old === undefined
      ? ignoring("AlreadyExists", client.create(LEASES, { metadata: { namespace, name }, spec }, { signal }))
      : ignoring(["Conflict", "NotFound"], client.update(LEASES, { ...old, spec }, { signal })));
    if (written !== undefined) this.#see(written);
    return written !== undefined;
  }

  #see(lease: Lease): void {
    const unchanged = deepEqual(this.lease?.spec, lease.spec) ? this.#seen : undefined;
    this.#seen = { lease, sinceMs: unchanged?.sinceMs ?? this.#options.clock.monotonicMs() };
  }
}
