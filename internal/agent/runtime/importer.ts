import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { PAUSE_IMAGE_NAME } from "../../assets/pause-image-name.ts";
import type { Clock } from "../../clock/clock.ts";
import type { Image } from "../../grpc/generated/containerd.ts";
import type { Logger } from "../../log/logger.ts";
import { withProgress } from "../../log/progress.ts";
import { run } from "../../process/run.ts";
import { type Archive, listArchives, pauseArchive } from "./archives.ts";
import { CRI_NAMESPACE } from "./containerd-api.ts";
import { isImageList } from "./image-lists.ts";
import { type ImageRecords, listRecords, pinImage, pinnedNames } from "./image-records.ts";
import { type ImportJournal, readImportJournal, writeImportJournal } from "./import-journal.ts";
import { CONTAINERD_SOCKET, containerdRoot, imagesDirectory } from "./paths.ts";
import { openArchive } from "./unpack.ts";

export interface ImporterOptions {
  ctr: string;
  dataDirectory: string;
  clock: Clock;
  log: Logger;
}

const RETRY_FAILED_AFTER_MS = 60_000;

/** Brings the images of archives into containerd, pinned, and on disk before they are used. One call at a time. */
export class Importer {
  readonly #options: ImporterOptions;
  readonly #records: ImageRecords;
  readonly #call: { signal: AbortSignal };
  readonly #root: string;
  readonly #failures = new Map<string, { stamp: string; atMs: number }>();

  constructor(options: ImporterOptions, records: ImageRecords) {
    this.#options = options;
    this.#records = records;
    this.#call = { signal: records.signal };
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

    const images = await listRecords(this.#records);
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
    const files = await listArchives(directory).catch((error: unknown) => {
      this.#options.log.error("cannot read the folder of image archives", { directory, error });
      return [];
    });
    return files.filter(({ path }) => !isImageList(path));
  }

  #failedLately({ path, stamp }: Archive): boolean {
    const failure = this.#failures.get(path);
    return failure?.stamp === stamp && this.#options.clock.monotonicMs() - failure.atMs < RETRY_FAILED_AFTER_MS;
  }

  async #import(archive: Archive): Promise<ImportJournal["archives"][string] | undefined> {
    const { path, stamp } = archive;
    const { clock, log } = this.#options;
    try {
      const names = await withProgress({ clock, log }, "importing images", () => this.#load(archive), {
        archive: path,
      });
      await Promise.all(names.map((name) => pinImage(this.#records, name)));
      log.info("imported images", { archive: path, images: names.join(" ") });
      return { stamp, names };
    } catch (error) {
      // This throws if containerd has gone or we are closing, for which the archive is not to blame.
      await listRecords(this.#records);
      this.#failures.set(path, { stamp, atMs: clock.monotonicMs() });
      log.error('cannot import an image archive; it must be a whole one from "docker save" or "ctr images export"', {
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
    const before = new Set((await listRecords(this.#records)).map(revisionOf));
    const stdin = openArchive(path);
    await run(ctr, [...importFrom, "-"], { ...this.#call, stdin }).finally(() => stdin.destroy());
    const touched = (await listRecords(this.#records)).filter((image) => !before.has(revisionOf(image)));
    // CRI adds a record of its own under each image's ID.
    const names = touched.map(({ name }) => name).filter((name) => name !== PAUSE_IMAGE_NAME && !/^sha256:/.test(name));
    if (names.length === 0) throw new Error("it holds no image that has a name");
    return names;
  }

  // The power failed during an import. Its layers may be hollow, and would be reused while anything refers to them.
  async #discardAllBut(sound: readonly string[]): Promise<void> {
    const { images, leases } = this.#records.containerd;
    this.#options.log.warn("the host went down during an import of images, which is done again");
    for (const { id } of (await leases.list({}, this.#call)).leases)
      await leases.delete({ id, sync: true }, this.#call);
    for (const image of await listRecords(this.#records)) {
      if (!sound.includes(identityOf(image))) await images.delete({ name: image.name, sync: true }, this.#call);
    }
  }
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
