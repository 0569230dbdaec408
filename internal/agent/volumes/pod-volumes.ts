import { chmod, chown, mkdir, statfs } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isConditionTrue } from "../../api/conditions.ts";
import type { Pod, Volume } from "../../api/generated/core-v1.ts";
import { allContainers } from "../../api/pod.ts";
import { podLimits } from "../../api/pod-resources.ts";
import { NANOS_PER_UNIT, parseQuantity, unitsOf } from "../../api/quantity.ts";
import { isHugePages } from "../../api/resource-lists.ts";
import { messageOf } from "../../errors/inspect.ts";
import { unlessMissing } from "../host/directories.ts";
import { mountHugePages, mountPointsWithin, mountTmpfs } from "../host/mounts.ts";
import { podDirectory } from "../host/paths.ts";
import { writeAtomically } from "./atomic-writer.ts";
import type { ResourceList } from "./downward-api.ts";
import { prepareHostPath } from "./host-path.ts";
import { collectPayload, type PodObjects, projectionOf } from "./projection.ts";
import { isStorage, PodStorage, type PodStorageDeps } from "./storage/pod-storage.ts";
import type { Placement } from "./storage/types.ts";
import { PodTokens } from "./tokens.ts";

export interface PodVolumesDeps extends PodStorageDeps {
  objects: PodObjects;
  allocatable: ResourceList;
}

/** The volumes whose files are the kubelet's own, and the directory that upstream keeps each in. */
export const VOLUME_PLUGINS = {
  emptyDir: "kubernetes.io~empty-dir",
  configMap: "kubernetes.io~configmap",
  secret: "kubernetes.io~secret",
  downwardAPI: "kubernetes.io~downward-api",
  projected: "kubernetes.io~projected",
} as const;

const MEMORY_FILE_SYSTEMS = { tmpfs: 0x01021994, hugetlbfs: 0x958458f6 };

/** Where a volume's files are on the host, unless it is storage. */
export function volumePath(uid: string, volume: Volume): string {
  if (volume.hostPath) return volume.hostPath.path;
  const [, plugin = VOLUME_PLUGINS.emptyDir] = Object.entries(VOLUME_PLUGINS).find(([field]) => field in volume) ?? [];
  return join(podDirectory(uid), "volumes", plugin, volume.name);
}

/** One pod's volumes. Calls must not overlap. */
export class PodVolumes {
  readonly #deps: PodVolumesDeps;
  readonly #tokens: PodTokens;
  readonly #storage: PodStorage;
  readonly #prepared = new Set<string>();

  constructor(deps: PodVolumesDeps) {
    this.#deps = deps;
    this.#tokens = new PodTokens(deps.client, deps.clock);
    this.#storage = new PodStorage(deps);
  }

