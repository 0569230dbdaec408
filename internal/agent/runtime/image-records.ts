import { type Clock, sleep } from "../../clock/clock.ts";
import { isGrpcError } from "../../grpc/error.ts";
import type { Image as ImageRecord } from "../../grpc/generated/containerd.ts";
import type { Image } from "../../grpc/generated/cri.ts";
import type { ContainerdApi } from "./containerd-api.ts";
import type { Cri } from "./cri.ts";
import { fullNameOf, type ImageReference } from "./image-reference.ts";

/** containerd keeps a record for each name of an image. CRI can neither pin nor rename one. */
export interface ImageRecords {
  cri: Cri;
  containerd: ContainerdApi;
  clock: Clock;
  /** Ends with the runtime. */
  signal: AbortSignal;
}

const PIN_LABEL = "io.cri-containerd.pinned";
const CRI_CATCH_UP_MS = 5000;

export async function listRecords({ containerd, signal }: ImageRecords): Promise<ImageRecord[]> {
  return (await containerd.images.list({}, { signal })).images;
}

export function pinnedNames(records: readonly ImageRecord[]): Set<string> {
  return new Set(records.filter(({ labels }) => PIN_LABEL in labels).map(({ name }) => name));
}

export async function pinImage(records: ImageRecords, name: string): Promise<void> {
  // The CRI of 1.6 replaces the labels of a record that is new to it.
  await untilCriShows(records, name, (image) => image !== undefined);
  // The mask leaves the target alone, but containerd 1.7 and later crash when there is none.
  const image = { name, labels: { [PIN_LABEL]: "pinned" }, target: {} };
  const updateMask = { paths: [`labels.${PIN_LABEL}`] };
  await records.containerd.images.update({ image, updateMask }, { signal: records.signal });
}

export async function removeRecord(records: ImageRecords, name: string): Promise<void> {
  await records.containerd.images.delete({ name }, { signal: records.signal });
  // An image is known by its ID for as long as it has any name.
  if (!name.startsWith("sha256:")) await untilCriShows(records, name, (image) => image === undefined);
}

/** Moves the names that a pull gave, by tag and by digest, to another repository. */
export async function renameImage(records: ImageRecords, from: ImageReference, to: ImageReference): Promise<void> {
  const { containerd, signal } = records;
  const pulled = (await listRecords(records)).find(({ name }) => name === fullNameOf(from));
  if (pulled?.target === undefined) throw new Error("it was removed as soon as it arrived");
  const versions = new Set([from.version, `@${pulled.target.digest}`]);
  for (const version of versions) {
    const image = { name: fullNameOf({ ...to, version }), labels: pulled.labels, target: pulled.target };
    await containerd.images.create({ image }, { signal }).catch((error: unknown) => {
      if (!isGrpcError(error, "AlreadyExists")) throw error;
      return containerd.images.update({ image, updateMask: { paths: ["target"] } }, { signal });
    });
  }
  for (const version of versions)
    await containerd.images.delete({ name: fullNameOf({ ...from, version }) }, { signal });
  await untilCriShows(records, fullNameOf(to), (image) => {
    const names = [...(image?.repoTags ?? []), ...(image?.repoDigests ?? [])];
    const isCurrent = names.includes(fullNameOf({ ...to, version: `@${pulled.target?.digest}` }));
    return isCurrent && !names.some((name) => name.startsWith(`${from.registry}/`));
  });
}

// CRI learns of a record from an event, a moment later.
async function untilCriShows(
  { cri, clock, signal }: ImageRecords,
  name: string,
  isExpected: (image: Image | undefined) => boolean,
): Promise<void> {
  const giveUpMs = clock.monotonicMs() + CRI_CATCH_UP_MS;
  for (let delayMs = 2; clock.monotonicMs() < giveUpMs; delayMs *= 1.5) {
    if (isExpected((await cri.imageStatus({ image: { image: name } }, { signal })).image)) return;
    await sleep(clock, delayMs, signal);
  }
}
