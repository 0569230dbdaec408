import { randomBytes } from "node:crypto";
import { type FileHandle, open, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import { syncDirectory, writeFileDurably } from "../../files/durable.ts";
import { DamagedDatabaseError, NewerFormatError } from "../sqlite/refusals.ts";
import { decode, encode } from "./codec.ts";
import type { Ballot, Entry, LogWrite, MemberId, Point } from "./core/types.ts";

// docs/raft.md describes this format.
const MAGIC = "proaraft";
const VERSION = 1;
const FILE_HEAD = { version: 8, salt: 12, bytes: 16 };
const RECORD_HEAD = { length: 0, bodySum: 4, headSum: 8, bytes: 12 };

export interface Identity {
  id: MemberId;
  /** Present if this member came by joining: where it asked. */
  joinUrls?: string[] | undefined;
}

export interface StoredLog {
  identity: Identity;
  ballot: Ballot;
  base: Point;
  entries: Entry[];
}

/** The Raft log and ballot on disk. Each write is one record, and is synced before the next begins. */
export class LogFile implements AsyncDisposable {
  readonly #path: string;
  readonly #identity: Identity;
  #salt = 0;
  #sizeBytes = 0;
  #handle: FileHandle | undefined;

  constructor(path: string, identity: Identity) {
    this.#path = path;
    this.#identity = identity;
  }

  /** Reads a log, and drops the record that a crash tore. What it returns is on disk. */
  static async open(path: string): Promise<{ file: LogFile; stored: StoredLog }> {
    const { stored, salt, sizeBytes } = parseLog(path, await readFile(path));
    const file = new LogFile(path, stored.identity);
    file.#salt = salt;
    file.#sizeBytes = sizeBytes;
    await using handle = await file.#openAtEnd();
    await Promise.all([handle.sync(), syncDirectory(dirname(path))]);
    return { file, stored };
  }

  /** After a failure, the same write can be tried again. */
  async write(write: LogWrite): Promise<void> {
    try {
      await (write.base === undefined ? this.#append(write) : this.#replace(write));
    } catch (error) {
      await this[Symbol.asyncDispose]();
      throw error;
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    await handle?.close();
  }

  async #append(write: LogWrite): Promise<void> {
    const record = encodeRecord(write, this.#salt);
    this.#handle ??= await this.#openAtEnd();
    await this.#handle.appendFile(record);
    await this.#handle.datasync();
    this.#sizeBytes += record.length;
  }

  async #replace(write: LogWrite): Promise<void> {
    await this[Symbol.asyncDispose]();
    const head = randomBytes(FILE_HEAD.bytes);
    head.write(MAGIC);
    head.writeUInt32BE(VERSION, FILE_HEAD.version);
    this.#salt = head.readUInt32BE(FILE_HEAD.salt);
    const content = Buffer.concat([head, encodeRecord({ ...write, identity: this.#identity }, this.#salt)]);
    await writeFileDurably(this.#path, content, { mode: 0o600 });
    this.#sizeBytes = content.length;
  }

  async #openAtEnd(): Promise<FileHandle> {
    await using opening = new AsyncDisposableStack();
    const handle = opening.use(await open(this.#path, "a", 0o600));
    await handle.truncate(this.#sizeBytes);
    opening.move();
    return handle;
  }
}

/** The salt keeps a value that a user stored, or a block of an older log, from passing for a record. */
function encodeRecord(content: LogWrite & { identity?: Identity }, salt: number): Buffer {
  const record = encode(content, { leadBytes: RECORD_HEAD.bytes });
  const body = record.subarray(RECORD_HEAD.bytes);
  record.writeUInt32BE(body.length, RECORD_HEAD.length);
  record.writeUInt32BE(crc32(body, salt), RECORD_HEAD.bodySum);
  record.writeUInt32BE(crc32(record.subarray(0, RECORD_HEAD.headSum), salt), RECORD_HEAD.headSum);
  return record;
}

function recordAt(content: Buffer, offset: number, salt: number): Buffer | undefined {
  const start = offset + RECORD_HEAD.bytes;
  if (start >= content.length) return undefined;
  const length = content.readUInt32BE(offset + RECORD_HEAD.length);
  if (length === 0 || start + length > content.length) return undefined;
  const head = content.subarray(offset, offset + RECORD_HEAD.headSum);
  if (crc32(head, salt) !== content.readUInt32BE(offset + RECORD_HEAD.headSum)) return undefined;
  const body = content.subarray(start, start + length);
  return crc32(body, salt) === content.readUInt32BE(offset + RECORD_HEAD.bodySum) ? body : undefined;
}

function parseLog(path: string, content: Buffer): { stored: StoredLog; salt: number; sizeBytes: number } {
  if (content.length < FILE_HEAD.bytes || content.toString("latin1", 0, MAGIC.length) !== MAGIC) {
    throw new DamagedDatabaseError(path, "it does not begin as a Raft log does");
  }
  const version = content.readUInt32BE(FILE_HEAD.version);
  if (version > VERSION) throw new NewerFormatError(path, version, VERSION);
  const salt = content.readUInt32BE(FILE_HEAD.salt);
  let offset = FILE_HEAD.bytes;
  let stored: StoredLog | undefined;
  for (let body = recordAt(content, offset, salt); body !== undefined; body = recordAt(content, offset, salt)) {
    offset += RECORD_HEAD.bytes + body.length;
    if (stored === undefined) {
      stored = decode<StoredLog>(body);
      continue;
    }
    const { ballot, entries } = decode<LogWrite>(body);
    stored.ballot = ballot;
    for (const entry of entries) {
      stored.entries.length = entry.index - stored.base.index - 1;
      stored.entries.push(entry);
    }
  }
  // The first record came whole, by a rename, and only the last can have been torn.
  let isDamaged = stored === undefined;
  for (let later = offset; later < content.length && !isDamaged; later++) {
    isDamaged = recordAt(content, later, salt) !== undefined;
  }
  if (stored === undefined || isDamaged) throw new DamagedDatabaseError(path, `its record at byte ${offset} is broken`);
  return { stored, salt, sizeBytes: offset };
}
