import type * as core from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { dnsLabelErrors, labelValueErrors } from "../../../api/names.ts";
import type { ResourceList } from "../../../api/resource-lists.ts";
import { claimSpecWarnings } from "../core/persistent-volume-claim-spec.ts";
import { ipWarnings } from "../validation/addresses.ts";
import { nodeLabelWarnings, nodeSelectorTermWarnings } from "../validation/node-selector.ts";
import { isFractional } from "../validation/resources.ts";
import { overlapWarnings } from "./overlaps.ts";
import { flatMapContainers, podAffinityTerms } from "./parts.ts";
import { APPARMOR_ANNOTATION_PREFIX, SECCOMP_ANNOTATION_PREFIX, SECCOMP_POD_ANNOTATION } from "./profiles.ts";

/** What is allowed but probably not meant. `prefix` is empty for a pod, and else such as `spec.template.`. */
export function templateWarnings(prefix: string, template: core.PodTemplateSpec): string[] {
  const { spec } = template;
  const path = `${prefix}spec`;
  return [
    ...placementWarnings(path, spec),
    ...annotationWarnings(prefix, template),
    ...forEach(`${path}.volumes`, spec.volumes, volumeWarnings),
    ...repeatWarnings(`${path}.hostAliases`, spec.hostAliases, "ip"),
    ...repeatWarnings(`${path}.imagePullSecrets`, spec.imagePullSecrets, "name"),
    ...forEach(`${path}.imagePullSecrets`, spec.imagePullSecrets, (at, { name }) =>
      name ? [] : [`${at}.name: is empty, so this item has no effect`],
    ),
    ...byteWarnings(`${path}.overhead`, spec.overhead),
    ...flatMapContainers(path, spec, (at, { resources, env }) => [
      ...byteWarnings(`${at}.resources.limits`, resources.limits),
      ...byteWarnings(`${at}.resources.requests`, resources.requests),
      ...hiddenVariableWarnings(`${at}.env`, env),
    ]),
    ...overlapWarnings(path, spec),
    ...((spec.terminationGracePeriodSeconds ?? 0) < 0
      ? [`${path}.terminationGracePeriodSeconds: is negative, and will be taken as 1`]
      : []),
    ...forEach(`${path}.dnsConfig.nameservers`, spec.dnsConfig?.nameservers, ipWarnings),
    ...forEach(`${path}.hostAliases`, spec.hostAliases, (at, { ip }) => ipWarnings(`${at}.ip`, ip)),
  ];
}

/** For an object whose name becomes the start of its pods' host names. */
export function hostnameWarnings(name: string): string[] {
  if (dnsLabelErrors(name).length === 0) return [];
  return ["metadata.name: goes into pods' host names, so a name of at most 63 characters without dots works best"];
}

export function appArmorAnnotationWarning(prefix: string, key: string): string {
  return `${prefix}metadata.annotations[${key}]: is deprecated; use securityContext.appArmorProfile`;
}

function forEach<T>(path: string, items: T[] | undefined | null, warn: (path: string, item: T) => string[]): string[] {
  return (items ?? []).flatMap((item, index) => warn(`${path}[${index}]`, item));
}

function placementWarnings(path: string, spec: core.PodSpec): string[] {
  const nodes = spec.affinity?.nodeAffinity;
  const nodesPath = `${path}.affinity.nodeAffinity`;
  const selectorWarnings = (at: string, { labelSelector }: Pick<core.PodAffinityTerm, "labelSelector">) =>
    labelSelector ? [] : [`${at}.labelSelector: is unset, so it matches no pod`];
  return [
    ...Object.keys(spec.nodeSelector ?? {}).flatMap((key) => nodeLabelWarnings(`${path}.nodeSelector[${key}]`, key)),
    ...forEach(
      `${nodesPath}.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms`,
      nodes?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms,
      nodeSelectorTermWarnings,
    ),
    ...forEach(
      `${nodesPath}.preferredDuringSchedulingIgnoredDuringExecution`,
      nodes?.preferredDuringSchedulingIgnoredDuringExecution,
      (at, { preference }) => preferenceWarnings(`${at}.preference`, preference),
    ),
    ...forEach(`${path}.topologySpreadConstraints`, spec.topologySpreadConstraints, (at, constraint) => [
      ...nodeLabelWarnings(`${at}.topologyKey`, constraint.topologyKey),
      ...selectorWarnings(at, constraint),
    ]),
    ...podAffinityTerms(path, spec).flatMap(([at, term]) => selectorWarnings(at, term)),
  ];
}

