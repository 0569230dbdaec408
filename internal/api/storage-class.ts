import type { PersistentVolume, PersistentVolumeClaim } from "./generated/core-v1.ts";
import { own } from "./json.ts";

/** Undefined where none is set, which for a claim differs from "", no class. The old annotation wins. */
export function storageClassOf({ metadata, spec }: PersistentVolume | PersistentVolumeClaim): string | undefined {
  return own(metadata.annotations, "volume.beta.kubernetes.io/storage-class") ?? spec.storageClassName;
}
