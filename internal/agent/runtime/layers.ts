import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { writeFileDurably } from "../../files/durable.ts";
import { isGrpcError } from "../../grpc/error.ts";
import type { Info as Snapshot } from "../../grpc/generated/containerd-snapshots.ts";
import { Turns } from "../../lifecycle/turns.ts";
import type { Logger } from "../../log/logger.ts";
import { withProgress } from "../../log/progress.ts";
import { run } from "../../process/run.ts";
import { unlessMissing } from "../host/directories.ts";
import type { ImageRecords } from "./image-records.ts";
import { CONTAINERD_STATE, containerdRoot } from "./paths.ts";
import { releaseLayers } from "./release-layers.ts";
import { removeTornBlobs } from "./torn-blobs.ts";
import { measureTree } from "./tree-size.ts";

export interface LayersOptions {
  dataDirectory: string;
  snapshotter: string;
  log: Logger;
}

/** Absent until a layer is on disk. Then `FOLDER SIZE`, until a later boot has found it so. Then `SOUND`. */
const LABEL = "proa.io/layer";
const SOUND = "sound";
const CHECKED_THIS_BOOT = `${CONTAINERD_STATE}/layers-checked`;
// Labelling walks a layer and writes to containerd's database, which would slow the pods that are starting.
const LABEL_DELAY_MS = 5000;

/**
 * containerd records a layer as unpacked without waiting for its files, so a power cut can leave it hollow for good.
 * This syncs each new layer, and after a boot drops those in doubt. Nothing is lost by that: containerd keeps the
 * packed form, and unpacks it again for the next container.
 */
export class Layers implements AsyncDisposable {
  readonly #options: LayersOptions;
  readonly #records: ImageRecords;
  readonly #call: { signal: AbortSignal };
  readonly #root: string;
  readonly #syncing = new Turns();
  /** Synced, and not yet labelled. */
  readonly #pending = new Set<string>();
  #labelling = Promise.resolve();
  #cancelTimer: (() => void) | undefined;

  constructor(options: LayersOptions, records: ImageRecords) {
    this.#options = options;
    this.#records = records;
    this.#call = { signal: records.signal };
    this.#root = containerdRoot(options.dataDirectory);
  }

