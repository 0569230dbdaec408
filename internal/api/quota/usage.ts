import {
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolumeClaim,
  PODS,
  type Pod,
  SERVICES,
  type Service,
} from "../generated/core-v1.ts";
import { RESOURCE_CLAIMS, type ResourceClaim } from "../generated/resource-v1.ts";
import { groupResourceOf, type KubeObject, type Resource } from "../object.ts";
import { type Amounts, addAmounts } from "../pod-resources.ts";
import { NANOS_PER_UNIT, type Quantity, quantityOf, unitsOf } from "../quantity.ts";
import { storageClassOf } from "../storage-class.ts";
import { isPodQuotaName, podUsage } from "./pod-usage.ts";

type Kind = Pick<Resource, "group" | "plural">;

/** What a kind uses beyond its count. */
interface Meter<T = KubeObject> {
  measures(name: string): boolean;
  usage(object: T, nowMs: number): Amounts;
}

/** What one object takes from a quota, by the names of `spec.hard`. Scopes are a separate question. */
export function usageOf(kind: Kind, object: KubeObject, nowMs: number): Amounts {
  const id = groupResourceOf(kind);
  return new Map([[`count/${id}`, count(1)], ...(METERS.get(id)?.usage(object, nowMs) ?? [])]);
}

/** Whether objects of this kind count towards this name of `spec.hard`. */
export function countsTowards(kind: Kind, name: string): boolean {
  const id = groupResourceOf(kind);
  return !UNCOUNTED.includes(id) && (name === `count/${id}` || (METERS.get(id)?.measures(name) ?? false));
}

/** Whether an object's metadata is enough to tell its usage. */
export function isOnlyCounted(kind: Kind): boolean {
  const id = groupResourceOf(kind);
  return !METERS.has(id) || COUNTED_BY_PLURAL.includes(id);
}

const COUNTED_BY_PLURAL = ["configmaps", "replicationcontrollers", "resourcequotas", "secrets"];
const UNCOUNTED = ["bindings", "events", "events.events.k8s.io", "localsubjectaccessreviews.authorization.k8s.io"];
const CLAIM_NAMES = ["persistentvolumeclaims", "requests.storage"];
const BY_STORAGE_CLASS = ".storageclass.storage.k8s.io/";
const BY_DEVICE_CLASS = ".deviceclass.resource.k8s.io/devices";
/** What a request for all matching devices could come to. */
const MAX_DEVICES = 32;

const pods: Meter<Pod> = { measures: isPodQuotaName, usage: podUsage };

const services: Meter<Service> = {
  measures: (name) => ["services", "services.loadbalancers", "services.nodeports"].includes(name),
  usage({ spec: { type, ports = [], allocateLoadBalancerNodePorts } }) {
    const isBalanced = type === "LoadBalancer";
    const takesAll = type === "NodePort" || (isBalanced && allocateLoadBalancerNodePorts !== false);
    return new Map([
      ["services", count(1)],
      ["services.loadbalancers", count(isBalanced ? 1 : 0)],
      ["services.nodeports", count(ports.filter(({ nodePort }) => takesAll || (isBalanced && nodePort)).length)],
    ]);
  },
};

const volumeClaims: Meter<PersistentVolumeClaim> = {
  measures: (name) => CLAIM_NAMES.some((it) => name === it || name.endsWith(BY_STORAGE_CLASS + it)),
  usage(claim) {
    const [requested, allocated] = [claim.spec.resources.requests?.storage, claim.status.allocatedResources?.storage];
    // A claim that was asked to shrink back still holds what it was given.
    const size = unitsOf(allocated) > unitsOf(requested) ? allocated : requested;
    const storageClass = storageClassOf(claim);
    return new Map(
      (storageClass ? ["", storageClass + BY_STORAGE_CLASS] : [""]).flatMap((prefix): [string, Quantity][] => [
        [`${prefix}persistentvolumeclaims`, count(1)],
        [`${prefix}requests.storage`, { ...quantityOf(size), nanos: unitsOf(size) * NANOS_PER_UNIT }],
      ]),
    );
  },
};

const deviceClaims: Meter<ResourceClaim> = {
  measures: (name) => name.endsWith(BY_DEVICE_CLASS),
  usage: ({ spec }) =>
    (spec.devices.requests ?? [])
      .map(({ exactly, firstAvailable = [] }) => {
        // Any one of the alternatives may be chosen, so each class is charged its largest.
        const wishes = (exactly ? [exactly] : firstAvailable).map((wish) => ({
          name: wish.deviceClassName + BY_DEVICE_CLASS,
          devices: wish.allocationMode === "All" ? MAX_DEVICES : Number(wish.count ?? 0),
        }));
        return new Map(wishes.sort((a, b) => a.devices - b.devices).map(({ name, devices }) => [name, count(devices)]));
      })
      .reduce<Amounts>(addAmounts, new Map()),
};

const METERS = new Map<string, Meter>([
  [groupResourceOf(PODS), pods],
  [groupResourceOf(SERVICES), services],
  [groupResourceOf(PERSISTENT_VOLUME_CLAIMS), volumeClaims],
  [groupResourceOf(RESOURCE_CLAIMS), deviceClaims],
  ...COUNTED_BY_PLURAL.map((plural): [string, Meter] => [
    plural,
    { measures: (name) => name === plural, usage: () => new Map([[plural, count(1)]]) },
  ]),
]);

function count(units: number): Quantity {
  return { nanos: BigInt(units) * NANOS_PER_UNIT, format: "decimal" };
}
