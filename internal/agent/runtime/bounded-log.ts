import { appendFile, rename, stat } from "node:fs/promises";

const MAX_WAITING_BYTES = 1024 * 1024;

/**
 * A log file that moves to `PATH.1` when it is full. When the disk is full or slow, lines are dropped: the program that
 * writes them must never be held up.
 */
export class BoundedLog implements AsyncDisposable {
  readonly #path: string;
  readonly #maxBytes: number;
  #waiting: Buffer[] = [];
  #waitingBytes = 0;
  #writing: Promise<void> | undefined;

  constructor(path: string, maxBytes: number) {
    this.#path = path;
    this.#maxBytes = maxBytes;
  }

  write(chunk: Buffer): void {
    if (this.#waitingBytes > MAX_WAITING_BYTES) return;
    this.#waiting.push(chunk);
    this.#waitingBytes += chunk.length;
    this.#writing ??= this.#drain();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#writing;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const bytes = Buffer.concat(this.#waiting.splice(0));
      this.#waitingBytes = 0;
      await this.#append(bytes).catch(() => {});
    }
    this.#writing = undefined;
  }

  async #append(bytes: Buffer): Promise<void> {
    await appendFile(this.#path, bytes, { mode: 0o600 });
    if ((await stat(this.#path)).size >= this.#maxBytes) await rename(this.#path, `${this.#path}.1`);
  }
}
