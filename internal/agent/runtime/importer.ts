import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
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
import type { Layers } from "./layers.ts";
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
  readonly #layers: Layers;
  readonly #failures = new Map<string, { stamp: string; atMs: number }>();

  constructor(options: ImporterOptions, records: ImageRecords, layers: Layers) {
    this.#options = options;
    this.#records = records;
    this.#call = { signal: records.signal };
    this.#layers = layers;
  }

  async importMissing(): Promise<void> {
    const journalPath = join(containerdRoot(this.#options.dataDirectory), "imports.json");
    // A failed check, as on a full disk, is no reason to go without images.
    const isDamaged = await this.#layers.mend().catch((error: unknown) => {
      this.#call.signal.throwIfAborted();
      this.#options.log.error("cannot check the images' files", { error });
    });
    if (isDamaged) await rm(journalPath, { force: true });
    const [journal, pause, files] = await Promise.all([
      readImportJournal(journalPath),
      pauseArchive(),
      this.#listFiles(),
    ]);
    const pinned = pinnedNames(await listRecords(this.#records));
    const isDue = (archive: Archive): boolean => !isImported(archive, journal, pinned) && !this.#failedLately(archive);
    if (![pause, ...files].some(isDue)) return;

    const archives: ImportJournal["archives"] = {};
    const importInTurn = async (list: Archive[]): Promise<void> => {
      for (const archive of list) {
        const record = isDue(archive) ? await this.#import(archive) : journal.archives[archive.path];
        if (record !== undefined) archives[archive.path] = record;
      }
    };
    await Promise.all([importInTurn([pause]), importInTurn(files)]);
    await this.#layers.sync();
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
    // What needs no unpacking ctr reads itself: through this process, each piece would wait for the event loop.
    const stdin = path.endsWith(".tar") ? undefined : openArchive(path);
    const source = stdin ? "-" : resolve(path);
    await run(ctr, [...importFrom, source], { ...this.#call, stdin }).finally(() => stdin?.destroy());
    const touched = (await listRecords(this.#records)).filter((image) => !before.has(revisionOf(image)));
    // CRI adds a record of its own under each image's ID.
    const names = touched.map(({ name }) => name).filter((name) => name !== PAUSE_IMAGE_NAME && !/^sha256:/.test(name));
    if (names.length === 0) throw new Error("it holds no image that has a name");
    return names;
  }
}

function isImported({ path, stamp }: Archive, journal: ImportJournal, pinned: ReadonlySet<string>): boolean {
  const record = journal.archives[path];
  return record?.stamp === stamp && record.names.every((name) => pinned.has(name));
}

function revisionOf({ name, updatedAt }: Image): string {
  return `${name} ${updatedAt?.seconds} ${updatedAt?.nanos}`;
}
