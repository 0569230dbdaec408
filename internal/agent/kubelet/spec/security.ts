import { join } from "node:path";
import type { AppArmorProfile, Container, Pod, PodSpec, SeccompProfile } from "../../../api/generated/core-v1.ts";
import { allContainers } from "../../../api/pod.ts";
import type {
  Image,
  LinuxContainerSecurityContext,
  LinuxSandboxSecurityContext,
  NamespaceOption,
  SecurityProfile,
} from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import { SECCOMP_DIRECTORY } from "../../host/paths.ts";
import type { UserMappings } from "../../host/user-namespaces.ts";

const MASKED_PATHS = [
  ...[
    "acpi",
    "asound",
    "interrupts",
    "kcore",
    "keys",
    "latency_stats",
    "sched_debug",
    "scsi",
    "timer_list",
    "timer_stats",
  ].map((name) => `/proc/${name}`),
  "/sys/devices/virtual/powercap",
  "/sys/firmware",
];
const READ_ONLY_PATHS = ["bus", "fs", "irq", "sys", "sysrq-trigger"].map((name) => `/proc/${name}`);

export interface Confinement {
  /** For a pod with `hostUsers: false`. */
  users?: UserMappings;
  /** A container whose processes this one shall see. */
  targetId?: string;
  /** Whether a container that names no seccomp profile gets the runtime's. */
  seccompDefault?: boolean;
  /** This host's own paths to mask. */
  maskedPaths?: readonly string[];
}

export function sandboxSecurity({ spec }: Pod, users?: UserMappings): Init<LinuxSandboxSecurityContext> {
  const { runAsUser, runAsGroup, seLinuxOptions, supplementalGroupsPolicy } = spec.securityContext ?? {};
  return {
    namespaceOptions: namespacesOf(spec, users),
    selinuxOptions: seLinuxOptions,
    supplementalGroupsPolicy,
    runAsUser: int64(runAsUser),
    // Runtimes refuse a group without a user.
    runAsGroup: runAsUser === undefined ? undefined : int64(runAsGroup),
    supplementalGroups: groupsOf(spec),
    privileged: allContainers(spec).some(({ securityContext }) => securityContext?.privileged),
    seccomp: { profileType: "RuntimeDefault" },
  };
}

/** Throws where `runAsNonRoot` cannot be shown to hold. */
export function containerSecurity(
  { spec }: Pod,
  container: Container,
  image: Pick<Image, "uid" | "username">,
  { users, targetId, seccompDefault, maskedPaths = [] }: Confinement = {},
): Init<LinuxContainerSecurityContext> {
  const context = { ...spec.securityContext, ...container.securityContext };
  const uid = int64(context.runAsUser) ?? image.uid ?? (image.username ? undefined : int64(0));
  if (context.runAsNonRoot) requireNonRoot(uid?.value, context.runAsUser !== undefined, image.username);
  return {
    namespaceOptions: { ...namespacesOf(spec, users), ...(targetId !== undefined && { pid: "TARGET", targetId }) },
    runAsUser: uid,
    runAsUsername: uid === undefined ? image.username : "",
    runAsGroup: int64(context.runAsGroup),
    supplementalGroups: groupsOf(spec),
    supplementalGroupsPolicy: context.supplementalGroupsPolicy,
    selinuxOptions: context.seLinuxOptions,
    capabilities: { addCapabilities: context.capabilities?.add, dropCapabilities: context.capabilities?.drop },
    privileged: context.privileged,
    readonlyRootfs: context.readOnlyRootFilesystem,
    noNewPrivs: context.allowPrivilegeEscalation === false,
    ...(context.procMount !== "Unmasked" && {
      maskedPaths: [...MASKED_PATHS, ...maskedPaths],
      readonlyPaths: READ_ONLY_PATHS,
    }),
    seccomp: seccompOf(context.seccompProfile ?? { type: seccompDefault ? "RuntimeDefault" : "Unconfined" }),
    apparmor: appArmorOf(context.appArmorProfile),
  };
}

function requireNonRoot(uid: bigint | undefined, isFromSpec: boolean, username: string): void {
  if (uid === undefined) {
    throw new Error(`container has runAsNonRoot and image has non-numeric user (${username}): set runAsUser`);
  }
  // The kernel's IDs have 32 bits, so an image's 4294967296 is root too.
  if (BigInt.asUintN(32, uid) !== 0n) return;
  throw new Error(
    isFromSpec
      ? "container's runAsUser breaks non-root policy"
      : "container has runAsNonRoot and image will run as root",
  );
}

function namespacesOf(spec: PodSpec, users: UserMappings | undefined): Init<NamespaceOption> {
  const { hostNetwork, hostPID, hostIPC, shareProcessNamespace } = spec;
  return {
    usernsOptions: users && { mode: "POD", uids: users.uidMappings, gids: users.gidMappings },
    network: hostNetwork ? "NODE" : "POD",
    ipc: hostIPC ? "NODE" : "POD",
    pid: hostPID ? "NODE" : shareProcessNamespace ? "POD" : "CONTAINER",
  };
}

function groupsOf({ securityContext: { fsGroup, supplementalGroups = [] } = {} }: PodSpec): bigint[] {
  return [...(fsGroup === undefined ? [] : [fsGroup]), ...supplementalGroups].map(BigInt);
}

function seccompOf({ type, localhostProfile = "" }: SeccompProfile): Init<SecurityProfile> {
  return { profileType: type, localhostRef: type === "Localhost" ? join(SECCOMP_DIRECTORY, localhostProfile) : "" };
}

function appArmorOf(profile: AppArmorProfile | undefined): Init<SecurityProfile> | undefined {
  return profile && { profileType: profile.type, localhostRef: profile.localhostProfile };
}

function int64(value: number | undefined): { value: bigint } | undefined {
  return value === undefined ? undefined : { value: BigInt(value) };
}

export function namesSeLinuxLabel({ spec }: Pod): boolean {
  return [spec, ...allContainers(spec)].some(({ securityContext }) =>
    Object.values(securityContext?.seLinuxOptions ?? {}).some(Boolean),
  );
}
