import { chmod, mkdir, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Container, Pod, VolumeMount } from "../../../api/generated/core-v1.ts";
import { readTextIfPresent } from "../../../files/read.ts";
import type { Device, Mount } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import { unlessMissing } from "../../host/directories.ts";
import { podDirectory, subPathsDirectory } from "../../host/paths.ts";
import type { PodVolumes } from "../../volumes/pod-volumes.ts";
import { bindSubPath, bindSubPathWarily } from "../../volumes/sub-path.ts";
import { terminationMessagePath } from "../pods/container-files.ts";
import { type Environment, expandReferences } from "./environment.ts";
import { renderHostsFile } from "./naming.ts";

const HOSTS = "/etc/hosts";
const PROPAGATION = {
  None: "PROPAGATION_PRIVATE",
  HostToContainer: "PROPAGATION_HOST_TO_CONTAINER",
  Bidirectional: "PROPAGATION_BIDIRECTIONAL",
} as const;

export interface MountOptions {
  volumes: PodVolumes;
  attempt: number;
  environment: Environment;
  clusterDomain: string;
  hasRecursiveReadOnly: boolean;
}

/** Puts in place what one run of a container mounts. Its volumes must be set up. */
export async function prepareMounts(pod: Pod, container: Container, options: MountOptions): Promise<Init<Mount>[]> {
  const { attempt, clusterDomain } = options;
  const mounts: Init<Mount>[] = [];
  for (const [index, mount] of (container.volumeMounts ?? []).entries()) {
    mounts.push(await prepareVolumeMount(pod, mount, options, join(container.name, String(index))));
  }
  if (!mounts.some(({ containerPath }) => containerPath === HOSTS)) {
    mounts.push({ containerPath: HOSTS, hostPath: await writeHostsFile(pod, clusterDomain), selinuxRelabel: true });
  }
  if (container.terminationMessagePath) {
    const hostPath = terminationMessagePath(pod.metadata.uid, { name: container.name, attempt });
    await mkdir(dirname(hostPath), { recursive: true, mode: 0o750 });
    await writeFile(hostPath, "");
    // The container may run as any user.
    await chmod(hostPath, 0o666);
    mounts.push({ containerPath: container.terminationMessagePath, hostPath, selinuxRelabel: true });
  }
  return mounts;
}

export function blockDevicesOf(pod: Pod, { volumeDevices = [] }: Container, volumes: PodVolumes): Device[] {
  return volumeDevices.map(({ name, devicePath }) => {
    const { hostPath, readOnly } = volumes.placementOf(pod, name);
    return { hostPath, containerPath: resolve("/", devicePath), permissions: readOnly ? "r" : "mrw" };
  });
}

async function prepareVolumeMount(
  pod: Pod,
  mount: VolumeMount,
  { volumes, environment, hasRecursiveReadOnly }: MountOptions,
  slot: string,
): Promise<Init<Mount>> {
  if (mount.recursiveReadOnly === "Enabled" && !hasRecursiveReadOnly) {
    throw new Error(
      `volume "${mount.name}": recursiveReadOnly needs containerd 2.0, runc 1.1 and Linux 5.12, or later`,
    );
  }
  const placement = volumes.placementOf(pod, mount.name);
  let { hostPath } = placement;
  const subPath = mount.subPathExpr ? expandSubPath(mount.subPathExpr, environment) : mount.subPath;
  if (subPath) {
    const target = join(subPathsDirectory(pod.metadata.uid), mount.name, slot);
    await (placement.mayHang ? bindSubPathWarily : bindSubPath)(hostPath, subPath, target);
    hostPath = target;
  }
  return {
    containerPath: mount.mountPath.startsWith("/") ? mount.mountPath : `/${mount.mountPath}`,
    hostPath,
    readonly: mount.readOnly || placement.readOnly,
    recursiveReadOnly: isRecursivelyReadOnly(mount, hasRecursiveReadOnly),
    selinuxRelabel: placement.takesSeLinuxLabel,
    propagation: PROPAGATION[mount.mountPropagation ?? "None"],
  };
}

export function isRecursivelyReadOnly({ recursiveReadOnly }: VolumeMount, isPossible: boolean): boolean {
  return recursiveReadOnly === "Enabled" || (recursiveReadOnly === "IfPossible" && isPossible);
}

// An empty variable would hand the container the whole volume, with other pods' directories in it.
function expandSubPath(expression: string, environment: Environment): string {
  const names = [...expression.replaceAll("$$", "").matchAll(/\$\(([^()]*)\)/g)].map(([, name = ""]) => name);
  const missing = names.filter((name) => !environment.get(name));
  if (missing.length > 0) throw new Error(`subPathExpr: missing value for ${missing.join(", ")}`);
  return expandReferences(expression, environment);
}

async function writeHostsFile(pod: Pod, clusterDomain: string): Promise<string> {
  const path = join(podDirectory(pod.metadata.uid), "etc-hosts");
  const text = renderHostsFile(pod, clusterDomain, pod.spec.hostNetwork ? await readTextIfPresent(HOSTS) : undefined);
  // Running containers have this very file mounted, so it is written in place, and only when it differs.
  const isSame =
    (await unlessMissing(stat(path)))?.size === Buffer.byteLength(text) && (await readTextIfPresent(path)) === text;
  if (!isSame) await writeFile(path, text);
  await chmod(path, 0o644);
  return path;
}
