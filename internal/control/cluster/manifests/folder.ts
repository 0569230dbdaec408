import { type FSWatcher, watch } from "node:fs";
import { mkdir, readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { compareBytes } from "../../../api/json.ts";
import { hasCode } from "../../../errors/inspect.ts";

export interface Listing {
  /** The path of every file that is not hidden, in order. */
  files: string[];
  /** Whether a change could come with no event: behind a link, or past the kernel's limit on watches. */
  needsPolling: boolean;
}

export const MANIFEST_ENDING = /\.(?:ya?ml|json)$/i;

/** The manifests folder with all that is below it. It tells of changes to whatever it listed last. */
export class Folder implements Disposable {
  readonly #root: string;
  readonly #onChange: () => void;
  #watchers: FSWatcher[] = [];

  constructor(root: string, onChange: () => void) {
    this.#root = root;
    this.#onChange = onChange;
  }

  async create(): Promise<void> {
    await mkdir(this.#root, { recursive: true, mode: 0o700 });
  }

  async list(): Promise<Listing> {
    const listing: Listing = { files: [], needsPolling: false };
    const old = this.#watchers;
    this.#watchers = [];
    try {
      // The folder itself may be replaced.
      this.#watch(dirname(this.#root), listing, basename(this.#root));
      await this.#walk(this.#root, listing, []);
    } finally {
      for (const watcher of old) watcher.close();
    }
    listing.files.sort(compareBytes);
    return listing;
  }

  [Symbol.dispose](): void {
    for (const watcher of this.#watchers) watcher.close();
  }

  async #walk(directory: string, listing: Listing, ancestors: readonly string[]): Promise<void> {
    try {
      const real = await realpath(directory);
      if (ancestors.includes(real)) return;
      // Before reading, so that nothing falls between the two.
      this.#watch(directory, listing);
      for (const entry of await readdir(directory, { withFileTypes: true })) {
        if (entry.name.startsWith(".")) continue;
        const path = join(directory, entry.name);
        // A link that leads nowhere is listed, so that reading it fails where the operator sees it.
        const target = entry.isSymbolicLink() ? await stat(path).catch(() => undefined) : entry;
        listing.needsPolling ||= entry.isSymbolicLink();
        if (target?.isDirectory()) await this.#walk(path, listing, [...ancestors, real]);
        else listing.files.push(path);
      }
    } catch (error) {
      if (!hasCode(error, "ENOENT", "ENOTDIR")) throw error;
    }
  }

  #watch(directory: string, listing: Listing, onlyName?: string): void {
    const onEvent = (_event: string, name: string | null): void => {
      if (onlyName === undefined || name === onlyName) this.#onChange();
    };
    try {
      this.#watchers.push(watch(directory, onEvent).on("error", this.#onChange));
    } catch {
      listing.needsPolling = true;
    }
  }
}
