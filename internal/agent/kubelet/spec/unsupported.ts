import type { Container, Pod, PodSpec, Volume } from "../../../api/generated/core-v1.ts";
import { VOLUME_PLUGINS } from "../../volumes/pod-volumes.ts";
import { STORAGE_FIELDS } from "../../volumes/storage/pod-storage.ts";
import { fieldPathOf, type Member, membersOf } from "../pods/state.ts";

/** A field that is not built, and whether a pod uses it. */
type Table<T> = Record<string, (subject: T) => unknown>;

const POD_FIELDS: Table<PodSpec> = {
  hostnameOverride: (spec) => spec.hostnameOverride,
  "resources.claims": (spec) => spec.resources?.claims?.length,
  "securityContext.windowsOptions.hostProcess": (spec) => spec.securityContext?.windowsOptions?.hostProcess,
};

const CONTAINER_FIELDS: Table<Container> = {
  "env.valueFrom.fileKeyRef": ({ env }) => env?.some(({ valueFrom }) => valueFrom?.fileKeyRef),
  "lifecycle.stopSignal": ({ lifecycle }) => lifecycle?.stopSignal,
  restartPolicyRules: ({ restartPolicyRules }) => restartPolicyRules?.length,
  "securityContext.windowsOptions.hostProcess": ({ securityContext }) => securityContext?.windowsOptions?.hostProcess,
};

const VOLUME_FIELDS: Table<Volume> = {
  "emptyDir.medium": ({ emptyDir }) => emptyDir?.medium && !/^(?:Memory|HugePages(?:-.+)?)$/.test(emptyDir.medium),
  "projected.sources.clusterTrustBundle": ({ projected }) =>
    projected?.sources?.some((source) => source.clusterTrustBundle),
  "projected.sources.podCertificate": ({ projected }) => projected?.sources?.some((source) => source.podCertificate),
};

const KNOWN_VOLUME_FIELDS = new Set(["name", "hostPath", ...STORAGE_FIELDS, ...Object.keys(VOLUME_PLUGINS)]);

/** The fields of a pod that keep it from starting. Ephemeral containers come later, and are judged alone. */
export function unsupportedFields(pod: Pod): string[] {
  const containers = membersOf(pod).filter(({ role }) => role !== "ephemeral");
  return [
    ...used(POD_FIELDS, pod.spec, "spec"),
    ...containers.flatMap(unsupportedContainerFields),
    ...(pod.spec.volumes ?? []).flatMap((volume) => {
      const path = `spec.volumes{${volume.name}}`;
      const sources = Object.keys(volume).filter((field) => !KNOWN_VOLUME_FIELDS.has(field));
      return [...sources.map((source) => `${path}.${source}`), ...used(VOLUME_FIELDS, volume, path)];
    }),
  ];
}

export function unsupportedContainerFields(member: Member): string[] {
  const path = fieldPathOf(member);
  const hasOwnPolicy = member.role !== "sidecar" && member.container.restartPolicy !== undefined;
  return [...used(CONTAINER_FIELDS, member.container, path), ...(hasOwnPolicy ? [`${path}.restartPolicy`] : [])];
}

function used<T>(table: Table<T>, subject: T, path: string): string[] {
  return Object.entries(table).flatMap(([field, isUsed]) => (isUsed(subject) ? [`${path}.${field}`] : []));
}
