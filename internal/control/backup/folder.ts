import { statSync } from "node:fs";
import { open, readdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { explainWriteError } from "../../errors/explain.ts";
import { hasCode, messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { makeDirectoryDurably, syncDirectory, temporaryPathIn } from "../../files/durable.ts";
import { byAge, createdMsOf, type Shelf, type Shelved } from "./shelf.ts";

// A command and the server may both be saving, so only a file that has long stopped growing is a crash's.
const LEFTOVER_AFTER_MS = 3_600_000;

export class Folder implements Shelf {
  readonly path: string;
  readonly retention: number;

  constructor(path: string, retention: number) {
    this.path = path;
    this.retention = retention;
  }

  async list(): Promise<Shelved[]> {
    const names = (await this.#names()).filter((name) => !name.startsWith("."));
    return names.flatMap((name) => this.#describe(name) ?? []).sort(byAge);
  }

  async remove(name: string): Promise<void> {
    const path = join(this.path, name);
    await rm(path, { force: true }).catch((cause: unknown) => {
      throw explainWriteError(cause, path, "--etcd-snapshot-dir");
    });
  }

  async removeLeftovers(nowMs: number): Promise<void> {
    for (const name of (await this.#names()).filter((it) => /^\.proa-.*\.tmp$/.test(it))) {
      if ((this.#describe(name)?.createdMs ?? nowMs) < nowMs - LEFTOVER_AFTER_MS) await this.remove(name);
    }
  }

  #describe(name: string): Shelved | undefined {
    const path = join(this.path, name);
    const facts = statSync(path, { throwIfNoEntry: false });
    if (!facts?.isFile()) return undefined;
    const createdMs = createdMsOf(name, facts.mtimeMs);
    return { name, location: pathToFileURL(path).href, sizeBytes: facts.size, createdMs };
  }

  async #names(): Promise<string[]> {
    try {
      return await readdir(this.path);
    } catch (cause) {
      if (hasCode(cause, "ENOENT")) return [];
      throw new OperatorError(`cannot read the snapshots in ${this.path}: ${messageOf(cause)}`, {
        fix: "run proa as the user who owns that folder, or name another with --etcd-snapshot-dir",
        cause,
      });
    }
  }
}

/** The file appears whole or not at all. Returns its size. A failure of the chunks passes through. */
export async function writeSnapshotFile(path: string, chunks: AsyncIterable<Uint8Array>): Promise<number> {
  const explain = (cause: unknown): never => {
    throw explainWriteError(cause, `the snapshot ${path}`, "--etcd-snapshot-dir");
  };
  await makeDirectoryDurably(dirname(path), { mode: 0o700 }).catch(explain);
  const temporary = temporaryPathIn(dirname(path));
  try {
    await using file = await open(temporary, "wx", 0o600).catch(explain);
    for await (const chunk of chunks) await file.writeFile(chunk).catch(explain);
    await file.sync().catch(explain);
    await rename(temporary, path).catch(explain);
    await syncDirectory(dirname(path)).catch(explain);
    return (await file.stat()).size;
  } finally {
    await rm(temporary, { force: true }).catch(() => {});
  }
}
