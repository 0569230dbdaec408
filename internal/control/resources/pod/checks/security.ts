import { type FieldError, forbidden, invalid, required } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { checkEach, uniqueness } from "../../validation/basics.ts";
import { between, each, fields, oneOf, when } from "../../validation/combinators.ts";
import { lateRule } from "../../validation/late-rules.ts";
import { flatMapContainers } from "../parts.ts";
import { checkAppArmorProfile, checkSeccompProfile } from "../profiles.ts";
import { checkWindowsOptions } from "./operating-system.ts";

export const checkUnixId = between(0, 2 ** 31 - 1);

const SHARED_FIELDS = {
  runAsUser: checkUnixId,
  runAsGroup: checkUnixId,
  seccompProfile: checkSeccompProfile,
  appArmorProfile: checkAppArmorProfile,
  windowsOptions: checkWindowsOptions,
};

const checkContainerFields = fields<core.SecurityContext>({
  ...SHARED_FIELDS,
  procMount: oneOf("Default", "Unmasked"),
});

export function checkContainerSecurity(
  path: string,
  context: core.SecurityContext | undefined,
  spec: core.PodSpec,
): FieldError[] {
  if (context === undefined) return [];
  const conflict = (what: string) => invalid(path, context, `allowPrivilegeEscalation cannot be false with ${what}`);
  const mayNotEscalate = context.allowPrivilegeEscalation === false;
  return [
    ...checkContainerFields(path, context),
    ...when(
      context.procMount === "Unmasked" && spec.hostUsers !== false,
      invalid(`${path}.procMount`, context.procMount, "needs hostUsers: false in the pod's spec"),
    ),
    ...when(mayNotEscalate && context.privileged, conflict("privileged: true")),
    ...when(mayNotEscalate && context.capabilities?.add?.includes("CAP_SYS_ADMIN"), conflict("CAP_SYS_ADMIN")),
  ];
}

const checkPodFields = fields<core.PodSecurityContext>({
  ...SHARED_FIELDS,
  fsGroup: checkUnixId,
  supplementalGroups: each(checkUnixId),
  fsGroupChangePolicy: oneOf("Always", "OnRootMismatch"),
  supplementalGroupsPolicy: oneOf("Merge", "Strict"),
  seLinuxChangePolicy: oneOf("Recursive"),
});

export function checkPodSecurity(specPath: string, spec: core.PodSpec): FieldError[] {
  const path = `${specPath}.securityContext`;
  return [
    ...checkPodFields(path, spec.securityContext),
    ...when(
      spec.shareProcessNamespace && spec.hostPID,
      invalid(`${path}.shareProcessNamespace`, true, "cannot be true together with hostPID"),
    ),
    ...checkSysctls(`${path}.sysctls`, spec),
    ...(spec.hostUsers === false ? checkUserNamespace(specPath, spec) : []),
  ];
}

function checkUserNamespace(specPath: string, spec: core.PodSpec): FieldError[] {
  const refuse = (path: string) => forbidden(path, "cannot be used with hostUsers: false");
  return [
    ...when(spec.hostNetwork, refuse(`${specPath}.hostNetwork`)),
    ...when(spec.hostPID, refuse(`${specPath}.HostPID`)),
    ...when(spec.hostIPC, refuse(`${specPath}.HostIPC`)),
    ...flatMapContainers(specPath, spec, (path, { volumeDevices }) =>
      lateRule("devices in a user namespace", when(volumeDevices, refuse(`${path}.volumeDevices`))),
    ),
  ];
}

const IPC_SYSCTL =
  /^(?:kernel\.(?:sem|shm|shmall|shmmax|shmmni|shm_rmid_forced|msg|msgmax|msgmnb|msgmni)$|fs\.mqueue\.)/;

function checkSysctls(path: string, { securityContext, hostNetwork, hostIPC }: core.PodSpec): FieldError[] {
  const unique = uniqueness();
  return checkEach(path, securityContext?.sysctls, (itemPath, { name }) => {
    const at = `${itemPath}.name`;
    if (!name) return [required(at)];
    const isValid =
      name.length <= 253 && name.split(/[./]/).every((it) => /^[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?$/.test(it));
    // A name may be written with slashes, and then its dots are part of a segment.
    const dotted = /^[^.]*\//.test(name) ? name.replace(/[./]/g, (mark) => (mark === "/" ? "." : "/")) : name;
    const shared =
      hostNetwork && dotted.startsWith("net.") ? "hostNetwork" : hostIPC && IPC_SYSCTL.test(dotted) && "hostIPC";
    return [
      ...(isValid ? unique(at, name) : [invalid(at, name, "must be a kernel setting such as 'net.core.somaxconn'")]),
      ...lateRule("host sysctl", when(shared, invalid(at, name, `would change the host, since ${shared} is true`))),
    ];
  });
}
