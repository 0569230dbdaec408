import type { PodSpec, PodStatus } from "../../../api/generated/core-v1.ts";
import { allContainers, isSidecar } from "../../../api/pod.ts";
import { projectionsOf } from "./parts.ts";

/** Each drops the fields of one feature that is off, unless the stored object uses that feature already. */
type Gate<T> = (object: T, old: T | undefined) => void;

export function gate<T, Holder>(holders: (object: T) => (Holder | undefined)[], field: keyof Holder): Gate<T> {
  return (object, old) => {
    if (old !== undefined && holders(old).some((holder) => holder?.[field] !== undefined)) return;
    for (const holder of holders(object)) delete holder?.[field];
  };
}

const SPEC_GATES: Gate<PodSpec>[] = [
  gate((spec: PodSpec) => [spec], "hostnameOverride"),
  dropImageVolumes,
  gate(projectionsOf, "clusterTrustBundle"),
  gate(projectionsOf, "podCertificate"),
  gate((spec: PodSpec) => allContainers(spec).flatMap(({ env = [] }) => env.map((it) => it.valueFrom)), "fileKeyRef"),
  dropRestartRules,
  dropStopSignals,
];

export function dropGatedSpecFields(spec: PodSpec, old: PodSpec | undefined): void {
  for (const drop of SPEC_GATES) drop(spec, old);
}

function dropImageVolumes(spec: PodSpec, old: PodSpec | undefined): void {
  const dropped = new Set(spec.volumes?.filter(({ image }) => image).map(({ name }) => name));
  if (dropped.size === 0 || old?.volumes?.some(({ image }) => image)) return;
  const keep = <T>(items: T[] | undefined, wanted: (item: T) => boolean) =>
    items?.some(wanted) ? items.filter(wanted) : undefined;
  spec.volumes = keep(spec.volumes, ({ image }) => !image);
  for (const container of allContainers(spec)) {
    container.volumeMounts = keep(container.volumeMounts, ({ name }) => !dropped.has(name));
  }
}

/** Without this feature, a container's own `restartPolicy` can only make an init container a sidecar. */
function dropRestartRules(spec: PodSpec, old: PodSpec | undefined): void {
  const withOwnPolicy = (it: PodSpec) => {
    const sidecars = new Set(it.initContainers?.filter(isSidecar));
    return allContainers(it).filter((container) => !sidecars.has(container));
  };
  gate(withOwnPolicy, "restartPolicy")(spec, old);
  gate(allContainers, "restartPolicyRules")(spec, old);
}

function dropStopSignals(spec: PodSpec, old: PodSpec | undefined): void {
  if (old !== undefined && allContainers(old).some(({ lifecycle }) => lifecycle?.stopSignal !== undefined)) return;
  for (const container of allContainers(spec)) {
    if (container.lifecycle?.stopSignal === undefined) continue;
    delete container.lifecycle.stopSignal;
    if (!container.lifecycle.postStart && !container.lifecycle.preStop) delete container.lifecycle;
  }
}

const STATUS_GATES: Gate<PodStatus>[] = [
  gate((status: PodStatus) => [status], "extendedResourceClaimStatus"),
  gate(
    ({ initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] }: PodStatus) => [
      ...initContainerStatuses,
      ...containerStatuses,
      ...ephemeralContainerStatuses,
    ],
    "allocatedResourcesStatus",
  ),
];

export function dropGatedStatusFields(status: PodStatus, old: PodStatus): void {
  for (const drop of STATUS_GATES) drop(status, old);
}
