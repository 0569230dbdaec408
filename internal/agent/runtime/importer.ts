import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { PAUSE_IMAGE_NAME } from "../../assets/pause-image-name.ts";
import { type Clock, sleep } from "../../clock/clock.ts";
import type { Image } from "../../grpc/generated/containerd.ts";
import type { Logger } from "../../log/logger.ts";
import { run } from "../../process/run.ts";
import { type Archive, listArchives, pauseArchive } from "./archives.ts";
import { type ContainerdApi, CRI_NAMESPACE } from "./containerd-api.ts";
import type { Cri } from "./cri.ts";
import { type ImportJournal, readImportJournal, writeImportJournal } from "./import-journal.ts";
import { CONTAINERD_SOCKET, containerdRoot, imagesDirectory } from "./paths.ts";

export interface ImporterOptions {
  cri: Cri;
  ctr: string;
  dataDirectory: string;
  clock: Clock;
  log: Logger;
}

const PIN_LABEL = "io.cri-containerd.pinned";
const CRI_CATCH_UP_MS = 5000;
const RETRY_FAILED_AFTER_MS = 60_000;

/** Brings the images of archives into containerd, pinned, and on disk before they are used. One call at a time. */
export class Importer {
  readonly #options: ImporterOptions;
  readonly #containerd: ContainerdApi;
  readonly #call: { signal: AbortSignal };
  readonly #root: string;
  readonly #failures = new Map<string, { stamp: string; atMs: number }>();

  constructor(options: ImporterOptions, containerd: ContainerdApi, signal: AbortSignal) {
    this.#options = options;
    this.#containerd = containerd;
    this.#call = { signal };
    this.#root = containerdRoot(options.dataDirectory);
  }

  async importMissing(): Promise<void> {
    const journalPath = join(this.#root, "imports.json");
    const [journal, bootId, pause, files] = await Promise.all([
      readImportJournal(journalPath),
      readFile("/proc/sys/kernel/random/boot_id", "utf8"),
      pauseArchive(),
      this.#listFiles(),
    ]);
    const { unfinished } = journal;
    if (unfinished !== undefined && unfinished.bootId !== bootId) await this.#discardAllBut(unfinished.sound);

    const images = await this.#listImages();
    const pinned = pinnedNames(images);
    const isDue = (archive: Archive): boolean => !isImported(archive, journal, pinned) && !this.#failedLately(archive);
    if (unfinished === undefined && ![pause, ...files].some(isDue)) return;

    const sound = unfinished?.sound ?? images.map(identityOf);
    await writeImportJournal(journalPath, { ...journal, unfinished: { bootId, sound } });
    const archives: ImportJournal["archives"] = {};
    const importInTurn = async (list: Archive[]): Promise<void> => {
      for (const archive of list) {
        const record = isDue(archive) ? await this.#import(archive) : journal.archives[archive.path];
        if (record !== undefined) archives[archive.path] = record;
      }
    };
    await Promise.all([importInTurn([pause]), importInTurn(files)]);
    // containerd records a layer as unpacked without waiting for its files to reach the disk.
    await run("sync", ["-f", this.#root], this.#call);
    await writeImportJournal(journalPath, { archives });
  }

  async #listFiles(): Promise<Archive[]> {
    const directory = imagesDirectory(this.#options.dataDirectory);
    return await listArchives(directory).catch((error: unknown) => {
      this.#options.log.error("cannot read the folder of image archives", { directory, error });
      return [];
    });
  }

  #failedLately({ path, stamp }: Archive): boolean {
    const failure = this.#failures.get(path);
    return failure?.stamp === stamp && this.#options.clock.monotonicMs() - failure.atMs < RETRY_FAILED_AFTER_MS;
  }

  async #import(archive: Archive): Promise<ImportJournal["archives"][string] | undefined> {
    const { path, stamp } = archive;
    const { clock, log } = this.#options;
    try {
      const names = await this.#load(archive);
      await Promise.all(names.map((name) => this.#pin(name)));
      log.info("imported images", { archive: path, images: names.join(" ") });
      return { stamp, names };
    } catch (error) {
      // This throws if containerd has gone or we are closing, for which the archive is not to blame.
      await this.#listImages();
      this.#failures.set(path, { stamp, atMs: clock.monotonicMs() });
      log.error('cannot import an image archive; it must be a whole .tar from "docker save" or "ctr images export"', {
        archive: path,
        error,
      });
      return undefined;
    }
  }

  // Each release of ctr words its output differently, so the names are those whose records it touched.
  async #load({ path, content }: Archive): Promise<string[]> {
    const importFrom = ["--address", CONTAINERD_SOCKET, "--namespace", CRI_NAMESPACE, "images", "import"];
    const { ctr } = this.#options;
    if (content !== undefined) {
      await run(ctr, [...importFrom, "-"], { ...this.#call, stdin: content });
      return [PAUSE_IMAGE_NAME];
    }
    if (!path.endsWith(".tar")) throw new Error("its name does not end in .tar");
    const before = new Set((await this.#listImages()).map(revisionOf));
    await run(ctr, [...importFrom, path], this.#call);
    const touched = (await this.#listImages()).filter((image) => !before.has(revisionOf(image)));
    // CRI adds a record of its own under each image's ID.
    const names = touched.map(({ name }) => name).filter((name) => name !== PAUSE_IMAGE_NAME && !/^sha256:/.test(name));
    if (names.length === 0) throw new Error("it holds no image that has a name");
    return names;
  }

  async #pin(name: string): Promise<void> {
    const { cri, clock } = this.#options;
    // The mask leaves the target alone, but containerd 1.7 and later crash when there is none.
    const image = { name, labels: { [PIN_LABEL]: "pinned" }, target: {} };
    await this.#containerd.images.update({ image, updateMask: { paths: [`labels.${PIN_LABEL}`] } }, this.#call);
    // CRI learns of an image from an event, a moment later.
    const giveUpMs = clock.monotonicMs() + CRI_CATCH_UP_MS;
    for (let delayMs = 2; clock.monotonicMs() < giveUpMs; delayMs *= 1.5) {
      if ((await cri.imageStatus({ image: { image: name } }, this.#call)).image !== undefined) return;
      await sleep(clock, delayMs, this.#call.signal);
    }
  }

  // The power failed during an import. Its layers may be hollow, and would be reused while anything refers to them.
  async #discardAllBut(sound: readonly string[]): Promise<void> {
    const { images, leases } = this.#containerd;
    this.#options.log.warn("the host went down during an import of images, which is done again");
    for (const { id } of (await leases.list({}, this.#call)).leases)
      await leases.delete({ id, sync: true }, this.#call);
    for (const image of await this.#listImages()) {
      if (!sound.includes(identityOf(image))) await images.delete({ name: image.name, sync: true }, this.#call);
    }
  }

  async #listImages(): Promise<Image[]> {
    return (await this.#containerd.images.list({}, this.#call)).images;
  }
}

export function pinnedNames(images: readonly Image[]): Set<string> {
  return new Set(images.filter(({ labels }) => PIN_LABEL in labels).map(({ name }) => name));
}

function isImported({ path, stamp }: Archive, journal: ImportJournal, pinned: ReadonlySet<string>): boolean {
  const record = journal.archives[path];
  return record?.stamp === stamp && record.names.every((name) => pinned.has(name));
}

function identityOf({ name, target }: Image): string {
  return `${name} ${target?.digest}`;
}

function revisionOf({ name, updatedAt }: Image): string {
  return `${name} ${updatedAt?.seconds} ${updatedAt?.nanos}`;
}
