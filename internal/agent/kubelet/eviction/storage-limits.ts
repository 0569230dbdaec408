import type { Pod } from "../../../api/generated/core-v1.ts";
import { podLimits } from "../../../api/pod-resources.ts";
import { formatQuantity, unitsOf } from "../../../api/quantity.ts";
import { type PodDisk, totalOf } from "../../stats/disk-usage.ts";

const RESOURCE = "ephemeral-storage";

export function hasStorageLimit({ spec }: Pod): boolean {
  const { initContainers = [], containers, volumes = [] } = spec;
  return (
    // The kernel holds a volume in memory to its size.
    volumes.some(({ emptyDir }) => emptyDir?.sizeLimit && !emptyDir.medium) ||
    [...initContainers, ...containers].some(({ resources }) => resources.limits?.[RESOURCE] !== undefined)
  );
}

/** The first of its own limits that a pod is over. `signal` is the name that the metric of evictions has for it. */
export function findExcess(
  { spec }: Pod,
  disk: PodDisk,
  { hasImageDisk }: { hasImageDisk: boolean },
): { signal: string; message: string } | undefined {
  const isOver = (bytes: number, limit: string | undefined | null): boolean =>
    unitsOf(limit) > 0 && bytes > unitsOf(limit);
  const volume = spec.volumes?.find(({ name, emptyDir }) =>
    isOver(disk.volumes.get(name)?.bytes ?? 0, emptyDir?.sizeLimit),
  );
  if (volume !== undefined) {
    const message = `Usage of EmptyDir volume "${volume.name}" exceeds the limit "${volume.emptyDir?.sizeLimit}". `;
    return { signal: "emptydirfs.limit", message };
  }
  const sum = podLimits(spec).get(RESOURCE);
  if (sum !== undefined && totalOf(disk).bytes > unitsOf(formatQuantity(sum))) {
    const message = `Pod ephemeral local storage usage exceeds the total limit of containers ${formatQuantity(sum)}. `;
    return { signal: "ephemeralpodfs.limit", message };
  }
  for (const { name, resources } of [...(spec.initContainers ?? []), ...spec.containers]) {
    const limit = resources.limits?.[RESOURCE];
    const layerBytes = hasImageDisk ? 0 : (disk.layers.get(name)?.bytes ?? 0);
    if (!isOver(layerBytes + (disk.logs.get(name)?.bytes ?? 0), limit)) continue;
    const message = `Container ${name} exceeded its local ephemeral storage limit "${limit}". `;
    return { signal: "ephemeralcontainerfs.limit", message };
  }
  return undefined;
}
