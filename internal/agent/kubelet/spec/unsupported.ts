import type { Container, Pod, PodSpec, Volume } from "../../../api/generated/core-v1.ts";
import { VOLUME_PLUGINS } from "../../volumes/pod-volumes.ts";
import { fieldPathOf, type Member, membersOf } from "../pods/state.ts";

/** A field that is not built, and whether a pod uses it. */
type Table<T> = Record<string, (subject: T) => unknown>;

const POD_FIELDS: Table<PodSpec> = {
  "hostUsers: false": (spec) => spec.hostUsers === false,
  hostnameOverride: (spec) => spec.hostnameOverride,
  resourceClaims: (spec) => spec.resourceClaims?.length,
  "resources: hugepages": (spec) => hasHugePages(spec),
  "securityContext.seLinuxOptions": (spec) => hasValues(spec.securityContext?.seLinuxOptions),
  "securityContext.supplementalGroupsPolicy: Strict": (spec) =>
    spec.securityContext?.supplementalGroupsPolicy === "Strict",
};

const CONTAINER_FIELDS: Table<Container> = {
  "env.valueFrom.fileKeyRef": ({ env }) => env?.some(({ valueFrom }) => valueFrom?.fileKeyRef),
  "lifecycle.postStart.tcpSocket": ({ lifecycle }) => lifecycle?.postStart?.tcpSocket,
  "lifecycle.preStop.tcpSocket": ({ lifecycle }) => lifecycle?.preStop?.tcpSocket,
  "lifecycle.stopSignal": ({ lifecycle }) => lifecycle?.stopSignal,
  "livenessProbe.grpc": ({ livenessProbe }) => livenessProbe?.grpc,
  "readinessProbe.grpc": ({ readinessProbe }) => readinessProbe?.grpc,
  "startupProbe.grpc": ({ startupProbe }) => startupProbe?.grpc,
  "resources: hugepages": hasHugePages,
  "resources.limits.ephemeral-storage": ({ resources }) => resources.limits?.["ephemeral-storage"],
  restartPolicyRules: ({ restartPolicyRules }) => restartPolicyRules?.length,
  "securityContext.procMount: Unmasked": ({ securityContext }) => securityContext?.procMount === "Unmasked",
  "securityContext.seLinuxOptions": ({ securityContext }) => hasValues(securityContext?.seLinuxOptions),
  volumeDevices: ({ volumeDevices }) => volumeDevices?.length,
  "volumeMounts.recursiveReadOnly: Enabled": ({ volumeMounts }) =>
    volumeMounts?.some((mount) => mount.recursiveReadOnly === "Enabled"),
};

const VOLUME_FIELDS: Table<Volume> = {
  "emptyDir.medium": ({ emptyDir }) => emptyDir?.medium && emptyDir.medium !== "Memory",
  "emptyDir.sizeLimit on disk": ({ emptyDir }) => !emptyDir?.medium && emptyDir?.sizeLimit,
  "projected.sources.clusterTrustBundle": ({ projected }) =>
    projected?.sources?.some((source) => source.clusterTrustBundle),
  "projected.sources.podCertificate": ({ projected }) => projected?.sources?.some((source) => source.podCertificate),
};

const KNOWN_VOLUME_FIELDS = new Set(["name", "hostPath", ...Object.keys(VOLUME_PLUGINS)]);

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

function hasHugePages({ resources }: Pick<PodSpec, "resources">): boolean {
  return Object.keys({ ...resources?.requests, ...resources?.limits }).some((name) => name.startsWith("hugepages-"));
}

function hasValues(options: object = {}): boolean {
  return Object.values(options).some(Boolean);
}
