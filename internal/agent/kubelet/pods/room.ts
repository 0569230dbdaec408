import type { Pod } from "../../../api/generated/core-v1.ts";
import { type Amounts, addAmounts, amountsOf, isOutsideKubernetes, podRequests } from "../../../api/pod-resources.ts";
import { NANOS_PER_UNIT } from "../../../api/quantity.ts";
import type { ResourceList } from "../../volumes/downward-api.ts";
import { qosOf } from "../spec/resources.ts";
import { mayPreempt } from "./priority.ts";

export interface Room {
  allocatable: ResourceList;
  /** The other pods that were admitted and have not finished. */
  active: readonly Pod[];
}

export interface Shortage {
  resource: string;
  missingNanos: bigint;
  message: string;
}

export function findShortages(pod: Pod, { allocatable, active }: Room): Shortage[] {
  const used = active.map(needsOf).reduce(addAmounts, new Map());
  const capacity = amountsOf(allocatable);
  return [...needsOf(pod)].flatMap(([resource, { nanos }]) => {
    // An extended resource that the node does not count is the cluster's, and a scheduler's extender has judged it.
    if (isOutsideKubernetes(resource) && !capacity.has(resource)) return [];
    const [taken = 0n, total = 0n] = [used, capacity].map((amounts) => amounts.get(resource)?.nanos);
    if (nanos === 0n || taken + nanos <= total) return [];
    const unit = resource === "cpu" ? NANOS_PER_UNIT / 1000n : NANOS_PER_UNIT;
    const figures = `requested: ${nanos / unit}, used: ${taken / unit}, capacity: ${total / unit}`;
    const message = `Node didn't have enough resource: ${resource}, ${figures}`;
    return [{ resource, missingNanos: taken + nanos - total, message }];
  });
}

/** The pods that must end for a critical one to fit: as few as will do, of the lowest QoS class. None if none will. */
export function planPreemption(pod: Pod, room: Room): Pod[] {
  const without = (gone: readonly Pod[]): Shortage[] =>
    findShortages(pod, { ...room, active: room.active.filter((other) => !gone.includes(other)) });
  let spare = room.active.filter((other) => mayPreempt(pod, other));
  if (without(spare).length > 0) return [];
  const victims: Pod[] = [];
  // A class gives only what the lower ones, all together, cannot.
  for (const qosClass of ["Guaranteed", "Burstable", "BestEffort"]) {
    const candidates = spare.filter((other) => qosOf(other) === qosClass);
    spare = spare.filter((other) => !candidates.includes(other));
    for (let left = without([...victims, ...spare]); left.length > 0; left = without([...victims, ...spare])) {
      candidates.sort((a, b) => distance(b, left) - distance(a, left) || sizeOf(b) - sizeOf(a));
      victims.push(...candidates.splice(-1));
    }
  }
  return victims;
}

/** How much would still be missing without this pod. */
function distance(pod: Pod, shortages: readonly Shortage[]): number {
  const needs = needsOf(pod);
  return shortages.reduce((sum, { resource, missingNanos }) => {
    const remaining = 1 - Number(needs.get(resource)?.nanos ?? 0n) / Number(missingNanos);
    return sum + Math.max(0, remaining) ** 2;
  }, 0);
}

function sizeOf(pod: Pod): number {
  const needs = needsOf(pod);
  return Number((needs.get("memory")?.nanos ?? 0n) + (needs.get("cpu")?.nanos ?? 0n));
}

function needsOf({ spec }: Pod): Amounts {
  return addAmounts(amountsOf({ pods: "1" }), podRequests(spec));
}
