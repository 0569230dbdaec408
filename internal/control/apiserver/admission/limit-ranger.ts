import {
  type Container,
  LIMIT_RANGES,
  type LimitRange,
  type LimitRangeItem,
  PERSISTENT_VOLUME_CLAIMS,
  PODS,
  type Pod,
  type ResourceRequirements,
} from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { type Amounts, amountsOf, podLimits, podRequests } from "../../../api/pod-resources.ts";
import { formatQuantity, NANOS_PER_UNIT, type Quantity } from "../../../api/quantity.ts";
import { type AdmissionPlugin, type AdmissionRequest, createdObject, writtenObject } from "./plugin.ts";
import { refusal } from "./refusal.ts";

const ANNOTATION = "kubernetes.io/limit-ranger";

/** Applies the namespace's LimitRanges: their defaults to pods, and their bounds to pods and volume claims. */
export const limitRanger: AdmissionPlugin = {
  name: "LimitRanger",
  mutate(request) {
    const pod = sizedPod(request);
    if (pod !== undefined) for (const range of rangesOf(request)) applyDefaults(pod, range);
  },
  validate(request) {
    const pod = sizedPod(request);
    const claim = writtenObject(request, PERSISTENT_VOLUME_CLAIMS);
    // An object that is going must be able to lose its finalizers, whatever the limits have become.
    if ((pod ?? claim) === undefined || request.old?.metadata.deletionTimestamp) return;
    for (const { spec } of rangesOf(request)) {
      const breaches = (spec.limits ?? []).flatMap((item) =>
        pod ? podBreaches(item, pod) : claimBreaches(item, amountsOf(claim?.spec.resources.requests)),
      );
      const unique = [...new Set(breaches)];
      if (unique.length > 0) throw refusal(request, unique.length > 1 ? `[${unique.join(", ")}]` : unique.join(""));
    }
  },
};

function sizedPod(request: AdmissionRequest): Pod | undefined {
  return createdObject(request, PODS) ?? writtenObject(request, PODS, ["resize"]);
}

function rangesOf({ cluster, namespace }: AdmissionRequest): LimitRange[] {
  return cluster.cached(LIMIT_RANGES).list(namespace);
}

function applyDefaults({ metadata, spec }: Pod, range: LimitRange): void {
  const items = (range.spec.limits ?? []).filter(({ type }) => type === "Container");
  const defaults = {
    requests: Object.fromEntries(items.flatMap((item) => Object.entries(item.defaultRequest ?? {}))),
    limits: Object.fromEntries(items.flatMap((item) => Object.entries(item.default ?? {}))),
  };
  const fill = ({ name, resources }: Container, role: string): string[] =>
    (["requests", "limits"] as const).flatMap((side) => {
      const added = Object.keys(defaults[side]).filter((resource) => own(resources[side], resource) === undefined);
      if (added.length === 0) return [];
      resources[side] = { ...defaults[side], ...resources[side] };
      return `${added.sort().join(", ")} ${side.slice(0, -1)} for ${role} ${name}`;
    });
  const notes = [
    ...spec.containers.flatMap((container) => fill(container, "container")),
    ...(spec.initContainers ?? []).flatMap((container) => fill(container, "init container")),
  ];
  if (notes.length === 0) return;
  metadata.annotations = { ...metadata.annotations, [ANNOTATION]: `LimitRanger plugin set: ${notes.join("; ")}` };
}

interface Sizes {
  request: Amounts;
  limit: Amounts;
}

function podBreaches(item: LimitRangeItem, { spec }: Pod): string[] {
  const sizesOf = ({ requests, limits }: ResourceRequirements): Sizes => ({
    request: amountsOf(requests),
    limit: amountsOf(limits),
  });
  const breaches = (sizes: Sizes): string[] => [
    ...boundBreaches(item, "min", sizes, "request"),
    ...boundBreaches(item, "max", sizes, "limit"),
    ...ratioBreaches(item, sizes),
  ];
  if (item.type === "Container") {
    return [...spec.containers, ...(spec.initContainers ?? [])].flatMap(({ resources }) =>
      breaches(sizesOf(resources)),
    );
  }
  const bare = { ...spec, overhead: undefined };
  return item.type === "Pod" ? breaches({ request: podRequests(bare), limit: podLimits(bare) }) : [];
}

function claimBreaches(item: LimitRangeItem, request: Amounts): string[] {
  if (item.type !== "PersistentVolumeClaim") return [];
  return (["min", "max"] as const).flatMap((bound) =>
    boundBreaches(item, bound, { request, limit: new Map() }, "request"),
  );
}

/** Both sides must keep to the bound, and the `needed` one must be stated. */
function boundBreaches(item: LimitRangeItem, bound: "min" | "max", sizes: Sizes, needed: keyof Sizes): string[] {
  return [...amountsOf(item[bound])].flatMap(([name, edge]) => {
    const rule = `${bound}imum ${name} usage per ${item.type} is ${formatQuantity(edge)}`;
    if (!sizes[needed].has(name)) return `${rule}.  No ${needed} is specified`;
    const isPast = ({ nanos }: Quantity): boolean => (bound === "min" ? nanos < edge.nanos : nanos > edge.nanos);
    for (const side of [needed, needed === "limit" ? "request" : "limit"] as const) {
      const amount = sizes[side].get(name);
      if (amount !== undefined && isPast(amount)) return `${rule}, but ${side} is ${formatQuantity(amount)}`;
    }
    return [];
  });
}

function ratioBreaches({ type, maxLimitRequestRatio }: LimitRangeItem, sizes: Sizes): string[] {
  return [...amountsOf(maxLimitRequestRatio)].flatMap(([name, ratio]) => {
    const rule = `${name} max limit to request ratio per ${type} is ${formatQuantity(ratio)}`;
    const [request, limit] = [sizes.request.get(name)?.nanos, sizes.limit.get(name)?.nanos];
    if (!request || !limit) return `${rule}, so both a request and a limit above 0 are needed`;
    if (limit * NANOS_PER_UNIT <= ratio.nanos * request) return [];
    return `${rule}, but provided ratio is ${(Number(limit) / Number(request)).toFixed(6)}`;
  });
}
