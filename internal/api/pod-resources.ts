import type { PodSpec } from "./generated/core-v1.ts";
import { isSidecar } from "./pod.ts";
import { addQuantities, type Quantity, quantityOf } from "./quantity.ts";

export type Amounts = Map<string, Quantity>;
type ResourceList = Readonly<Record<string, string>> | undefined;

/** What the pod needs at its peak: its containers' sum or its own `resources`, and its overhead. */
export function podRequests(spec: PodSpec): Amounts {
  return addAmounts(podAmounts(spec, "requests"), amountsOf(spec.overhead));
}

/** As `podRequests`. A resource that nothing limits is absent, whatever the overhead. */
export function podLimits(spec: PodSpec): Amounts {
  const limits = podAmounts(spec, "limits");
  return addAmounts(limits, new Map([...amountsOf(spec.overhead)].filter(([name]) => limits.has(name))));
}

/** The containers' peak: init containers run one at a time, each beside the sidecars that started before it. */
export function containerAmounts(spec: PodSpec, side: "requests" | "limits"): Amounts {
  const running: Amounts = new Map();
  const peak: Amounts = new Map();
  for (const container of spec.initContainers ?? []) {
    const own = amountsOf(container.resources[side]);
    if (isSidecar(container)) mergeInto(running, own, addQuantities);
    else mergeInto(peak, withSidecars(own, running), larger);
  }
  for (const { resources } of spec.containers) mergeInto(running, amountsOf(resources[side]), addQuantities);
  return mergeInto(running, peak, larger);
}

function withSidecars(own: Amounts, sidecars: Amounts): Amounts {
  return new Map(
    [...own].map(([name, amount]) => [name, addQuantities(amount, sidecars.get(name) ?? quantityOf("0"))]),
  );
}

export function qosClassOf(spec: PodSpec): "Guaranteed" | "Burstable" | "BestEffort" {
  // As upstream has it, even an empty `resources` of the pod's own hides those of its containers.
  const all = spec.resources ? [spec] : [...(spec.initContainers ?? []), ...spec.containers];
  const pairs = all.flatMap(({ resources }) =>
    ["cpu", "memory"].map((name) => ({
      request: quantityOf(resources?.requests?.[name]).nanos,
      limit: quantityOf(resources?.limits?.[name]).nanos,
    })),
  );
  if (pairs.every(({ request, limit }) => request <= 0n && limit <= 0n)) return "BestEffort";
  return pairs.every(({ request, limit }) => limit > 0n && request === limit) ? "Guaranteed" : "Burstable";
}

export function amountsOf(list: ResourceList): Amounts {
  return new Map(Object.entries(list ?? {}).map(([name, text]) => [name, quantityOf(text)]));
}

export function addAmounts(a: Amounts, b: Amounts): Amounts {
  return mergeInto(new Map(a), b, addQuantities);
}

function larger(left: Quantity, right: Quantity): Quantity {
  return right.nanos > left.nanos ? right : left;
}

function podAmounts(spec: PodSpec, side: "requests" | "limits"): Amounts {
  return new Map([...containerAmounts(spec, side), ...amountsOf(spec.resources?.[side])]);
}

function mergeInto(total: Amounts, more: Amounts, merge: (left: Quantity, right: Quantity) => Quantity): Amounts {
  for (const [name, right] of more) {
    const left = total.get(name);
    total.set(name, left === undefined ? right : merge(left, right));
  }
  return total;
}

/** Whether a resource's name has a domain other than Kubernetes's own, as an extended resource's does. */
export function isOutsideKubernetes(name: string): boolean {
  return name.includes("/") && !name.includes("kubernetes.io/");
}
