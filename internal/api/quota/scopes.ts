import {
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolumeClaim,
  PODS,
  type Pod,
  type PodSpec,
  type ResourceQuotaSpec,
  type ScopedResourceSelectorRequirement,
} from "../generated/core-v1.ts";
import { matchesRequirements } from "../labels.ts";
import { groupResourceOf, type KubeObject, type Resource } from "../object.ts";
import { qosClassOf } from "../pod-resources.ts";

/** Whether the object is in all of a quota's scopes. Only pods and volume claims are in any. */
export function isInScope(
  quota: ResourceQuotaSpec,
  kind: Pick<Resource, "group" | "plural">,
  object: KubeObject,
): boolean {
  const scopes: ScopedResourceSelectorRequirement[] = [
    ...(quota.scopes ?? []).map((scopeName) => ({ scopeName, operator: "Exists" as const })),
    ...(quota.scopeSelector?.matchExpressions ?? []),
  ];
  const id = groupResourceOf(kind);
  return scopes.every((scope) => {
    if (id === PODS.plural) return isPodInScope(scope, (object as Pod).spec);
    return id === PERSISTENT_VOLUME_CLAIMS.plural && isClaimInScope(scope, object as PersistentVolumeClaim);
  });
}

function isPodInScope(scope: ScopedResourceSelectorRequirement, spec: PodSpec): boolean {
  switch (scope.scopeName) {
    case "Terminating":
      return spec.activeDeadlineSeconds !== undefined;
    case "NotTerminating":
      return spec.activeDeadlineSeconds === undefined;
    case "BestEffort":
      return qosClassOf(spec) === "BestEffort";
    case "NotBestEffort":
      return qosClassOf(spec) !== "BestEffort";
    case "PriorityClass":
      return matchesClass(scope, spec.priorityClassName);
    case "CrossNamespacePodAffinity":
      return looksAcrossNamespaces(spec);
    default:
      return false;
  }
}

// While its attributes are being changed, a claim counts under the old class and the new.
function isClaimInScope(scope: ScopedResourceSelectorRequirement, { spec, status }: PersistentVolumeClaim): boolean {
  if (scope.scopeName !== "VolumeAttributesClass") return false;
  const classes = [
    spec.volumeAttributesClassName,
    status.currentVolumeAttributesClassName,
    status.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ].filter(Boolean);
  return classes.length === 0 ? matchesClass(scope, undefined) : classes.some((name) => matchesClass(scope, name));
}

function matchesClass({ operator, values }: ScopedResourceSelectorRequirement, name: string | undefined): boolean {
  return matchesRequirements([{ key: "class", operator, values }], name ? { class: name } : {});
}

function looksAcrossNamespaces({ affinity }: PodSpec): boolean {
  return [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((rules) => [
      ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
    ])
    .some(({ namespaces, namespaceSelector }) => namespaces?.length || namespaceSelector !== undefined);
}
