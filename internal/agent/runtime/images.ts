import { setMaxListeners } from "node:events";
import { mkdirSync, watch } from "node:fs";
import { PAUSE_IMAGE_NAME } from "../../assets/pause-image-name.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { Clock } from "../../clock/clock.ts";
import { messageOf } from "../../errors/inspect.ts";
import type { Image } from "../../grpc/generated/cri.ts";
import { abortable } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { listArchives } from "./archives.ts";
import { connectContainerd } from "./containerd-api.ts";
import type { Cri } from "./cri.ts";
import { isImageList, pullListedImages } from "./image-lists.ts";
import { type ImageRecords, listRecords, pinnedNames } from "./image-records.ts";
import { Importer, type ImporterOptions } from "./importer.ts";
import { Layers, type LayersOptions } from "./layers.ts";
import { CONTAINERD_SOCKET, imagesDirectory } from "./paths.ts";
import { hasEntries, type RegistrySettings } from "./registries/endpoints.ts";
import { MirroredPulls } from "./registries/mirrored-pulls.ts";

export interface ImagesOptions extends ImporterOptions, LayersOptions {
  cri: Cri;
  registries: RegistrySettings;
}

// A file that is being copied in keeps changing.
const QUIET_MS = 1000;
// A pull skips a layer that is unpacked already, and `discard_unpacked_layers` keeps none.
const PACKED_FORM_MISSING = /error unpacking image.*content digest \S+ not found/;

/**
 * Starts to import the pause image and what is in the operator's folder, and returns a CRI client that waits for the
 * archives and pulls through the mirrors. The folder is looked at again when it changes, and whenever an image turns out
 * to be missing, which mends a removed one.
 */
export function openImages(options: ImagesOptions): { cri: Cri } & AsyncDisposable {
  const { registries, dataDirectory, clock, log } = options;
  const closing = new AbortController();
  const { signal } = closing;
  setMaxListeners(0, signal);
  const containerd = connectContainerd(CONTAINERD_SOCKET);
  const direct = { cri: options.cri, containerd, clock, signal };
  const { pullImage } = hasEntries(registries) ? new MirroredPulls(registries, direct) : options.cri;
  const layers = new Layers(options, direct);
  const records = { ...direct, cri: syncingLayers({ ...options.cri, pullImage }, layers, log) };
  const importer = new Importer(options, records, layers);
  const importNow = (): Promise<void> =>
    importer.importMissing().catch((error: unknown) => {
      if (!signal.aborted) log.error("cannot import images", { error });
    });

  const first = importNow();
  let last = first;
  let next: Promise<void> | undefined;
  // One pass runs at a time, and all who ask meanwhile share the next.
  const importAgain = (): Promise<void> => {
    next ??= last.then(() => {
      next = undefined;
      return importNow();
    });
    last = next;
    return next;
  };

  // No pod waits for a list, whose registry may be out of reach for long.
  const directory = imagesDirectory(dataDirectory);
  const lists = new WorkQueue({ clock, log, workers: 1, backoff: { initialMs: 10_000, maxMs: 300_000 } });
  const pulling = lists.run((path) => pullListedImages(records, path, log).then(() => undefined), signal);
  const readLists = async (): Promise<void> => {
    for (const { path } of await listArchives(directory).catch(() => [])) if (isImageList(path)) lists.add(path);
  };
  void first.then(readLists);
  const watcher = watchFolder(directory, { clock, log }, () => void importAgain().then(readLists));

  return {
    cri: awaitingImports(records, first, importAgain),
    async [Symbol.asyncDispose]() {
      watcher[Symbol.dispose]();
      closing.abort();
      await Promise.all([last, pulling]);
      await layers[Symbol.asyncDispose]();
      containerd[Symbol.dispose]();
    },
  };
}

function syncingLayers(cri: Cri, layers: Layers, log: Logger): Cri {
  // Making a sandbox or a container unpacks what is missing.
  const unpacking = async <T>(making: Promise<T>, image: string | undefined): Promise<T> => {
    try {
      return await making;
    } catch (error) {
      if (image === undefined || !PACKED_FORM_MISSING.test(messageOf(error))) throw error;
      log.warn("an image cannot be unpacked again, so it will be imported or pulled again", { image });
      await cri.removeImage({ image: { image } });
      throw error;
    } finally {
      layers.labelSoon();
    }
  };
  return {
    ...cri,
    async pullImage(request, call) {
      const answer = await cri.pullImage(request, call);
      await layers.sync();
      return answer;
    },
    runPodSandbox: (request, call) => unpacking(cri.runPodSandbox(request, call), PAUSE_IMAGE_NAME),
    createContainer: (request, call) => unpacking(cri.createContainer(request, call), request.config?.image?.image),
  };
}

function awaitingImports(records: ImageRecords, first: Promise<void>, importAgain: () => Promise<void>): Cri {
  const { cri, signal } = records;
  // The CRI of containerd 1.6 can leave `pinned` unset, and garbage collection goes by it.
  const withPins = async (images: Image[]): Promise<Image[]> => {
    const pinned = pinnedNames(await listRecords(records));
    const isPinned = (image: Image): boolean =>
      [...image.repoTags, ...image.repoDigests].some((name) => pinned.has(name));
    return images.map((image) => ({ ...image, pinned: image.pinned || isPinned(image) }));
  };
  return {
    ...cri,
    listImages: async (request, call) => ({ images: await withPins((await cri.listImages(request, call)).images) }),
    // An image is pinned only at the end of its import, and a pull by 1.6 can take the pin off.
    async removeImage(request, call) {
      await abortable(importAgain(), call?.signal ?? signal);
      const { image } = await cri.imageStatus(request, call);
      if (image !== undefined && (await withPins([image]))[0]?.pinned) throw new Error("the image is pinned");
      return await cri.removeImage(request, call);
    },
    async runPodSandbox(request, call) {
      await abortable(first, call?.signal ?? signal);
      if ((await cri.imageStatus({ image: { image: PAUSE_IMAGE_NAME } }, call)).image === undefined) {
        await abortable(importAgain(), call?.signal ?? signal);
      }
      return await cri.runPodSandbox(request, call);
    },
    async imageStatus(request, call) {
      await abortable(first, call?.signal ?? signal);
      const answer = await cri.imageStatus(request, call);
      if (answer.image !== undefined) return answer;
      await abortable(importAgain(), call?.signal ?? signal);
      return await cri.imageStatus(request, call);
    },
  };
}

function watchFolder(directory: string, { clock, log }: { clock: Clock; log: Logger }, onChange: () => void) {
  const stack = new DisposableStack();
  const warn = (error: unknown): void =>
    log.warn("cannot follow changes to the folder of images", { directory, error });
  let cancel: (() => void) | undefined;
  stack.defer(() => cancel?.());
  try {
    mkdirSync(directory, { recursive: true });
    const watcher = watch(directory, () => {
      cancel?.();
      cancel = clock.after(QUIET_MS, onChange);
    });
    watcher.on("error", warn);
    stack.defer(() => watcher.close());
  } catch (error) {
    warn(error);
  }
  return stack;
}
