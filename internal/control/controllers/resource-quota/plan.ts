import { PODS, type Pod, type ResourceQuota, type ResourceQuotaStatus } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { groupResourceOf, type KubeObject, type Resource } from "../../../api/object.ts";
import type { Amounts } from "../../../api/pod-resources.ts";
import { addQuantities, formatQuantity, quantityOf } from "../../../api/quantity.ts";
import { quotaEndMs } from "../../../api/quota/pod-usage.ts";
import { isInScope } from "../../../api/quota/scopes.ts";
import { countsTowards, usageOf } from "../../../api/quota/usage.ts";

/** One kind's objects in the quota's namespace. */
export interface Stock {
  resource: Resource;
  objects: readonly KubeObject[];
}

/** The names of `spec.hard` that objects of this kind count towards. */
export function namesCountedBy({ spec }: ResourceQuota, resource: Resource): string[] {
  return Object.keys(spec.hard ?? {}).filter((name) => countsTowards(resource, name));
}

/** A name that no kind counts towards is left out. */
export function countUsage(quota: ResourceQuota, stocks: readonly Stock[], nowMs: number): Amounts {
  const used: Amounts = new Map();
  for (const { resource, objects } of stocks) {
    for (const name of namesCountedBy(quota, resource)) used.set(name, used.get(name) ?? quantityOf("0"));
    for (const object of objects.filter((candidate) => isInScope(quota.spec, resource, candidate))) {
      for (const [name, amount] of usageOf(resource, object, nowMs)) {
        const sum = used.get(name);
        if (sum !== undefined) used.set(name, addQuantities(sum, amount));
      }
    }
  }
  return used;
}

/** Unless `mayLower`, what the status holds beyond the count stays, and `isHeld` says that there was some. */
export function planQuotaStatus(
  { spec, status }: ResourceQuota,
  counted: Amounts,
  mayLower: boolean,
): { status: ResourceQuotaStatus; isHeld: boolean } {
  let isHeld = false;
  const used = [...counted].map(([name, amount]) => {
    const charged = own(status.used, name);
    const surplus = quantityOf(charged).nanos - amount.nanos;
    isHeld ||= surplus > 0n && !mayLower;
    const stays = charged !== undefined && (surplus === 0n || (surplus > 0n && !mayLower));
    return [name, stays ? charged : formatQuantity(amount)];
  });
  return { status: { hard: spec.hard, used: used.length > 0 ? Object.fromEntries(used) : undefined }, isHeld };
}

/** How long until a pod that is overdue with its deletion stops counting. No event tells of that. */
export function untilNextReleaseMs(stocks: readonly Stock[], nowMs: number): number | undefined {
  const pods = stocks.find(({ resource }) => groupResourceOf(resource) === PODS.plural)?.objects ?? [];
  const endsMs = pods.map((pod) => quotaEndMs(pod as Pod)).filter((endMs) => endMs >= nowMs && endMs < Infinity);
  return endsMs.length === 0 ? undefined : endsMs.reduce((a, b) => Math.min(a, b)) - nowMs + 1;
}
