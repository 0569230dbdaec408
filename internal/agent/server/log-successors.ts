import { type FileHandle, open, stat } from "node:fs/promises";

// Each keeps its room on the disk after a rotation has deleted it.
const MAX_HELD_FILES = 32;

/**
 * The files that have had a log's name since the one being read. They are held open, so that a reader who is several
 * rotations behind misses nothing. One who falls further behind than the bound loses the oldest.
 */
export class LogSuccessors implements AsyncDisposable {
  readonly #path: string;
  readonly #files: FileHandle[] = [];
  #newestInode: number;
  #looking: Promise<void> = Promise.resolve();

  constructor(path: string, inode: number) {
    this.#path = path;
    this.#newestInode = inode;
  }

  /** Call it whenever the name may have passed to a new file. It never rejects: the next look tries again. */
  look(): Promise<void> {
    this.#looking = this.#looking.then(() => this.#holdNewest()).catch(() => {});
    return this.#looking;
  }

  /** The runtime makes the new file before it lets go of the old one, so an empty one proves nothing. */
  async hasTakenOver(): Promise<boolean> {
    await this.look();
    const [next, afterIt] = this.#files;
    return next !== undefined && (afterIt !== undefined || (await next.stat()).size > 0);
  }

  /** The caller closes it. */
  take(): FileHandle {
    const next = this.#files.shift();
    if (next === undefined) throw new Error("the log has not been rotated");
    return next;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#looking;
    await Promise.all(this.#files.splice(0).map((file) => file.close()));
  }

  async #holdNewest(): Promise<void> {
    if ((await stat(this.#path)).ino === this.#newestInode) return;
    const file = await open(this.#path);
    this.#files.push(file);
    this.#newestInode = (await file.stat()).ino;
    if (this.#files.length > MAX_HELD_FILES) await this.#files.shift()?.close();
  }
}
