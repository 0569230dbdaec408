import { existsSync } from "node:fs";
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Clock } from "../../clock/clock.ts";
import type { SnapshotSettings } from "../../config/snapshot-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { SnapshotFile } from "../../kine/snapshot/snapshot-file.ts";
import type { Bucket } from "./bucket.ts";
import { Folder, writeSnapshotFile } from "./folder.ts";
import { byAge, planName, prune, type Series, type Shelved } from "./shelf.ts";

export interface Saved {
  name: string;
  path: string;
  sizeBytes: number;
}

/** The folder of snapshots, and the bucket if there is one. A fault of the bucket stops nothing in the folder. */
export class Shelves implements AsyncDisposable {
  readonly folder: Folder;
  readonly #settings: SnapshotSettings;
  readonly #signal: AbortSignal;
  #bucket: Bucket | undefined;

  constructor(settings: SnapshotSettings, signal: AbortSignal) {
    this.folder = new Folder(settings.directory, settings.retention);
    this.#settings = settings;
    this.#signal = signal;
  }

  async bucket(): Promise<Bucket | undefined> {
    const { s3, retention } = this.#settings;
    if (s3 === undefined) return undefined;
    if ("secretName" in s3) {
      throw new OperatorError(s3.problem ?? `only a running server can read the Secret ${s3.secretName}`, {
        fix: "its keys are the names of the --etcd-s3-* flags; or give those flags themselves, or --etcd-s3=false",
      });
    }
    this.#bucket ??= await (await import("./bucket.ts")).Bucket.open(s3, retention, this.#signal);
    return this.#bucket;
  }

  /** Oldest first. */
  async list(): Promise<Shelved[]> {
    return [...((await (await this.bucket())?.list()) ?? []), ...(await this.folder.list())].sort(byAge);
  }

  /** To the folder. */
  async save(series: Series, chunks: AsyncIterable<Uint8Array>, clock: Clock): Promise<Saved> {
    await this.folder.removeLeftovers(clock.nowMs());
    const name = planName(series, await this.folder.list(), clock.nowMs());
    const path = join(this.folder.path, name);
    return { name, path, sizeBytes: await writeSnapshotFile(path, chunks) };
  }

  /** Resolves to where it is now, or to undefined without a bucket. */
  async upload({ name, path }: Saved): Promise<string | undefined> {
    const bucket = await this.bucket();
    await bucket?.upload(name, path);
    return bucket?.locationOf(name);
  }

  /** Resolves to the names that were removed. */
  async prune(series: Series): Promise<string[]> {
    const local = await prune(this.folder, series);
    const bucket = await this.bucket();
    return [...new Set([...local, ...(bucket === undefined ? [] : await prune(bucket, series))])];
  }

  async remove(name: string): Promise<void> {
    const holders = [];
    for (const shelf of [this.folder, await this.bucket()]) {
      if (shelf !== undefined && (await shelf.list()).some((it) => it.name === name)) holders.push(shelf);
    }
    if (holders.length === 0) throw notFound(name);
    for (const shelf of holders) await shelf.remove(name);
  }

  /** Opens a path, a name in the folder or else in the bucket, or a location as `list` gives it. */
  async open(given: string): Promise<SnapshotFile> {
    if (given.startsWith("file://") && URL.canParse(given)) return await SnapshotFile.open(fileURLToPath(given));
    const isRemote = given.startsWith("s3://");
    if (!isRemote && (given.includes("/") || existsSync(given))) return await SnapshotFile.open(given);
    const path = join(this.folder.path, given);
    if (!isRemote && existsSync(path)) return await SnapshotFile.open(path);

    const bucket = await this.bucket();
    const found = (await bucket?.list())?.find(({ name, location }) => name === given || location === given);
    if (bucket === undefined || found === undefined) throw notFound(given);
    // The copy has no name once it is open, so nothing is left of it afterwards.
    await using scratch = await mkdtempDisposable(join(tmpdir(), "proa-snapshot-"));
    await bucket.download(found.name, join(scratch.path, "copy"));
    return await SnapshotFile.open(join(scratch.path, "copy"), found.location);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#bucket?.[Symbol.asyncDispose]();
  }
}

function notFound(name: string): OperatorError {
  return new OperatorError(`there is no snapshot ${JSON.stringify(name)}`, {
    fix: 'give one that "proa etcd-snapshot list" shows; those in S3 need the --etcd-s3 flags',
  });
}
