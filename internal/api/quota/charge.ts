import { PODS, type Pod, type ResourceQuota } from "../generated/core-v1.ts";
import { own } from "../json.ts";
import { groupResourceOf, type KubeObject, type Resource } from "../object.ts";
import type { Amounts } from "../pod-resources.ts";
import { addQuantities, formatQuantity, quantityOf } from "../quantity.ts";
import { unstatedResources } from "./pod-usage.ts";
import { isInScope } from "./scopes.ts";
import { countsTowards, usageOf } from "./usage.ts";

export interface QuotaWrite {
  resource: Pick<Resource, "group" | "plural">;
  object: KubeObject;
  old: KubeObject | undefined;
}

export type Charge =
  { outcome: "free" } | { outcome: "refused"; why: string } | { outcome: "charged"; used: Record<string, string> };

/**
 * What a write does to one quota, by the limits and the usage in its status. Only growth is charged: what is given
 * back is for the controller to find, since the write may yet fail.
 */
export function planCharge(quota: ResourceQuota, write: QuotaWrite, nowMs: number): Charge {
  const { resource, object } = write;
  const { name: quotaName } = quota.metadata;
  const { hard = {}, used = {} } = quota.status;
  const names = Object.keys(hard)
    .filter((name) => countsTowards(resource, name))
    .sort();
  if (names.length === 0 || !isInScope(quota.spec, resource, object)) return { outcome: "free" };

  const unstated = groupResourceOf(resource) === PODS.plural ? [...unstatedResources(object as Pod, names)] : [];
  if (unstated.length > 0) {
    const list = unstated.map(([name, containers]) => `${name} for: ${containers.join(",")}`).join("; ");
    return { outcome: "refused", why: `failed quota: ${quotaName}: must specify ${list}` };
  }
  if (names.some((name) => own(used, name) === undefined)) {
    return { outcome: "refused", why: `status unknown for quota: ${quotaName}, resources: ${names.join(",")}` };
  }

  const growth = growthOf(quota, write, nowMs);
  const lines = names.flatMap((name) => {
    const requested = growth.get(name);
    if (requested === undefined) return [];
    const [before, limit] = [quantityOf(own(used, name)), quantityOf(own(hard, name))];
    return { name, requested, before, limit, after: addQuantities(before, requested) };
  });
  if (lines.length === 0) return { outcome: "free" };
  const exceeded = lines.filter(({ after, limit }) => after.nanos > limit.nanos);
  if (exceeded.length > 0) {
    const show = (column: "requested" | "before" | "limit"): string =>
      exceeded.map((line) => `${line.name}=${formatQuantity(line[column])}`).join(",");
    const why = `exceeded quota: ${quotaName}, requested: ${show("requested")}, used: ${show("before")}, limited: ${show("limit")}`;
    return { outcome: "refused", why };
  }
  const charged = Object.fromEntries(lines.map(({ name, after }) => [name, formatQuantity(after)]));
  return { outcome: "charged", used: { ...used, ...charged } };
}

function growthOf({ spec }: ResourceQuota, { resource, object, old }: QuotaWrite, nowMs: number): Amounts {
  // An object that moves into the quota's scope is new to it.
  const before = old && isInScope(spec, resource, old) ? usageOf(resource, old, nowMs) : undefined;
  const growth: Amounts = new Map();
  for (const [name, { nanos, format }] of usageOf(resource, object, nowMs)) {
    const more = nanos - (before?.get(name)?.nanos ?? 0n);
    if (more > 0n) growth.set(name, { nanos: more, format });
  }
  return growth;
}
