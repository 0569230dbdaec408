import { type FieldError, forbidden, invalid } from "../../../api/field-error.ts";
import type * as core from "../../../api/generated/core-v1.ts";
import { clone } from "../../../api/json.ts";
import { dnsSubdomainErrors, qualifiedNameErrors } from "../../../api/names.ts";
import { isSidecar } from "../../../api/pod.ts";
import { parseLegacyIp } from "../../../net/legacy.ts";
import type { PartSubresource } from "../../apiserver/registry/strategy.ts";
import { checkLegacyIp, ipWarnings } from "../validation/addresses.ts";
import { checkEach, checkImmutable, checkName, checkNonNegative, uniqueness } from "../validation/basics.ts";
import { each, fields, optionalName, when } from "../validation/combinators.ts";
import { checkAgainstOld } from "../validation/late-rules.ts";
import { checkAnnotationChanges, checkPodAnnotations } from "./checks/annotations.ts";
import { checkUnixId } from "./checks/security.ts";
import { dropGatedStatusFields } from "./gated-fields.ts";

const IP_LISTS = ["podIPs", "hostIPs"] as const;
const STATUS_LISTS = ["containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses"] as const;

export const podStatus: PartSubresource<core.Pod> = {
  type: "part",
  ignoredFields: ["spec", "metadata.deletionTimestamp", "metadata.ownerReferences"],
  prepareForUpdate(pod, old) {
    pod.spec = clone(old.spec);
    pod.metadata.deletionTimestamp = old.metadata.deletionTimestamp;
    pod.metadata.ownerReferences = clone(old.metadata.ownerReferences);
    pod.status.qosClass ||= old.status.qosClass;
    keepObservedGenerations(pod.status, old.status);
    dropGatedStatusFields(pod.status, old.status);
  },
  validateUpdate: (pod, old) => [
    ...checkAnnotationChanges(pod, old),
    ...checkAgainstOld(pod, old, (it) => checkPodAnnotations("metadata.annotations", it)),
    ...checkConditions("status.conditions", pod.status.conditions),
    ...checkNonNegative("status.observedGeneration", pod.status.observedGeneration),
    ...checkNomination(pod, old),
    ...checkImmutable("status.qosClass", pod.status.qosClass, old.status.qosClass),
    ...STATUS_LISTS.flatMap((list) => [...checkStaysEnded(list, pod, old), ...checkUsers(list, pod)]),
    ...checkClaimStatuses(pod),
    ...IP_LISTS.flatMap((list) => checkIps(`status.${list}`, pod.status[list])),
    ...checkPrimaryHostIp(pod.status),
  ],
  warnings: ({ status }) =>
    IP_LISTS.flatMap((list) =>
      (status[list] ?? []).flatMap(({ ip }, at) => ipWarnings(`status.${list}[${at}].ip`, ip)),
    ),
};

// A writer that does not know these fields must not clear them.
function keepObservedGenerations(status: core.PodStatus, old: core.PodStatus): void {
  status.observedGeneration ||= old.observedGeneration;
  const earlier = Map.groupBy(old.conditions?.toReversed() ?? [], ({ type }) => type);
  for (const condition of status.conditions ?? []) {
    const generation = earlier.get(condition.type)?.pop()?.observedGeneration;
    condition.observedGeneration ||= generation;
  }
}

const checkConditions = each<core.PodCondition>((path, { type, observedGeneration }) => [
  ...checkName(`${path}.Type`, type, qualifiedNameErrors),
  ...checkNonNegative(`${path}.observedGeneration`, observedGeneration),
]);

function checkNomination({ status: { nominatedNodeName: name } }: core.Pod, old: core.Pod): FieldError[] {
  if (!name || name === old.status.nominatedNodeName) return [];
  return checkName("status.nominatedNodeName", name, dnsSubdomainErrors);
}

function checkStaysEnded(list: (typeof STATUS_LISTS)[number], pod: core.Pod, old: core.Pod): FieldError[] {
  const policy = list === "ephemeralContainerStatuses" ? "Never" : old.spec.restartPolicy;
  if (policy === "Always") return [];
  const sidecars = list === "initContainerStatuses" ? old.spec.initContainers?.filter(isSidecar) : [];
  const live = new Set(pod.status[list]?.filter(({ state }) => !state.terminated).map(({ name }) => name));
  for (const { name } of sidecars ?? []) live.delete(name);
  return checkEach(`status.${list}`, old.status[list], (path, { name, state: { terminated } }) =>
    when(
      terminated && live.has(name) && (policy !== "OnFailure" || terminated.exitCode === 0),
      forbidden(`${path}.state`, "must stay terminated, since the container is not to be restarted"),
    ),
  );
}

const checkLinuxUser = fields<core.LinuxContainerUser>({
  uid: checkUnixId,
  gid: checkUnixId,
  supplementalGroups: each(checkUnixId),
});

function checkUsers(list: (typeof STATUS_LISTS)[number], { spec, status }: core.Pod): FieldError[] {
  return checkEach(`status.${list}`, status[list], (path, { user }) =>
    spec.os?.name === "windows"
      ? when(user?.linux, forbidden(`${path}.user.linux`, "cannot be set for a Windows pod"))
      : checkLinuxUser(`${path}.user.linux`, user?.linux),
  );
}

function checkClaimStatuses({ spec, status }: core.Pod): FieldError[] {
  const claims = new Set(spec.resourceClaims?.map(({ name }) => name));
  const unique = uniqueness();
  return checkEach(
    "status.resourceClaimStatuses",
    status.resourceClaimStatuses,
    (path, { name, resourceClaimName }) => [
      ...when(!claims.has(name), invalid(`${path}.name`, name, "must be one of spec.resourceClaims")),
      ...unique(`${path}.name`, name),
      ...optionalName(dnsSubdomainErrors)(`${path}.name`, resourceClaimName),
    ],
  );
}

function checkIps(path: string, ips: { ip: string }[] = []): FieldError[] {
  const errors = checkEach(path, ips, (at, { ip }) => checkLegacyIp(at, ip));
  if (ips.length < 2) return errors;
  const families = new Set(ips.map(({ ip }) => parseLegacyIp(ip)?.family));
  const hasUnknown = families.has(undefined);
  return [
    ...errors,
    ...when(hasUnknown, { type: "InternalError", field: path, detail: "the family of an address cannot be told" }),
    ...when(
      hasUnknown || families.size < ips.length,
      invalid(path, ips, "may hold one IPv4 and one IPv6 address, no more"),
    ),
  ];
}

function checkPrimaryHostIp({ hostIP = "", hostIPs }: core.PodStatus): FieldError[] {
  const first = hostIPs?.[0]?.ip ?? hostIP;
  return when(first !== hostIP, invalid("status.hostIPs[0].ip", first, "must be the same as hostIP"));
}
