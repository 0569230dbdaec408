import { STATEFUL_SETS, type StatefulSet } from "../../../api/generated/apps-v1.ts";
import type { Pod, PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import type { Draft, KubeObject } from "../../../api/object.ts";
import { REVISION_LABEL } from "../history/plan.ts";
import { podFromTemplate } from "../ownership/pods.ts";

export const POD_NAME_LABEL = "statefulset.kubernetes.io/pod-name";
const POD_INDEX_LABEL = "apps.kubernetes.io/pod-index";

/** The ordinal is in the name, so the API server itself refuses a second pod for one. */
export function podNameOf(set: StatefulSet, ordinal: number): string {
  return `${set.metadata.name}-${ordinal}`;
}

/** Undefined for a pod whose name is none of the set's. */
export function ordinalOf(set: StatefulSet, { metadata }: KubeObject): number | undefined {
  const [, stem, digits] = /^(.*)-(0|[1-9]\d{0,9})$/.exec(metadata.name) ?? [];
  return stem === set.metadata.name ? Number(digits) : undefined;
}

/** The ordinals that should have a pod: from `start`, and below `end`. */
export function rangeOf({ spec }: StatefulSet): { start: number; end: number } {
  const start = spec.ordinals?.start ?? 0;
  return { start, end: start + (spec.replicas ?? 1) };
}

export function isWanted(set: StatefulSet, ordinal: number): boolean {
  const { start, end } = rangeOf(set);
  return start <= ordinal && ordinal < end;
}

export function revisionOf({ metadata }: Pod): string | undefined {
  return metadata.labels?.[REVISION_LABEL];
}

export function identityLabels(set: StatefulSet, ordinal: number): Record<string, string> {
  return { [POD_NAME_LABEL]: podNameOf(set, ordinal), [POD_INDEX_LABEL]: String(ordinal) };
}

export function claimNameOf(set: StatefulSet, template: KubeObject, ordinal: number): string {
  return `${template.metadata.name}-${podNameOf(set, ordinal)}`;
}

export function newPod(set: StatefulSet, ordinal: number, revision: string, template: PodTemplateSpec): Draft<Pod> {
  const name = podNameOf(set, ordinal);
  const pod = podFromTemplate(STATEFUL_SETS, set, template, { name, generateName: `${set.metadata.name}-` });
  const claimed = (set.spec.volumeClaimTemplates ?? []).map((claim) => ({
    name: claim.metadata.name,
    persistentVolumeClaim: { claimName: claimNameOf(set, claim, ordinal) },
  }));
  const others = template.spec?.volumes?.filter((volume) => !claimed.some((claim) => claim.name === volume.name));
  const labels = { ...pod.metadata?.labels, ...identityLabels(set, ordinal), [REVISION_LABEL]: revision };
  return {
    metadata: { ...pod.metadata, labels },
    spec: { ...pod.spec, hostname: name, subdomain: set.spec.serviceName, volumes: [...claimed, ...(others ?? [])] },
  };
}