  /** Acts once in each boot, and must do so before any pod starts. Says whether it found damage. */
  async mend(): Promise<boolean> {
    if (existsSync(CHECKED_THIS_BOOT)) return false;
    const { cri, clock } = this.#records;
    const labelsInUse = join(this.#root, "layers-labelled");
    let isDamaged = false;
    if (!existsSync(labelsInUse)) {
      // What a release without labels has unpacked is no more in doubt than it was.
      for (const { name } of await this.#unlabelled()) await this.#label(name, SOUND);
      await writeFileDurably(labelsInUse, "", { mode: 0o600 });
    } else if (!(await cri.listPodSandbox({}, this.#call)).items.some(({ state }) => state === "SANDBOX_READY")) {
      const { log } = this.#options;
      const hadTornBlobs = await removeTornBlobs(this.#records, this.#root, log);
      isDamaged = (await withProgress({ clock, log }, "checking images", () => this.#dropDoubtful())) || hadTornBlobs;
    }
    await writeFile(CHECKED_THIS_BOOT, "");
    return isDamaged;
  }

  /** Resolves once every layer so far is on disk. It costs one call when there is no new one. */
  async sync(): Promise<void> {
    await this.#syncFresh();
    if (this.#pending.size > 0) this.labelSoon();
  }

  /** For when something may have been unpacked. Until then a power cut only has it unpacked again. */
  labelSoon(): void {
    if (this.#call.signal.aborted) return;
    this.#cancelTimer ??= this.#records.clock.after(LABEL_DELAY_MS, () => {
      this.#cancelTimer = undefined;
      this.#labelling = this.#labelling
        .then(() => this.#labelFresh())
        .catch((error: unknown) => {
          if (!this.#call.signal.aborted) this.#options.log.warn("cannot note that layers are on disk", { error });
        });
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.#cancelTimer?.();
    return this.#labelling;
  }

  #syncFresh(): Promise<void> {
    return this.#syncing.take(async () => {
      const fresh = (await this.#unlabelled()).filter(({ name }) => !this.#pending.has(name));
      if (fresh.length > 0) await run("sync", ["-f", this.#root], this.#call);
      for (const { name } of fresh) this.#pending.add(name);
    }, this.#call.signal);
  }

  async #labelFresh(): Promise<void> {
    await this.#syncFresh();
    for (const name of this.#pending) {
      await this.#noteSize(name).catch(unlessGone);
      this.#pending.delete(name);
    }
  }

  async #dropDoubtful(): Promise<boolean> {
    const all = await this.#list([]);
    const children = Map.groupBy(all, ({ parent }) => parent);
    const refused = new Set<string>();
    // What lies on top goes first. Containers' own files are of no use after a boot, and their records stay.
    const drop = async ({ name }: Snapshot): Promise<void> => {
      for (const child of children.get(name) ?? []) await drop(child);
      await this.#remove(name).catch((error: unknown) => {
        if (!isGrpcError(error, "FailedPrecondition")) throw error;
        refused.add(name);
      });
    };
    let isDamaged = false;
    for (const layer of all.filter(({ kind, labels }) => kind === "COMMITTED" && labels[LABEL] !== SOUND)) {
      const noted = layer.labels[LABEL];
      // Some disks say that they have synced before they have.
      if (noted !== undefined && noted === (await this.#measure(noted.split(" ")[0] ?? ""))) {
        await this.#label(layer.name, SOUND);
        continue;
      }
      isDamaged ||= noted !== undefined;
      const why = noted === undefined ? "the host may have gone down before it was synced" : "its files are damaged";
      this.#options.log.warn("a layer of an image will be unpacked again", { layer: layer.name, why });
      await drop(layer);
    }
    if (refused.size > 0) await this.#release(refused);
    return isDamaged;
  }

  async #release(names: ReadonlySet<string>): Promise<void> {
    await releaseLayers(this.#records, this.#options.snapshotter, names);
    for (const { name } of (await this.#list([])).filter((it) => names.has(it.name))) {
      this.#options.log.error("a doubtful layer stays, since a lease or a label holds it", { layer: name });
    }
  }

  async #noteSize(name: string): Promise<void> {
    const folder = this.#options.snapshotter === "overlayfs" ? await this.#folderOf(name) : undefined;
    await this.#label(name, (folder && (await this.#measure(folder))) ?? SOUND);
  }

  // containerd tells where a layer is only in how to mount it, topmost first.
  async #folderOf(name: string): Promise<string | undefined> {
    const view = { snapshotter: this.#options.snapshotter, key: `proa-${crypto.randomUUID()}`, parent: name };
    const { mounts } = await this.#records.containerd.snapshots.view(view, this.#call);
    await this.#remove(view.key);
    const paths = mounts.flatMap(({ source, options }) => [source, ...options]).join(":");
    return /\/snapshots\/(\d+)\/fs(?::|$)/.exec(paths)?.[1];
  }

  async #measure(folder: string): Promise<string | undefined> {
    const path = join(this.#root, "io.containerd.snapshotter.v1.overlayfs/snapshots", folder, "fs");
    const size = await unlessMissing(measureTree(path, this.#call.signal));
    return size && `${folder} ${size.entries}/${size.bytes}`;
  }

  #unlabelled(): Promise<Snapshot[]> {
    // `==""` would not match an absent label.
    return this.#list([`kind==committed,labels."${LABEL}"~="^$"`]);
  }

  async #list(filters: string[]): Promise<Snapshot[]> {
    const request = { snapshotter: this.#options.snapshotter, filters };
    const pages = await Array.fromAsync(this.#records.containerd.snapshots.list(request, this.#call));
    return pages.flatMap(({ info }) => info);
  }

  async #label(name: string, value: string): Promise<void> {
    const change = { info: { name, labels: { [LABEL]: value } }, updateMask: { paths: [`labels.${LABEL}`] } };
    const { snapshotter } = this.#options;
    await this.#records.containerd.snapshots.update({ snapshotter, ...change }, this.#call).catch(unlessGone);
  }

  async #remove(key: string): Promise<void> {
    const { snapshotter } = this.#options;
    await this.#records.containerd.snapshots.remove({ snapshotter, key }, this.#call).catch(unlessGone);
  }
}

function unlessGone(error: unknown): void {
  if (!isGrpcError(error, "NotFound")) throw error;
}
