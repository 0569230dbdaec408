import { chmod, lstat, mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import {
  directoryNameOf,
  isSnapshotName,
  type LocalDirectory,
  type MakeOrder,
  type RemoveOrder,
} from "../../api/local-path.ts";
import { StatusError } from "../../api/status.ts";
import type { Clock } from "../../clock/clock.ts";
import { makeDirectoryDurably, syncDirectory, writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { Turns } from "../../lifecycle/turns.ts";
import { run } from "../../process/run.ts";
import { unlessMissing } from "../host/directories.ts";
import { copyTree } from "./copy.ts";
import { removeTree } from "./remove.ts";

const COPIES_AT_ONCE = 2;

/**
 * The directories of this node's volumes and snapshots. Each has a record, which is on disk before the directory is
 * and goes after it. A directory is filled under a hidden name, so one that has its own name is whole.
 */
export class Directories {
  readonly #records: string;
  readonly #defaultRoot: string;
  readonly #clock: Clock;
  readonly #copies = new Turns(COPIES_AT_ONCE);
  /** The names that are being made or removed. */
  readonly #changing = new Set<string>();
  /** The sources of the copies under way. */
  readonly #reading = new Map<symbol, string>();

  constructor(dataDirectory: string, clock: Clock) {
    this.#records = join(dataDirectory, "agent/local-path");
    this.#defaultRoot = join(dataDirectory, "storage");
    this.#clock = clock;
  }

  async make(order: MakeOrder, signal: AbortSignal): Promise<LocalDirectory> {
    using _ = this.#lock(order.name, order.source);
    let record = await this.#read(order.name);
    if (record === undefined || !(await exists(record.path))) {
      const source = order.source === undefined ? undefined : await this.#find(order.source);
      const path = record?.path ?? (await this.#choosePath(order, source));
      record = { path, capacity: order.capacity, madeMs: this.#clock.nowMs() };
      // A volume is open to every user, as its pods may run as any. So its parent is open to none.
      await makeDirectoryDurably(dirname(path), { mode: 0o700 });
      await makeDirectoryDurably(this.#records, { mode: 0o700 });
      await writeFileDurably(this.#recordPath(order.name), JSON.stringify(record), { mode: 0o600 });
      await this.#fill(order, path, source, signal);
    }
    await syncDirectory(dirname(record.path));
    return await this.#find(order.name);
  }

  async remove({ name, path }: RemoveOrder): Promise<void> {
    using _ = this.#lock(name);
    const record = await this.#read(name);
    if (path !== undefined && path !== record?.path) {
      if (record === undefined && !(await exists(path))) return;
      throw refusal(`${path} is kept, since local-path did not make it`);
    }
    if (record === undefined) return;
    const root = dirname(record.path);
    // Dropping the record now would strand the data on a disk that is only away.
    if (!(await exists(root))) throw refusal(`${root} is missing: mount its disk, or make it again if that is gone`);
    await removeTree(unfinishedPathOf(name, record.path));
    await removeTree(record.path);
    await syncDirectory(root);
    await rm(this.#recordPath(name));
    await syncDirectory(this.#records);
  }

  describe(name: string): Promise<LocalDirectory> {
    return this.#find(name);
  }

  async #find(name: string): Promise<LocalDirectory> {
    const record = await this.#read(name);
    const found = record && (await unlessMissing(lstat(record.path)));
    if (record === undefined || found === undefined) throw refusal(`this node has no directory for ${name}`);
    if (!found.isDirectory()) throw refusal(`${record.path} is no longer the directory that local-path made`);
    return record;
  }

  async #choosePath(order: MakeOrder, source: LocalDirectory | undefined): Promise<string> {
    const usualRoot = source && isSnapshotName(order.name) ? dirname(source.path) : this.#defaultRoot;
    const path = join(order.root ?? usualRoot, directoryNameOf(order));
    if (await exists(path)) throw refusal(`${path} is in the way, and local-path did not make it: move it`);
    return path;
  }

  async #fill(order: MakeOrder, path: string, source: LocalDirectory | undefined, signal: AbortSignal): Promise<void> {
    const unfinished = unfinishedPathOf(order.name, path);
    await removeTree(unfinished);
    await mkdir(unfinished, { mode: 0o700 });
    // One level down, so that nobody can reach it once it has the source's owner and mode.
    const content = join(unfinished, "content");
    try {
      await mkdir(content);
      if (source === undefined) {
        await chmod(content, 0o777);
        await syncDirectory(content);
      } else {
        const options = { clock: this.#clock, allowChanges: order.allowChanges === true, signal };
        await this.#copies.take(() => copyTree(source.path, content, options), signal);
        await run("sync", ["-f", content], { signal });
      }
      await rename(content, path);
    } finally {
      await removeTree(unfinished);
    }
  }

  /** Refuses rather than waits: by the end of a wait, the server might no longer want a removal. */
  #lock(name: string, source = ""): Disposable {
    if (this.#changing.has(name) || this.#changing.has(source) || [...this.#reading.values()].includes(name)) {
      throw refusal("the directory is being copied, made or removed");
    }
    const reader = Symbol();
    this.#changing.add(name);
    this.#reading.set(reader, source);
    return {
      [Symbol.dispose]: () => {
        this.#changing.delete(name);
        this.#reading.delete(reader);
      },
    };
  }

  async #read(name: string): Promise<LocalDirectory | undefined> {
    const text = await readTextIfPresent(this.#recordPath(name));
    return text === undefined ? undefined : (JSON.parse(text) as LocalDirectory);
  }

  #recordPath(name: string): string {
    return join(this.#records, `${name}.json`);
  }
}

function unfinishedPathOf(name: string, path: string): string {
  return join(dirname(path), `.${name}.unfinished`);
}

async function exists(path: string): Promise<boolean> {
  return (await unlessMissing(lstat(path))) !== undefined;
}

function refusal(message: string): StatusError {
  return new StatusError(409, "Conflict", message);
}