function preferenceWarnings(path: string, term: core.NodeSelectorTerm): string[] {
  return [
    ...nodeSelectorTermWarnings(path, term),
    ...forEach(`${path}.matchExpressions`, term.matchExpressions, (at, { values }) =>
      forEach(`${at}.values`, values, (valuePath, value) =>
        labelValueErrors(value).map((why) => `${valuePath}: no node has such a label: it ${why}`),
      ),
    ),
  ];
}

const REPLACED_ANNOTATIONS = [
  ["scheduler.alpha.kubernetes.io/critical-pod", "priorityClassName"],
  ["security.alpha.kubernetes.io/sysctls", "securityContext.sysctls"],
  ["security.alpha.kubernetes.io/unsafe-sysctls", "securityContext.sysctls"],
] as const;

function annotationWarnings(prefix: string, { metadata, spec }: core.PodTemplateSpec): string[] {
  if (metadata.annotations === undefined) return [];
  const has = (key: string) => own(metadata.annotations, key) !== undefined;
  const ignored = (key: string, field: string) =>
    has(key) ? [`${prefix}metadata.annotations[${key}]: has no effect any more; use ${field}`] : [];
  const seccomp = (key: string, context: core.SecurityContext = {}) =>
    context.seccompProfile ? [] : ignored(key, "securityContext.seccompProfile");
  return [
    ...REPLACED_ANNOTATIONS.flatMap(([key, field]) => ignored(key, field)),
    ...seccomp(SECCOMP_POD_ANNOTATION, spec.securityContext),
    ...flatMapContainers("", spec, (_path, { name, securityContext }) => {
      const key = APPARMOR_ANNOTATION_PREFIX + name;
      const hasField = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile;
      // A pod is warned as its annotations are copied into fields.
      const appArmor = prefix && has(key) && !hasField ? [appArmorAnnotationWarning(prefix, key)] : [];
      return [...seccomp(SECCOMP_ANNOTATION_PREFIX + name, securityContext), ...appArmor];
    }),
  ];
}

export const spelledInWarnings = (source: string): string => (source === "storageos" ? "storageOS" : source);

const RETIRED_SOURCES = [
  "photonPersistentDisk",
  "gitRepo",
  "scaleIO",
  "flocker",
  "storageos",
  "quobyte",
  "glusterfs",
  "cephfs",
  "rbd",
] as const;

function volumeWarnings(path: string, volume: core.Volume): string[] {
  const claim = volume.ephemeral?.volumeClaimTemplate;
  return [
    ...RETIRED_SOURCES.filter((source) => volume[source]).map(
      (source) =>
        `${path}.${spelledInWarnings(source)}: no longer works; use ${source === "gitRepo" ? "an init container" : "a CSI driver"}`,
    ),
    ...(claim ? claimSpecWarnings(`${path}.ephemeral.volumeClaimTemplate.spec`, claim.spec) : []),
    ...(volume.projected?.sources?.some((source) => Object.values(source).every((it) => it === undefined))
      ? [`in the volume ${JSON.stringify(volume.name)}, an item of projected.sources has no source`]
      : []),
  ];
}

function repeatWarnings<T>(path: string, items: T[] | undefined, key: keyof T & string): string[] {
  const seen = new Set<unknown>();
  return forEach(path, items, (at, item) => {
    const isRepeat = seen.has(item[key]);
    seen.add(item[key]);
    return isRepeat ? [`${at}.${key}: repeats ${JSON.stringify(item[key] ?? "")}`] : [];
  });
}

function byteWarnings(path: string, list: ResourceList = {}): string[] {
  return ["memory", "ephemeral-storage"]
    .filter((name) => isFractional(list[name] ?? "0"))
    .map((name) => `${path}[${name}]: ${list[name]} is not a whole number of bytes; m means a thousandth, M a million`);
}

function hiddenVariableWarnings(path: string, env: core.EnvVar[] | undefined): string[] {
  const seen = new Set<string>();
  return forEach(path, env, (at, { name, value = "" }) => {
    const extendsEarlier = value !== `$(${name})` && value.includes(`$(${name})`);
    const hides = seen.has(name) && !extendsEarlier;
    seen.add(name);
    return hides ? [`${at}: hides an earlier definition of ${JSON.stringify(name)}, which an apply may drop`] : [];
  });
}
