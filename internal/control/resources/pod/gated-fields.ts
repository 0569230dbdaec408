import type { PodSpec, PodStatus } from "../../../api/generated/core-v1.ts";
import { allContainers } from "../../../api/pod.ts";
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
  gate(({ volumes = [] }: PodSpec) => volumes, "image"),
  gate(projectionsOf, "clusterTrustBundle"),
  gate(projectionsOf, "podCertificate"),
  gate((spec: PodSpec) => allContainers(spec).flatMap(({ env = [] }) => env.map((it) => it.valueFrom)), "fileKeyRef"),
  gate(allContainers, "restartPolicyRules"),
  dropStopSignals,
];

export function dropGatedSpecFields(spec: PodSpec, old: PodSpec | undefined): void {
  for (const drop of SPEC_GATES) drop(spec, old);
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
