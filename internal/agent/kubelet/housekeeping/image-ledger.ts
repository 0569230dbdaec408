import type { Pod } from "../../../api/generated/core-v1.ts";
import type { Container, Image } from "../../../grpc/generated/cri.ts";
import { fullNameOf, parseImageReference } from "../../runtime/image-reference.ts";

interface Entry {
  seenMs: number;
  usedMs?: number;
  /** It was here before we were, so its age is unknown. */
  isOld?: boolean;
  isInUse?: boolean;
}

export interface Spare {
  image: Image;
  /** Since it was last used, or since we have known it. */
  idleMs: number;
}

/** When each image was first seen and last used, on the monotonic clock. A restart forgets it, as upstream's does. */
export class ImageLedger {
  #entries = new Map<string, Entry>();
  #hasLooked = false;

  has(id: string): boolean {
    return this.#entries.has(id);
  }

  onUsed(id: string, nowMs: number): void {
    this.#entries.set(id, { seenMs: nowMs, ...this.#entries.get(id), usedMs: nowMs, isInUse: true });
  }

  /** Whether it has been asked for since the last `update`. */
  isInUse(id: string): boolean {
    return this.#entries.get(id)?.isInUse === true;
  }

  /** Returns the images that may go, the least recently used first. `nowMs` is from before the lists were read. */
  update(images: readonly Image[], wanted: ReadonlySet<string>, nowMs: number, minimumAgeMs: number): Spare[] {
    const isFresh = ([, { usedMs = -1 }]: [string, Entry]): boolean => usedMs > nowMs;
    const entries = new Map(this.#entries.entries().filter(isFresh));
    const spare: { image: Image; entry: Entry }[] = [];
    for (const image of images.filter(({ id }) => !entries.has(id))) {
      const before = this.#entries.get(image.id) ?? { seenMs: nowMs, isOld: !this.#hasLooked };
      const isInUse = [image.id, ...image.repoTags, ...image.repoDigests].some((name) => wanted.has(name));
      const entry = { ...before, isInUse, usedMs: isInUse || before.isInUse ? nowMs : before.usedMs };
      entries.set(image.id, entry);
      if (!isInUse && !image.pinned && (entry.isOld || nowMs - entry.seenMs >= minimumAgeMs))
        spare.push({ image, entry });
    }
    this.#entries = entries;
    this.#hasLooked = true;
    return spare
      .sort(({ entry: a }, { entry: b }) => (a.usedMs ?? -1) - (b.usedMs ?? -1) || a.seenMs - b.seenMs)
      .map(({ image, entry }) => ({ image, idleMs: nowMs - (entry.usedMs ?? entry.seenMs) }));
  }
}

/** The IDs and names of the images of all containers, dead ones too, and of those that pods have yet to start. */
export function wantedImages(containers: readonly Container[], pods: readonly Pod[], pause?: string): Set<string> {
  const named = pods
    .filter(({ status }) => status.phase !== "Succeeded" && status.phase !== "Failed")
    .flatMap(({ spec }) => [...(spec.initContainers ?? []), ...spec.containers])
    .map(({ image }) => image)
    .concat(pause)
    .flatMap((image = "") => parseImageReference(image) ?? [])
    .map(fullNameOf);
  return new Set([...named, ...containers.flatMap(({ imageId, imageRef }) => [imageId, imageRef])]);
}
