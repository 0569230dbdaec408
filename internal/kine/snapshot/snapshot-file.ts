import { createHash } from "node:crypto";
import { readSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { BLOCK_BYTES, CHECKSUM_BYTES } from "./format.ts";

const READ_BYTES = 1024 * 1024;

/** A file that holds a snapshot, proa's or etcd's, open for reading. */
export class SnapshotFile implements AsyncDisposable {
  /** What messages call it. */
  readonly name: string;
  readonly sizeBytes: number;
  readonly #handle: FileHandle;

  private constructor(name: string, handle: FileHandle, sizeBytes: number) {
    this.name = name;
    this.#handle = handle;
    this.sizeBytes = sizeBytes;
  }

  static async open(path: string, name = path): Promise<SnapshotFile> {
    let handle: FileHandle | undefined;
    try {
      handle = await open(path, "r");
      const facts = await handle.stat();
      if (!facts.isFile()) throw new Error("it is not a file");
      return new SnapshotFile(name, handle, facts.size);
    } catch (cause) {
      await handle?.close();
      throw new OperatorError(`cannot read ${name}: ${messageOf(cause)}`, {
        fix: 'name a file that you may read; "proa etcd-snapshot list" shows the snapshots',
        cause,
      });
    }
  }

  get endsInChecksum(): boolean {
    return this.sizeBytes % BLOCK_BYTES === CHECKSUM_BYTES;
  }

  read(position: number, length: number): Buffer {
    if (position + length > this.sizeBytes) throw this.damaged("it is cut short");
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(this.#handle.fd, bytes, 0, length, position) < length) throw this.damaged("it is cut short");
    return bytes;
  }

  startsWith(bytes: Uint8Array, position = 0): boolean {
    return position + bytes.length <= this.sizeBytes && this.read(position, bytes.length).equals(bytes);
  }

  /** Returns the SHA-256 that ends the file, in hex. */
  verifyChecksum(): string {
    if (!this.endsInChecksum) throw this.damaged("it is cut short, or has been added to");
    const [hash, end] = [createHash("sha256"), this.sizeBytes - CHECKSUM_BYTES];
    for (let at = 0; at < end; at += READ_BYTES) hash.update(this.read(at, Math.min(READ_BYTES, end - at)));
    const checksum = hash.digest();
    if (!this.startsWith(checksum, end)) throw this.damaged("its checksum is wrong");
    return checksum.toString("hex");
  }

  damaged(reason: string): OperatorError {
    return new OperatorError(`the snapshot ${this.name} is damaged: ${reason}`, {
      fix: 'copy it again, or take another that "proa etcd-snapshot status" finds sound',
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#handle.close();
  }
}
