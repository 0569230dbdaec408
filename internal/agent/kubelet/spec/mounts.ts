import { chmod, mkdir, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Container, Pod, VolumeMount } from "../../../api/generated/core-v1.ts";
import { readTextIfPresent } from "../../../files/read.ts";
import type { Mount } from "../../../grpc/generated/cri.ts";
import type { Init } from "../../../grpc/schema.ts";
import { unlessMissing } from "../../host/directories.ts";
import { podDirectory } from "../../host/paths.ts";
import { fileTypeOf } from "../../volumes/host-path.ts";
import { subPathsDirectory, volumePath } from "../../volumes/pod-volumes.ts";
import { projectionOf } from "../../volumes/projection.ts";
import { bindSubPath } from "../../volumes/sub-path.ts";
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

async function prepareVolumeMount(
  pod: Pod,
  mount: VolumeMount,
  { environment, hasRecursiveReadOnly }: MountOptions,
  slot: string,
): Promise<Init<Mount>> {
  if (mount.recursiveReadOnly === "Enabled" && !hasRecursiveReadOnly) {
    throw new Error(
      `volume "${mount.name}": recursiveReadOnly needs containerd 2.0, runc 1.1 and Linux 5.12, or later`,
    );
  }
  const { uid } = pod.metadata;
  const volume = pod.spec.volumes?.find(({ name }) => name === mount.name);
  if (volume === undefined) throw new Error(`the pod has no volume "${mount.name}"`);
  let hostPath = volumePath(uid, volume);
  const subPath = mount.subPathExpr ? expandSubPath(mount.subPathExpr, environment) : mount.subPath;
  if (subPath) {
    // A child process looks first, so that a dead network mount stops it and not us.
    if (volume.hostPath && (await fileTypeOf(hostPath)) === undefined) await mkdir(hostPath, { recursive: true });
    const target = join(subPathsDirectory(uid), volume.name, slot);
    await bindSubPath(hostPath, subPath, target);
    hostPath = target;
  }
  return {
    containerPath: mount.mountPath.startsWith("/") ? mount.mountPath : `/${mount.mountPath}`,
    hostPath,
    readonly: mount.readOnly || projectionOf(volume) !== undefined,
    recursiveReadOnly: isRecursivelyReadOnly(mount, hasRecursiveReadOnly),
    // The host's own files keep their labels.
    selinuxRelabel: volume.hostPath === undefined,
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
