import type { ImageRecords } from "./image-records.ts";

const EXPIRY_LABEL = "containerd.io/gc.expire";

/**
 * Has containerd's collector take these layers, by cutting what refers to them. It refuses a plain removal for good
 * once it has collected a child of the layer, since it still counts that child. No pull or import may be under way.
 */
export async function releaseLayers(records: ImageRecords, snapshotter: string, names: ReadonlySet<string>) {
  const { content, leases } = records.containerd;
  const call = { signal: records.signal };
  const reference = `containerd.io/gc.ref.snapshot.${snapshotter}`;
  const blobs = (await Array.fromAsync(content.list({}, call))).flatMap(({ info }) => info);
  for (const { digest } of blobs.filter(({ labels }) => names.has(labels[reference] ?? ""))) {
    await content.update({ info: { digest }, updateMask: { paths: [`labels.${reference}`] } }, call);
  }
  // A pull or an import that was cut off holds its layers for a day.
  for (const { id, labels } of (await leases.list({}, call)).leases) {
    if (EXPIRY_LABEL in labels) await leases.delete({ id }, call);
  }
  // Only a deletion can wait for the collector.
  const id = `proa-${crypto.randomUUID()}`;
  await leases.create({ id }, call);
  await leases.delete({ id, sync: true }, call);
}