  /** Where storage is, only setting it up tells: also for a pod that ran before a restart of proa. */
  arePlaced(pod: Pod): boolean {
    return mountedVolumes(pod).every((volume) => !isStorage(volume) || this.#storage.placementOf(volume));
  }

  placementOf({ metadata, spec }: Pod, name: string): Placement {
    const volume = spec.volumes?.find((it) => it.name === name);
    if (volume === undefined) throw new Error(`the pod has no volume "${name}"`);
    if (isStorage(volume)) {
      const placement = this.#storage.placementOf(volume);
      if (placement === undefined) throw new Error(`the volume "${name}" is not set up`);
      return placement;
    }
    const hostPath = volumePath(metadata.uid, volume);
    // The host's own files keep their labels.
    if (volume.hostPath) return { hostPath, mayHang: true };
    return { hostPath, readOnly: projectionOf(volume) !== undefined, takesSeLinuxLabel: true };
  }

  /** Sets up what is missing and updates what has changed. Throws once all have been tried, naming each that failed. */
  async sync(pod: Pod, use: { isRunning: boolean }, signal: AbortSignal): Promise<void> {
    const failures = await Promise.all(
      mountedVolumes(pod).map((volume) =>
        (isStorage(volume) ? this.#storage.sync(pod, volume, use, signal) : this.#syncVolume(pod, volume, signal)).then(
          () => [],
          (error: unknown) => [`MountVolume.SetUp failed for volume "${volume.name}" : ${messageOf(error)}`],
        ),
      ),
    );
    if (failures.flat().length > 0) throw new Error(failures.flat().join("; "));
  }

  /** How long until a token or a driver needs `sync` again. Infinite where none does. */
  refreshInMs(): number {
    return Math.min(this.#tokens.refreshInMs(), this.#storage.refreshInMs());
  }

  async #syncVolume(pod: Pod, volume: Volume, signal: AbortSignal): Promise<void> {
    const { objects, allocatable, clock } = this.#deps;
    const projection = projectionOf(volume);
    const preparing = this.#prepare(pod, volume);
    const collecting =
      projection &&
      collectPayload(pod, projection, { objects, allocatable, token: (token) => this.#tokens.get(pod, token, signal) });
    // A mount that is still under way after a failure would race with the next attempt, or with the clean-up.
    await Promise.allSettled([preparing, collecting]);
    await preparing;
    if (collecting === undefined) return;
    const options = { fsGroup: pod.spec.securityContext?.fsGroup, nowMs: clock.nowMs() };
    await writeAtomically(volumePath(pod.metadata.uid, volume), await collecting, options);
  }

  async #prepare(pod: Pod, volume: Volume): Promise<void> {
    if (this.#prepared.has(volume.name)) return;
    if (volume.hostPath) await prepareHostPath(volume.hostPath);
    else await prepareDirectory(pod, volume, this.#deps.allocatable);
    this.#prepared.add(volume.name);
  }
}

// A volume that no container mounts is not set up, so its missing source holds nothing back.
function mountedVolumes({ spec }: Pod): Volume[] {
  const uses = allContainers(spec).flatMap(({ volumeMounts = [], volumeDevices = [] }) => [
    ...volumeMounts,
    ...volumeDevices,
  ]);
  const names = new Set(uses.map(({ name }) => name));
  return (spec.volumes ?? []).filter(({ name }) => names.has(name));
}

async function prepareDirectory(pod: Pod, volume: Volume, allocatable: ResourceList): Promise<void> {
  const path = volumePath(pod.metadata.uid, volume);
  const inUse = isConditionTrue(pod.status.conditions, "PodReadyToStartContainers");
  const inMemory =
    Boolean(volume.secret || volume.projected || volume.downwardAPI) || volume.emptyDir?.medium === "Memory";
  const fileSystem = await unlessMissing(statfs(path));
  await mkdir(dirname(path), { recursive: true, mode: 0o750 });
  await mkdir(path, { recursive: true });
  const isMounted =
    Object.values(MEMORY_FILE_SYSTEMS).includes(fileSystem?.type ?? 0) && (await mountPointsWithin(path)).length > 0;
  if (inMemory && !isMounted) await mountTmpfs(path, memorySizeBytes(pod, volume, allocatable));
  else if (volume.emptyDir?.medium?.startsWith("HugePages") && !isMounted) {
    await mountHugePages(path, hugePageBytes(pod, volume.emptyDir.medium));
  }
  // A volume that is in use keeps the owner and mode that a container gave it.
  else if (inUse && fileSystem !== undefined) return;
  const { fsGroup } = pod.spec.securityContext ?? {};
  if (fsGroup !== undefined) await chown(path, -1, fsGroup);
  await chmod(path, (inMemory ? 0o1777 : 0o777) | (fsGroup === undefined ? 0 : 0o2000));
}

function memorySizeBytes({ spec }: Pod, { emptyDir }: Volume, allocatable: ResourceList): number {
  const podLimit = (podLimits(spec).get("memory")?.nanos ?? 0n) / NANOS_PER_UNIT;
  const bounds = [podLimit, unitsOf(emptyDir?.sizeLimit), unitsOf(allocatable.memory)];
  return Math.min(...bounds.map(Number).filter((bytes) => bytes > 0));
}

function hugePageBytes({ spec }: Pod, medium: string): bigint {
  const requested = [...podLimits(spec).keys()].filter(isHugePages).map((name) => unitsOf(name.split("-")[1]));
  const stated = medium.split("-")[1];
  const [size, ...others] = requested.filter(
    (bytes) => stated === undefined || bytes * NANOS_PER_UNIT === parseQuantity(stated)?.nanos,
  );
  if (size !== undefined && others.length === 0) return size;
  throw new Error(`the medium ${medium} needs the pod to ask for huge pages of that one size`);
}
