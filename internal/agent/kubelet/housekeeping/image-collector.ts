import { statfs } from "node:fs/promises";
import type { Image } from "../../../grpc/generated/cri.ts";
import { Turns } from "../../../lifecycle/turns.ts";
import type { NodePods } from "../../server/pods.ts";
import type { KubeletDeps } from "../deps.ts";
import { ImageLedger, type Spare, wantedImages } from "./image-ledger.ts";

/** Removes unused images: when the disk is too full, when they are too old, or all of them on demand. */
export class ImageCollector {
  readonly ledger = new ImageLedger();
  readonly #deps: KubeletDeps;
  readonly #pods: Pick<NodePods, "list">;
  readonly #onRemoved: () => void;
  readonly #turns = new Turns(1);

  constructor(deps: KubeletDeps, pods: Pick<NodePods, "list">, onRemoved: () => void) {
    this.#deps = deps;
    this.#pods = pods;
    this.#onRemoved = onRemoved;
  }

  /** Returns how full the disk is left, in percent, if that is still too full. */
  collect(signal: AbortSignal): Promise<number | undefined> {
    const { imageGcHighPercent, imageGcLowPercent, imageMaximumAgeMs } = this.#deps.config.kubelet;
    return this.#turns.take(async () => {
      const isExpired = ({ idleMs }: Spare): boolean => imageMaximumAgeMs > 0 && idleMs > imageMaximumAgeMs;
      const spare = await this.#listSpare(signal);
      for (const { image } of spare.filter(isExpired)) await this.#remove(image, "age", signal);
      if (imageGcHighPercent === 100) return undefined;
      let percent = await this.#usedPercent(signal);
      if (percent < imageGcHighPercent) return undefined;
      // Layers are shared and sizes are those of downloads, so only the disk can say what a removal has freed.
      for (const { image } of spare.filter((each) => !isExpired(each))) {
        await this.#remove(image, "space", signal);
        percent = await this.#usedPercent(signal);
        if (percent <= imageGcLowPercent) return undefined;
      }
      return percent;
    }, signal);
  }

  reclaim(signal: AbortSignal): Promise<void> {
    return this.#turns.take(async () => {
      for (const { image } of await this.#listSpare(signal)) await this.#remove(image, "space", signal);
    }, signal);
  }

  async #listSpare(signal: AbortSignal): Promise<Spare[]> {
    const { runtime, config, clock } = this.#deps;
    const nowMs = clock.monotonicMs();
    const [{ images }, { containers }] = await Promise.all([
      runtime.cri.listImages({}, { signal }),
      runtime.cri.listContainers({}, { signal }),
    ]);
    const wanted = wantedImages(containers, this.#pods.list(), await this.#unpinnedPause(signal));
    return this.ledger.update(images, wanted, nowMs, config.kubelet.imageMinimumAgeMs);
  }

  // Another's containerd 1.6 does not pin its pause image, but names it in its configuration.
  async #unpinnedPause(signal: AbortSignal): Promise<string | undefined> {
    const { runtime, config } = this.#deps;
    if (config.containerRuntimeEndpoint === undefined) return undefined;
    const { info } = await runtime.cri.status({ verbose: true }, { signal });
    return /"sandboxImage":"([^"]+)"/.exec(info.config ?? "")?.[1];
  }

  async #remove({ id, repoTags }: Image, reason: "age" | "space", signal: AbortSignal): Promise<void> {
    const { runtime, log } = this.#deps;
    if (this.ledger.isInUse(id)) return;
    const image = repoTags.join(" ") || id;
    try {
      await runtime.cri.removeImage({ image: { image: id } }, { signal });
      log.info("removed an unused image", { image, reason });
      this.#onRemoved();
    } catch (error) {
      signal.throwIfAborted();
      log.warn("cannot remove an unused image", { image, error });
    }
  }

  async #usedPercent(signal: AbortSignal): Promise<number> {
    const { imageFilesystems } = await this.#deps.runtime.cri.imageFsInfo({}, { signal });
    const mountpoint = imageFilesystems[0]?.fsId?.mountpoint;
    if (!mountpoint) throw new Error("the container runtime does not say where it keeps images");
    const { blocks, bavail } = await statfs(mountpoint);
    // Some file systems report no size at all.
    return blocks === 0 ? 0 : 100 - (100 * bavail) / blocks;
  }
}
