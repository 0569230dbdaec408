import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { decodeText } from "../../../files/text.ts";
import type { Logger } from "../../../log/logger.ts";
import { listNames, unlessMissing } from "../../host/directories.ts";

const MAX_FILE_BYTES = 1024 * 1024;
// What editors and package managers leave beside a file would otherwise run as a rival of it.
const LEFTOVER = /^[.#]|~$|\.(?:bak|old|orig|swp|tmp|dpkg-\w+|rpm\w+)$/;

/** The pods in a folder or a file. A file that has become unreadable keeps the pods that it last held. */
export class PodFiles {
  readonly #path: string;
  readonly #nodeName: string;
  readonly #log: Logger;
  #files = new Map<string, { pods: Pod[]; problem?: string }>();

  constructor(path: string, nodeName: string, log: Logger) {
    this.#path = path;
    this.#nodeName = nodeName;
    this.#log = log;
  }

  get hasBrokenFile(): boolean {
    return this.#files.values().some(({ problem }) => problem !== undefined);
  }

  /** In the order of the files' names. */
  async read(): Promise<Pod[]> {
    const isFile = (await unlessMissing(stat(this.#path)))?.isFile();
    const names = isFile ? [""] : (await listNames(this.#path)).filter((name) => !LEFTOVER.test(name)).sort();
    const before = this.#files;
    const files: typeof before = new Map();
    for (const file of names.map((name) => join(this.#path, name))) {
      const known = before.get(file);
      try {
        files.set(file, { pods: (await this.#readFile(file)) ?? known?.pods ?? [] });
      } catch (error) {
        const problem = messageOf(error);
        if (problem !== known?.problem) this.#log.error("cannot run a static pod: correct its file", { file, problem });
        files.set(file, { pods: known?.pods ?? [], problem });
      }
    }
    this.#files = files;
    return [...files.values()].flatMap(({ pods }) => pods);
  }

  /** Undefined for a file of no length, which is one that is being written. */
  async #readFile(file: string): Promise<Pod[] | undefined> {
    const found = await unlessMissing(stat(file));
    if (!found?.isFile()) return [];
    if (found.size > MAX_FILE_BYTES) throw new Error("it is larger than 1 MiB");
    const bytes = await readFile(file);
    if (bytes.length === 0) return undefined;
    return (await import("./manifest.ts")).parseStaticPods(decodeText(bytes), this.#nodeName);
  }
}
