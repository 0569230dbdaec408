import { setMaxListeners } from "node:events";
import { PAUSE_IMAGE_NAME } from "../../assets/pause-image-name.ts";
import { abortable } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { listArchives } from "./archives.ts";
import { connectContainerd } from "./containerd-api.ts";
import type { Cri } from "./cri.ts";
import { Importer, type ImporterOptions, pinnedNames } from "./importer.ts";
import { CONTAINERD_SOCKET } from "./paths.ts";

/**
 * Starts to import the pause image and the operator's archives, and returns a CRI client that waits for them. Whenever
 * an image turns out to be missing the archives are looked at again, which finds a new archive and mends a removed image.
 */
export function importArchives(options: ImporterOptions): { cri: Cri } & AsyncDisposable {
  const { cri, log } = options;
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const containerd = connectContainerd(CONTAINERD_SOCKET);
  const importer = new Importer(options, containerd, closing.signal);
  const importNow = (): Promise<void> =>
    importer.importMissing().catch((error: unknown) => {
      if (!closing.signal.aborted) log.error("cannot import images", { error });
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

  const amended: Pick<Cri, "listImages" | "runPodSandbox" | "imageStatus"> = {
    // The CRI of containerd 1.6 can leave `pinned` unset, and garbage collection goes by it.
    async listImages(request, call) {
      const { images } = await cri.listImages(request, call);
      const pinned = pinnedNames((await containerd.images.list({}, call)).images);
      for (const image of images)
        image.pinned ||= [...image.repoTags, ...image.repoDigests].some((name) => pinned.has(name));
      return { images };
    },
    async runPodSandbox(request, call) {
      await abortable(first, call?.signal ?? closing.signal);
      if ((await cri.imageStatus({ image: { image: PAUSE_IMAGE_NAME } }, call)).image === undefined) {
        await abortable(importAgain(), call?.signal ?? closing.signal);
      }
      return await cri.runPodSandbox(request, call);
    },
    async imageStatus(request, call) {
      await abortable(first, call?.signal ?? closing.signal);
      const answer = await cri.imageStatus(request, call);
      if (answer.image !== undefined) return answer;
      await abortable(importAgain(), call?.signal ?? closing.signal);
      return await cri.imageStatus(request, call);
    },
  };
  return {
    cri: { ...cri, ...amended },
    async [Symbol.asyncDispose]() {
      closing.abort();
      await last;
      containerd[Symbol.dispose]();
    },
  };
}

export async function warnOfUnusedArchives(directory: string, log: Logger): Promise<void> {
  if ((await listArchives(directory)).length === 0) return;
  log.warn("image archives are not imported with --container-runtime-endpoint: load them with that runtime's tools", {
    directory,
  });
}
