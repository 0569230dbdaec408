import { consumersWith, DEVICE_PROTECTION, isReservedForPod } from "../../../api/device-claims.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { type AllocationResult, RESOURCE_CLAIMS, type ResourceClaim } from "../../../api/generated/resource-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { hasReason } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { wasRefused } from "../../controllers/refusals.ts";
import type { Hold, Ledger } from "./ledger.ts";

/** What a pod's node was chosen on, for one claim. It has a hold if the allocation is new. */
export interface Booking {
  claim: ResourceClaim;
  allocation: AllocationResult;
  hold?: Hold;
}

export interface WriterDeps {
  client: Client;
  ledger: Ledger;
}

// The pods of a shared claim all write it at once, and in each round one of them wins.
const MAX_CONFLICTS = 20;

/** Gives the claim its allocation if that is new, and reserves it for the pod. */
export async function writeBooking(deps: WriterDeps, booking: Booking, pod: Pod, signal: AbortSignal): Promise<void> {
  const { claim: booked, allocation, hold } = booking;
  const refusal = (why: string) => new Error(`resourceclaim ${keyText(booked.metadata)} ${why} in the meantime`);
  for (let conflicts = 0; ; conflicts++) {
    // A cached copy may show a reservation that is gone, and the pod would be bound without one.
    let claim = await deps.client.get(RESOURCE_CLAIMS, booked.metadata, { signal });
    if (claim.metadata.uid !== booked.metadata.uid || isTerminating(claim)) throw refusal("was deleted");
    const { finalizers = [] } = claim.metadata;
    const isNew = claim.status.allocation === undefined && hold !== undefined;
    if (!isNew && !semanticEqual(claim.status.allocation, allocation)) throw refusal("got other devices, or none,");
    // An earlier write that got no answer did it all, and its own hold lasts until the informer shows that.
    if (isReservedForPod(claim, pod)) return;
    try {
      if (isNew && !finalizers.includes(DEVICE_PROTECTION)) {
        const metadata = { ...claim.metadata, finalizers: [...finalizers, DEVICE_PROTECTION] };
        claim = await deps.ledger.claims.update({ ...claim, metadata }, { signal });
      }
      if (hold) hold.sentOnVersion = claim.metadata.resourceVersion;
      const status = { ...claim.status, allocation, reservedFor: consumersWith(claim, pod) };
      await deps.ledger.claims.update({ ...claim, status }, { subresource: "status", signal });
      return;
    } catch (error) {
      if (hold && wasRefused(error)) hold.sentOnVersion = undefined;
      if (!hasReason(error, "Conflict") || conflicts >= MAX_CONFLICTS) throw error;
    }
  }
}

/** Takes the pod off a claim that keeps it from the nodes, and frees the devices if nobody else is left. */
export async function giveUp(
  { ledger }: WriterDeps,
  claim: ResourceClaim,
  pod: Pod,
  signal: AbortSignal,
): Promise<void> {
  const reservedFor = claim.status.reservedFor?.filter(({ uid }) => uid !== pod.metadata.uid) ?? [];
  const status = reservedFor.length > 0 ? { ...claim.status, reservedFor } : {};
  await ledger.claims.update({ ...claim, status }, { subresource: "status", signal });
}
