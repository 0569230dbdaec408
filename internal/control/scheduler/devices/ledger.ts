import { type AllocationResult, RESOURCE_CLAIMS, type ResourceClaim } from "../../../api/generated/resource-v1.ts";
import { ignoring } from "../../../api/status.ts";
import { Overlay } from "../../../client/overlay.ts";
import { sleep } from "../../../clock/clock.ts";
import { retry } from "../../../lifecycle/run.ts";
import type { ClaimDeps } from "../claim-deps.ts";
import { deviceId } from "./pools.ts";

/** Devices that were chosen for a claim, and that the informer does not show on it yet. */
export interface Hold {
  readonly claim: ResourceClaim;
  readonly allocation: AllocationResult;
  readonly deviceIds: ReadonlySet<string>;
  /** Whether a binding is still at work on it. */
  isActive: boolean;
  /** The claim's version in the last write of the allocation that was not refused. */
  sentOnVersion?: string;
}

// An API server gives a request up after a minute.
const LATE_WRITE_MS = 120_000;

/**
 * Which devices are taken. A device is held from the moment of its choice. Its write names a version of the claim, so
 * once the informer shows a later one, the write has either been seen or can never happen, and the hold ends.
 */
export class Ledger {
  readonly claims: Overlay<ResourceClaim>;
  readonly #deps: ClaimDeps;
  readonly #signal: AbortSignal;
  readonly #ownersOf: (deviceId: string) => ResourceClaim[];
  readonly #holds = new Set<Hold>();

  constructor(deps: ClaimDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.claims = new Overlay(deps, RESOURCE_CLAIMS);
    this.#ownersOf = this.claims.informer.index(({ status }) => exclusiveIds(status.allocation));
    this.claims.informer.subscribe(({ object: { metadata } }) => {
      for (const hold of this.#holds) if (hold.claim.metadata.uid === metadata.uid) this.#endIfSettled(hold);
    });
  }

  /** A claim's own holds do not count: at most one write on each of its versions can succeed. */
  isTaken(id: string, { metadata: { uid } }: ResourceClaim): boolean {
    const isHeld = this.#holds.values().some((hold) => hold.claim.metadata.uid !== uid && hold.deviceIds.has(id));
    return isHeld || this.#ownersOf(id).length > 0;
  }

  isBeingAllocated({ metadata: { uid } }: ResourceClaim): boolean {
    return this.#holds.values().some((hold) => hold.isActive && hold.claim.metadata.uid === uid);
  }

  hold(claim: ResourceClaim, allocation: AllocationResult): Hold {
    const hold = { claim, allocation, deviceIds: new Set(exclusiveIds(allocation)), isActive: true };
    this.#holds.add(hold);
    return hold;
  }

  /** For when the binding is done with the claim, however that went. */
  finish(hold: Hold, { isWritten }: { isWritten: boolean }): void {
    if (!hold.isActive) return;
    hold.isActive = false;
    if (this.#endIfSettled(hold)) return;
    this.#announce(hold);
    // It ends only with the signal.
    if (!isWritten) this.#outwaitLateWrite(hold).catch(() => {});
  }

  /** A write that got no answer may not have happened, and then no new version will ever end the hold. */
  async #outwaitLateWrite(hold: Hold): Promise<void> {
    const signal = this.#signal;
    await sleep(this.#deps.clock, LATE_WRITE_MS, signal);
    if (!this.#holds.has(hold)) return;
    const read = () => ignoring("NotFound", this.#deps.client.get(RESOURCE_CLAIMS, hold.claim.metadata, { signal }));
    const live = await retry(read, { ...this.#deps, signal, failure: "cannot tell whether a claim was allocated" });
    if (live?.metadata.resourceVersion === hold.sentOnVersion) hold.sentOnVersion = undefined;
    this.#endIfSettled(hold);
  }

  #endIfSettled(hold: Hold): boolean {
    const { claim, isActive, sentOnVersion } = hold;
    const shown = this.claims.informer.get(claim.metadata)?.metadata;
    const mayBeUnseen = shown?.uid === claim.metadata.uid && Number(shown.resourceVersion) <= Number(sentOnVersion);
    if (isActive || (sentOnVersion !== undefined && mayBeUnseen)) return false;
    this.#holds.delete(hold);
    this.#announce(hold);
    return true;
  }

  /** To waiting pods, a hold that ends is an allocation that has turned into whatever the claim has now. */
  #announce(hold: Hold): void {
    const { claim, allocation } = hold;
    const old = this.#holds.has(hold) ? undefined : { ...claim, status: { allocation } };
    const object = this.claims.informer.get(claim.metadata) ?? claim;
    this.#deps.notify({ of: "object", change: "written", resource: RESOURCE_CLAIMS, object, old });
  }
}

function exclusiveIds(allocation: AllocationResult | undefined): string[] {
  return (allocation?.devices.results ?? []).filter(({ adminAccess }) => !adminAccess).map(deviceId);
}
