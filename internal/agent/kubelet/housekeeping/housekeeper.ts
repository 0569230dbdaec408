import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { NodePods } from "../../server/pods.ts";
import type { KubeletDeps } from "../deps.ts";
import { ImageCollector } from "./image-collector.ts";
import { LOG_LOOK_MS, LogRotator } from "./log-rotator.ts";

const LOGS = "container logs";
const IMAGES = "unused images";
const IMAGES_CHANGED = "newly unused images";
const IMAGE_LOOK_MS = 300_000;
// Lets one look serve a burst of changes.
const SETTLE_MS = 5000;

/** Rotates containers' logs, and removes the images that nothing uses. */
export class Housekeeper {
  readonly #deps: KubeletDeps;
  readonly #logs: LogRotator;
  readonly #images: ImageCollector;
  readonly #queue: WorkQueue;

  constructor(deps: KubeletDeps, pods: Pick<NodePods, "list">, onImagesChanged: () => void) {
    this.#deps = deps;
    this.#logs = new LogRotator(deps, pods);
    this.#images = new ImageCollector(deps, pods, onImagesChanged);
    this.#queue = new WorkQueue({ ...deps, backoff: { initialMs: 1000, maxMs: 60_000 } });
  }

  /** A container is about to be made from this image. */
  onImageUsed(imageId: string): void {
    const { ledger } = this.#images;
    if (!ledger.has(imageId)) this.#queue.addAfter(IMAGES_CHANGED, SETTLE_MS);
    ledger.onUsed(imageId, this.#deps.clock.monotonicMs());
  }

  /** Removes every image that can go, as the disk is short. */
  reclaim(signal: AbortSignal): Promise<void> {
    return this.#images.reclaim(signal);
  }

  async run(signal: AbortSignal): Promise<void> {
    using stack = new DisposableStack();
    stack.defer(
      this.#deps.runtime.subscribe((notice) => {
        this.#logs.onRuntimeChange();
        const isRemoval = notice.kind === "changed" && notice.podUid === undefined;
        if (isRemoval) this.#queue.addAfter(IMAGES_CHANGED, SETTLE_MS);
      }),
    );
    this.#queue.addAfter(LOGS, LOG_LOOK_MS);
    this.#queue.addAfter(IMAGES, IMAGE_LOOK_MS);
    await this.#queue.run((key, own) => this.#reconcile(key, own), signal);
  }

  async #reconcile(key: string, signal: AbortSignal): Promise<Result | undefined> {
    if (key === LOGS) return { requeueAfterMs: await this.#logs.look(signal) };
    const percent = await this.#images.collect(signal);
    if (key === IMAGES_CHANGED) return undefined;
    if (percent !== undefined) {
      const { nodeName: name, kubelet } = this.#deps.config;
      const message = `The disk of images is over ${kubelet.imageGcLowPercent}% full, and no more of them can be removed`;
      this.#deps.events.record(
        { kind: "Node", name, uid: name },
        { type: "Warning", reason: "FreeDiskSpaceFailed", message },
      );
    }
    return { requeueAfterMs: IMAGE_LOOK_MS };
  }
}
