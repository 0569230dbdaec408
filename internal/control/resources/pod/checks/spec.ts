import { type FieldError, forbidden } from "../../../../api/field-error.ts";
import type { Pod, PodSpec, PodTemplateSpec } from "../../../../api/generated/core-v1.ts";
import { dnsLabelErrors, dnsSubdomainErrors, qualifiedNameErrors } from "../../../../api/names.ts";
import { isMirrorPod } from "../../../../api/pod-references.ts";
import { checkEach } from "../../validation/basics.ts";
import {
  between,
  each,
  fields,
  ifSet,
  oneOf,
  optionalName,
  requiredOneOf,
  when,
} from "../../validation/combinators.ts";
import { checkAnnotations, checkLabels } from "../../validation/labels.ts";
import { checkAgainstOld } from "../../validation/late-rules.ts";
import { checkTolerations } from "../../validation/tolerations.ts";
import { checkProfilesAgree } from "../profiles.ts";
import { checkPodAnnotations } from "./annotations.ts";
import { checkContainers, checkImageTrimmed } from "./containers.ts";
import { checkDnsConfig, checkHostAliases, checkHostNetworkPorts } from "./network.ts";
import { checkHostProcess, checkOperatingSystem } from "./operating-system.ts";
import { checkPodClaims, checkPodResources, checkRequirements } from "./resources.ts";
import { checkAffinity, checkSchedulingGates, checkSpreadConstraints } from "./scheduling.ts";
import { checkPodSecurity } from "./security.ts";
import { checkVolumes } from "./volumes.ts";

/** Upstream's spelling of the path of the whole object. */
export const WHOLE_POD = "[]";

// The name is checked again as part of each ephemeral volume's claim, so a huge one is cut to be just too long.
const OVERLONG_NAME_LENGTH = 254;

/** All that must hold of a pod at any time. `old` is the stored one, on an update. */
export function checkPod(pod: Pod, old?: Pod): FieldError[] {
  return checkAgainstOld(pod, old, ({ metadata, spec }) => [
    ...checkPodAnnotations("metadata.annotations", { metadata, spec }),
    ...checkPodSpec("spec", spec, metadata.name.slice(0, OVERLONG_NAME_LENGTH)),
    ...when(
      spec.resourceClaims && isMirrorPod({ metadata }),
      forbidden(WHOLE_POD, "a static pod cannot have resourceClaims"),
    ),
    ...(spec.serviceAccountName ? [] : checkNoTokens(spec)),
    ...checkEach("spec.containers", spec.containers, checkImageTrimmed),
    ...checkEach("spec.initContainers", spec.initContainers, checkImageTrimmed),
  ]);
}

export function checkNewPod(pod: Pod): FieldError[] {
  const { ephemeralContainers, nodeName, schedulingGates } = pod.spec;
  return [
    ...checkPod(pod),
    ...when(
      ephemeralContainers,
      forbidden("spec.ephemeralContainers", "cannot be set on create: add them to a pod with kubectl debug"),
    ),
    ...when(nodeName && schedulingGates, forbidden("spec.nodeName", "cannot be set while there are schedulingGates")),
    ...checkProfilesAgree("spec", pod),
  ];
}

/** `old` is the stored template, on an update. */
export function checkPodTemplate(path: string, template: PodTemplateSpec, old?: PodTemplateSpec): FieldError[] {
  return checkAgainstOld(template, old, (it) => [
    ...checkTemplateMetadata(path, it),
    ...checkPodSpec(`${path}.spec`, it.spec),
    ...checkProfilesAgree(`${path}.spec`, it),
    ...when(it.spec.ephemeralContainers, forbidden(`${path}.spec.ephemeralContainers`, "cannot be set in a template")),
  ]);
}

// Upstream leaves `metadata` out of these paths.
export function checkTemplateMetadata(path: string, template: PodTemplateSpec): FieldError[] {
  return [
    ...checkLabels(`${path}.labels`, template.metadata.labels),
    ...checkAnnotations(`${path}.annotations`, template.metadata.annotations),
    ...checkPodAnnotations(`${path}.annotations`, template),
  ];
}

const objectName = optionalName(dnsSubdomainErrors);

const checkOwnFields = fields<PodSpec>({
  resourceClaims: checkPodClaims,
  restartPolicy: oneOf("Always", "OnFailure", "Never"),
  dnsPolicy: oneOf("ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"),
  nodeSelector: checkLabels,
  affinity: checkAffinity,
  readinessGates: each(fields({ conditionType: optionalName(qualifiedNameErrors) })),
  schedulingGates: checkSchedulingGates,
  topologySpreadConstraints: checkSpreadConstraints,
  serviceAccountName: objectName,
  nodeName: objectName,
  activeDeadlineSeconds: between(1, 2 ** 31 - 1),
  hostname: optionalName(dnsLabelErrors),
  subdomain: optionalName(dnsLabelErrors),
  tolerations: checkTolerations,
  hostAliases: checkHostAliases,
  priorityClassName: objectName,
  runtimeClassName: objectName,
  preemptionPolicy: ifSet(requiredOneOf("PreemptLowerPriority", "Never")),
  overhead: (path, limits) => checkRequirements(path, { limits }),
});

function checkPodSpec(path: string, spec: PodSpec, podName?: string): FieldError[] {
  const { errors, volumes } = checkVolumes(`${path}.volumes`, spec.volumes, podName);
  const claims = new Set(spec.resourceClaims?.map(({ name }) => name));
  return [
    ...errors,
    ...checkContainers(path, { spec, volumes, claims }),
    ...checkPodResources(`${path}.resources`, spec, claims),
    ...checkHostNetworkPorts(path, spec),
    ...checkOwnFields(path, spec),
    ...checkPodSecurity(path, spec),
    ...checkDnsConfig(`${path}.dnsConfig`, spec),
    ...checkHostProcess(path, spec),
    ...checkOperatingSystem(path, spec),
  ];
}

function checkNoTokens({ volumes }: PodSpec): FieldError[] {
  return checkEach("spec.volumes", volumes, (path, { projected }) =>
    checkEach(`${path}.projected.sources`, projected?.sources, (at, { serviceAccountToken }) =>
      when(serviceAccountToken, forbidden(`${at}.serviceAccountToken`, "needs spec.serviceAccountName")),
    ),
  );
}
