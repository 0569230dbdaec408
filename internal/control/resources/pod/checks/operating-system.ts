import { type FieldError, invalid, notSupported, required } from "../../../../api/field-error.ts";
import type * as core from "../../../../api/generated/core-v1.ts";
import { dnsSubdomainErrors, type NameRule } from "../../../../api/names.ts";
import { allContainers } from "../../../../api/pod.ts";
import { fields, optionalName, unsetFields, when } from "../../validation/combinators.ts";
import { flatMapContainers } from "../parts.ts";

const LINUX_ONLY = ["appArmorProfile", "seLinuxOptions", "seccompProfile", "runAsUser", "runAsGroup"] as const;
const FOREIGN_FIELDS = {
  linux: { spec: [], pod: ["windowsOptions"], container: ["windowsOptions"] },
  windows: {
    spec: ["hostUsers", "hostPID", "hostIPC", "shareProcessNamespace"],
    pod: [
      ...LINUX_ONLY,
      "fsGroup",
      "fsGroupChangePolicy",
      "sysctls",
      "supplementalGroups",
      "supplementalGroupsPolicy",
      "seLinuxChangePolicy",
    ],
    container: [
      ...LINUX_ONLY,
      "capabilities",
      "readOnlyRootFilesystem",
      "privileged",
      "allowPrivilegeEscalation",
      "procMount",
    ],
  },
} as const;

/** A pod that names its operating system may not use the other one's settings. */
export function checkOperatingSystem(path: string, spec: core.PodSpec): FieldError[] {
  const name = spec.os?.name;
  if (name === undefined) return [];
  if (name === "") return [required(`${path}.os.name`, "use linux or windows")];
  if (name !== "linux" && name !== "windows") return [notSupported(`${path}.os`, name, ["linux", "windows"])];
  const foreign = FOREIGN_FIELDS[name];
  const why = `cannot be set when os.name is ${name}`;
  const checkContainer = unsetFields<core.SecurityContext>(foreign.container, why);
  return [
    ...unsetFields<core.PodSpec>(foreign.spec, why)(path, spec),
    ...unsetFields<core.PodSecurityContext>(foreign.pod, why)(`${path}.securityContext`, spec.securityContext),
    ...flatMapContainers(path, spec, (at, it) => checkContainer(`${at}.securityContext`, it.securityContext)),
  ];
}

/** On Windows, either all of a pod's containers run as processes of the host, or none does. */
export function checkHostProcess(path: string, spec: core.PodSpec): FieldError[] {
  const ofPod = spec.securityContext?.windowsOptions?.hostProcess;
  const ownValue = ({ securityContext }: core.Container) => securityContext?.windowsOptions?.hostProcess;
  const onHost = allContainers(spec).map((container) => ownValue(container) ?? ofPod ?? false);
  return [
    ...flatMapContainers(path, spec, (at, container) =>
      when(
        ofPod !== undefined && ownValue(container) === !ofPod,
        invalid(`${at}.securityContext.windowsOptions.hostProcess`, !ofPod, "must be the same as the pod's"),
      ),
    ),
    ...when(
      onHost.includes(true) && onHost.includes(false),
      invalid(path, "", "hostProcess must be true for all containers or for none"),
    ),
    ...when(
      onHost.includes(true) && !spec.hostNetwork,
      invalid(`${path}.hostNetwork`, false, "must be true for hostProcess containers"),
    ),
  ];
}

const NETBIOS_NAME = /^[^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}$/u;
const isDnsName = (name: string) =>
  name.split(".").every((label) => /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/i.test(label));

const windowsUserErrors: NameRule = (text) => {
  const [user = "", domain, ...more] = text.split("\\").reverse();
  if (more.length > 0 || /(?=\p{ASCII})\p{Cc}/u.test(text))
    return ["must be USER or DOMAIN\\USER, in printable characters"];
  const isDomain = (name: string) => Buffer.byteLength(name) < 256 && (NETBIOS_NAME.test(name) || isDnsName(name));
  return [
    ...(domain === undefined || isDomain(domain) ? [] : ["the domain must be a NetBIOS or DNS name"]),
    ...(Buffer.byteLength(user) > 104 ? ["the user must have at most 104 characters"] : []),
    ...(/[^. ]/.test(user) ? [] : ["the user must hold more than dots and spaces"]),
    ...(/["/:;|=,+*?<>@[\]]/.test(user) ? ['the user must have none of "/:;|=,+*?<>@[]'] : []),
  ];
};

export const checkWindowsOptions = fields<core.WindowsSecurityContextOptions>({
  gmsaCredentialSpecName: optionalName(dnsSubdomainErrors),
  gmsaCredentialSpec: optionalName((text) =>
    text === "" || Buffer.byteLength(text) > 64 * 1024 ? ["must hold from 1 byte to 64 KiB"] : [],
  ),
  runAsUserName: optionalName(windowsUserErrors),
});
