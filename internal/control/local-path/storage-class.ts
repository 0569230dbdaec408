import { STORAGE_CLASSES, type StorageClass } from "../../api/generated/storage-v1.ts";
import { ignoring } from "../../api/status.ts";
import type { Client } from "../../client/client.ts";
import { CLASS_NAME, COMPONENT, PROVISIONER } from "./names.ts";

const DEFAULT_ANNOTATION = "storageclass.kubernetes.io/is-default-class";
const FORMER_DEFAULT_ANNOTATION = "storageclass.beta.kubernetes.io/is-default-class";

/** Leaves one that exists alone. The newest default class wins, so ours is the default only if there is no other. */
export async function ensureClass(client: Client, signal: AbortSignal): Promise<void> {
  const { items } = await client.list(STORAGE_CLASSES, { signal });
  if (items.some(({ metadata }) => metadata.name === CLASS_NAME)) return;
  const storageClass = {
    metadata: { name: CLASS_NAME, annotations: { [DEFAULT_ANNOTATION]: String(!items.some(isDefault)) } },
    provisioner: PROVISIONER,
    volumeBindingMode: "WaitForFirstConsumer",
    reclaimPolicy: "Delete",
    allowVolumeExpansion: true,
  } as const;
  await ignoring("AlreadyExists", client.create(STORAGE_CLASSES, storageClass, { fieldManager: COMPONENT, signal }));
}

/** Spares one that anyone else has written to. */
export async function removeClass(client: Client, signal: AbortSignal): Promise<void> {
  const [existing] = (await client.list(STORAGE_CLASSES, { fieldSelector: `metadata.name=${CLASS_NAME}`, signal }))
    .items;
  if (!existing?.metadata.managedFields?.every(({ manager }) => manager === COMPONENT)) return;
  const { uid, resourceVersion } = existing.metadata;
  await client.delete(STORAGE_CLASSES, existing.metadata, { preconditions: { uid, resourceVersion }, signal });
}

function isDefault({ metadata: { annotations } }: StorageClass): boolean {
  return [DEFAULT_ANNOTATION, FORMER_DEFAULT_ANNOTATION].some((name) => annotations?.[name] === "true");
}
