import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES } from "../../../api/generated/core-v1.ts";
import {
  CSI_DRIVERS,
  CSI_NODES,
  CSI_STORAGE_CAPACITIES,
  STORAGE_CLASSES,
  VOLUME_ATTACHMENTS,
} from "../../../api/generated/storage-v1.ts";
import { type ClaimDeps, follow, type PluginMaker, type VolumePluginName } from "../claim-deps.ts";
import { DEFAULT_CLAIM_ARGUMENTS } from "../settings.ts";
import { volumeBinding } from "./binding.ts";
import { nodeVolumeLimits } from "./limits.ts";
import { Reservations } from "./reservations.ts";
import { volumeRestrictions } from "./restrictions.ts";
import { storageOf } from "./storage.ts";
import { volumeZone } from "./zone.ts";

const KINDS = [
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  STORAGE_CLASSES,
  CSI_DRIVERS,
  CSI_NODES,
  CSI_STORAGE_CAPACITIES,
  VOLUME_ATTACHMENTS,
];

export async function openVolumePlugins(deps: ClaimDeps, signal: AbortSignal): Promise<PluginMaker<VolumePluginName>> {
  const storage = storageOf(deps);
  const reservations = new Reservations(deps, storage);
  await follow(deps, KINDS, signal);
  return (args) => ({
    VolumeRestrictions: volumeRestrictions(storage),
    NodeVolumeLimits: nodeVolumeLimits(storage),
    VolumeBinding: volumeBinding(args.VolumeBinding ?? DEFAULT_CLAIM_ARGUMENTS.VolumeBinding, storage, reservations),
    VolumeZone: volumeZone(storage),
  });
}
