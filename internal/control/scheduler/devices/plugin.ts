import { hasRoomFor, isReservedForPod } from "../../../api/device-claims.ts";
import type { Node, Pod } from "../../../api/generated/core-v1.ts";
import {
  DEVICE_CLASSES,
  RESOURCE_CLAIMS,
  RESOURCE_SLICES,
  type ResourceClaim,
} from "../../../api/generated/resource-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { matchesNodeSelector } from "../../../api/node-selector.ts";
import { keyText } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { deviceClaimsOf, isOwnedByPod, notOwnedMessage } from "../../../api/pod-claims.ts";
import type { Clock } from "../../../clock/clock.ts";
import { changed, type Hooks } from "../claim-deps.ts";
import { type ClusterEvent, changedNode, type FailedCycle, type Remedy, unresolvable } from "../framework.ts";
import type { ClaimArguments } from "../settings.ts";
import { allocate } from "./allocator.ts";
import { type Booking, giveUp, type WriterDeps, writeBooking } from "./claim-writer.ts";
import { devicesFor, type Slices } from "./pools.ts";
import { type ClassOf, optionsOf } from "./requests.ts";
import type { Selectors } from "./selectors.ts";

export interface DeviceDeps extends WriterDeps {
  clock: Clock;
  classOf: ClassOf;
  slices: Slices;
  selectors: Selectors;
}

const OUT_OF_REACH = "resourceclaim not available on the node";

/** Keeps a pod to the nodes where all its ResourceClaims can have devices, and allocates them on the chosen one. */
export function dynamicResources({ filterTimeoutMs }: ClaimArguments["DynamicResources"], deps: DeviceDeps): Hooks {
  const { ledger, clock } = deps;
  /** For each node that passed the last cycle's filter. `reserve` follows it before any other cycle. */
  let found = new Map<string, Booking[]>();
  const reserved = new Map<string, Booking[]>();
  return {
    mayHelp: ({ pod }, event) => mayHelp(pod, event),
    preFilter({ pod }) {
      found = new Map();
      const refusal = refusalOf(pod, deps);
      if (refusal !== undefined) return { refusal };
      const claims = claimsOf(pod, deps);
      const kept = claims.flatMap((claim) =>
        claim.status.allocation ? { claim, allocation: claim.status.allocation } : [],
      );
      const wanting = claims.filter(({ status }) => status.allocation === undefined);
      const deadlineMs = clock.monotonicMs() + (filterTimeoutMs || Number.POSITIVE_INFINITY);
      const isOutOfTime = (): boolean => clock.monotonicMs() > deadlineMs;
      const allocator = { ...deps, isOutOfTime, isTaken: ledger.isTaken.bind(ledger) };
      return {
        filter({ node }) {
          if (!kept.every(({ claim }) => reaches(node, claim))) return unresolvable(OUT_OF_REACH);
          const outcome =
            wanting.length > 0 ? allocate(wanting, devicesFor(node, deps.slices), allocator) : { allocations: [] };
          if ("reason" in outcome) return unresolvable(outcome.reason);
          const made = outcome.allocations.map((allocation, at) => ({
            claim: wanting[at] as ResourceClaim,
            allocation,
          }));
          found.set(node.metadata.name, [...kept, ...made]);
          return undefined;
        },
      };
    },
    postFilter: (cycle) => freeStrandedClaim(cycle, deps),
    reserve({ pod, nodeName }) {
      const bookings = (found.get(nodeName) ?? []).map(({ claim, allocation }) => {
        return { claim, allocation, hold: claim.status.allocation ? undefined : ledger.hold(claim, allocation) };
      });
      reserved.set(pod.metadata.uid, bookings);
      found = new Map();
    },
    // A reservation that was written stays for the next attempt. The controller removes it if the pod goes.
    unreserve({ pod: { metadata } }) {
      for (const { hold } of reserved.get(metadata.uid) ?? []) if (hold) ledger.finish(hold, { isWritten: false });
      reserved.delete(metadata.uid);
    },
    async preBind({ pod }, signal) {
      for (const booking of reserved.get(pod.metadata.uid) ?? []) {
        await writeBooking(deps, booking, pod, signal);
        if (booking.hold) ledger.finish(booking.hold, { isWritten: true });
      }
      reserved.delete(pod.metadata.uid);
    },
  };
}

function mayHelp(pod: Pod, event: ClusterEvent): boolean {
  const claim = changed(event, RESOURCE_CLAIMS);
  if (claim === undefined || event.of !== "object") {
    return Boolean(changedNode(event, "labels") ?? changed(event, RESOURCE_SLICES) ?? changed(event, DEVICE_CLASSES));
  }
  const isOwn = deviceClaimsOf(pod).some((use) => keyText(use) === keyText(claim.metadata));
  const had = (event.old as ResourceClaim | undefined)?.status.allocation;
  const has = event.change === "deleted" ? undefined : claim.status.allocation;
  return isOwn || (had !== undefined && !semanticEqual(had, has));
}

function claimsOf(pod: Pod, { ledger }: DeviceDeps): ResourceClaim[] {
  return [...new Set(deviceClaimsOf(pod).flatMap((use) => ledger.claims.get(use) ?? []))];
}

function refusalOf(pod: Pod, { ledger, classOf }: DeviceDeps): string | undefined {
  for (const use of deviceClaimsOf(pod)) {
    const claim = ledger.claims.get(use);
    if (claim === undefined) return `could not find ResourceClaim "${keyText(use)}"`;
    if (isTerminating(claim)) return `resourceclaim "${use.name}" is being deleted`;
    if (use.isGenerated && !isOwnedByPod(claim, pod)) return notOwnedMessage(claim, pod);
    if (!hasRoomFor(claim, pod)) return "resourceclaim in use";
    if (claim.status.allocation !== undefined) continue;
    if (ledger.isBeingAllocated(claim)) return `resource claim ${keyText(use)} is in the process of being allocated`;
    const lacking = claim.spec.devices.requests?.flatMap(optionsOf).find((option) => !classOf(option.deviceClassName));
    if (lacking) return `request ${lacking.name}: device class ${lacking.deviceClassName} does not exist`;
  }
  return undefined;
}

/** A claim that no other pod uses need not keep devices that are out of reach of a node where the pod might fit. */
function freeStrandedClaim({ pod: { pod }, nodes, refusals }: FailedCycle, deps: DeviceDeps): Remedy {
  const missed = nodes.filter(({ node }) => refusals.get(node.metadata.name)?.reasons[0] === OUT_OF_REACH);
  const stranded = claimsOf(pod, deps)
    .filter((claim) => !claim.status.reservedFor?.length || isReservedForPod(claim, pod))
    .find((claim) => missed.some(({ node }) => !reaches(node, claim)));
  if (stranded === undefined) return { remark: "still not schedulable" };
  return { remark: "deallocation of ResourceClaim completed", act: (signal) => giveUp(deps, stranded, pod, signal) };
}

function reaches(node: Node, { status }: ResourceClaim): boolean {
  const selector = status.allocation?.nodeSelector;
  return selector === undefined || matchesNodeSelector(selector, node);
}
