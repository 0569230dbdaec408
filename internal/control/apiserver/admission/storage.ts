import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES } from "../../../api/generated/core-v1.ts";
import { STORAGE_CLASSES, VOLUME_ATTRIBUTES_CLASSES } from "../../../api/generated/storage-v1.ts";
import type { Resource } from "../../../api/object.ts";
import { quantityOf } from "../../../api/quantity.ts";
import { storageClassOf } from "../../../api/storage-class.ts";
import { ATTRIBUTES_CLASS_PROTECTION, CLAIM_PROTECTION, VOLUME_PROTECTION } from "../../../api/volume-protection.ts";
import { type AdmissionPlugin, createdObject, isFor } from "./plugin.ts";
import { refusal } from "./refusal.ts";

const PROTECTIONS: [Resource, finalizer: string][] = [
  [PERSISTENT_VOLUME_CLAIMS, CLAIM_PROTECTION],
  [PERSISTENT_VOLUMES, VOLUME_PROTECTION],
  [VOLUME_ATTRIBUTES_CLASSES, ATTRIBUTES_CLASS_PROTECTION],
];

/** Adds the finalizer that keeps an object while it is in use. A controller takes it off. */
export const storageObjectInUseProtection: AdmissionPlugin = {
  name: "StorageObjectInUseProtection",
  mutate(request) {
    for (const [resource, finalizer] of PROTECTIONS) {
      const metadata = createdObject(request, resource)?.metadata;
      if (metadata === undefined || metadata.finalizers?.includes(finalizer)) continue;
      metadata.finalizers = [...(metadata.finalizers ?? []), finalizer];
    }
  },
};

export const persistentVolumeClaimResize: AdmissionPlugin = {
  name: "PersistentVolumeClaimResize",
  validate(request) {
    if (!isFor(request, PERSISTENT_VOLUME_CLAIMS)) return;
    const { object, old, cluster } = request;
    if (object === undefined || old === undefined) return;
    const sizeOf = ({ spec }: typeof old): bigint => quantityOf(spec.resources.requests?.storage).nanos;
    if (sizeOf(object) <= sizeOf(old)) return;
    if (old.status.phase !== "Bound") throw refusal(request, "a claim can grow only once it is bound");
    const name = storageClassOf(old);
    if (
      name &&
      name === storageClassOf(object) &&
      cluster.cached(STORAGE_CLASSES).get({ name })?.allowVolumeExpansion
    ) {
      return;
    }
    const why = "only dynamically provisioned pvc can be resized, and its StorageClass must set allowVolumeExpansion";
    throw refusal(request, why);
  },
};
