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
  let sidecars: Amounts = new Map();
  let peak: Amounts = new Map();
  for (const container of spec.initContainers ?? []) {
    const running = addAmounts(amountsOf(container.resources[side]), sidecars);
    if (isSidecar(container)) sidecars = running;
    peak = maxAmounts(peak, running);
  }
  const all = spec.containers.map(({ resources }) => amountsOf(resources[side]));
  return maxAmounts([...all, sidecars].reduce(addAmounts), peak);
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
  return combine(a, b, addQuantities);
}

function maxAmounts(a: Amounts, b: Amounts): Amounts {
  return combine(a, b, (left, right) => (right.nanos > left.nanos ? right : left));
}

function podAmounts(spec: PodSpec, side: "requests" | "limits"): Amounts {
  return new Map([...containerAmounts(spec, side), ...amountsOf(spec.resources?.[side])]);
}

function combine(a: Amounts, b: Amounts, merge: (left: Quantity, right: Quantity) => Quantity): Amounts {
  const result = new Map(a);
  for (const [name, right] of b) {
    const left = result.get(name);
    result.set(name, left === undefined ? right : merge(left, right));
  }
  return result;
}
