import { rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "../../log/logger.ts";
import { unlessMissing } from "../host/directories.ts";
import { type ImageRecords, listRecords, removeRecord } from "./image-records.ts";

const CHILD_LABEL = "containerd.io/gc.ref.content";

/**
 * Removes each packed layer or manifest whose file has lost its end, with the images that need it. containerd would
 * pass over it in every import and pull, as one that it has. Says whether there was any.
 */
export async function removeTornBlobs(records: ImageRecords, root: string, log: Logger): Promise<boolean> {
  const { content } = records.containerd;
  const call = { signal: records.signal };
  const pathOf = (digest: string): string => join(root, "io.containerd.content.v1.content/blobs", ...digest.split(":"));
  const blobs = (await Array.fromAsync(content.list({}, call))).flatMap(({ info }) => info);
  const torn = new Set<string>();
  for (const { digest, size } of blobs) {
    const file = await unlessMissing(stat(pathOf(digest)));
    if (file !== undefined && file.size !== Number(size)) torn.add(digest);
  }
  if (torn.size === 0) return false;

  const spoilt = new Set(torn);
  // A set's iteration reaches what is added meanwhile: manifests, then their indexes.
  for (const child of spoilt) {
    for (const { digest, labels } of blobs) {
      if (Object.entries(labels).some(([key, to]) => key.startsWith(CHILD_LABEL) && to === child)) spoilt.add(digest);
    }
  }
  for (const digest of torn) {
    await content.delete({ digest }, call);
    await rm(pathOf(digest), { force: true });
  }
  for (const { name, target } of await listRecords(records)) {
    if (!spoilt.has(target?.digest ?? "")) continue;
    log.warn("an image's files are damaged, so it will be imported or pulled again", { image: name });
    await removeRecord(records, name);
  }
  return true;
}
