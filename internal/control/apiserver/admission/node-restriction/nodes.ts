import type { Node } from "../../../../api/generated/core-v1.ts";
import { own, semanticEqual } from "../../../../api/json.ts";
import type { AdmissionRequest } from "../plugin.ts";

const KUBELET_LABELS = [
  "beta.kubernetes.io/arch",
  "beta.kubernetes.io/instance-type",
  "beta.kubernetes.io/os",
  "failure-domain.beta.kubernetes.io/region",
  "failure-domain.beta.kubernetes.io/zone",
  "kubernetes.io/arch",
  "kubernetes.io/hostname",
  "kubernetes.io/os",
  "topology.kubernetes.io/region",
  "topology.kubernetes.io/zone",
];

/** A node must not draw pods to itself by its labels or taints, nor have itself collected by naming an owner. */
export function objectToNodeWrite({ object, old }: AdmissionRequest<Node>): string | undefined {
  if (object === undefined) return undefined;
  const { spec, metadata } = object;
  if (spec.configSource && !semanticEqual(spec.configSource, old?.spec.configSource)) return "may not set configSource";
  if (old && !semanticEqual(spec.taints, old.spec.taints)) return "is not allowed to modify taints";
  if (old && !semanticEqual(metadata.ownerReferences, old.metadata.ownerReferences)) {
    return "is not allowed to modify ownerReferences";
  }
  const reserved = Object.keys({ ...metadata.labels, ...old?.metadata.labels }).filter(
    (key) => own(metadata.labels, key) !== own(old?.metadata.labels, key) && isReserved(key),
  );
  return reserved.length === 0 ? undefined : `is not allowed to set the labels ${reserved.sort().join(", ")}`;
}

function isReserved(key: string): boolean {
  const domain = `.${key.slice(0, Math.max(0, key.indexOf("/")))}`;
  const isWithin = (...parents: string[]): boolean => parents.some((parent) => domain.endsWith(`.${parent}`));
  if (KUBELET_LABELS.includes(key) || isWithin("kubelet.kubernetes.io", "node.kubernetes.io")) return false;
  return isWithin("kubernetes.io", "k8s.io");
}
