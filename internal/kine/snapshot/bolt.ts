import type { SnapshotFile } from "./snapshot-file.ts";

const MAGIC = Buffer.from("edda0ced", "hex");
const VERSION = 2;
const PAGE_HEAD_BYTES = 16;
const ELEMENT_BYTES = 16;
const BUCKET_HEAD_BYTES = 16;
const META_BYTES = 64;
const [BRANCH, LEAF] = [1, 2];
// Far more than any file has, and few enough to catch a page that leads to itself.
const MAX_DEPTH = 32;

interface Meta {
  pageBytes: number;
  rootPage: number;
  pages: number;
  transaction: bigint;
}

export function isBoltFile(file: SnapshotFile): boolean {
  return file.startsWith(MAGIC, PAGE_HEAD_BYTES);
}

/** Reads bbolt, the B+tree file in which etcd keeps its data. It holds one path of pages at a time. */
export class BoltReader {
  readonly #file: SnapshotFile;
  readonly #meta: Meta;

  constructor(file: SnapshotFile) {
    this.#file = file;
    // Commits write the first two pages in turn, and the later one that is whole holds.
    const first = readMeta(file, 0);
    const second = readMeta(file, file.read(PAGE_HEAD_BYTES + 8, 4).readUInt32LE());
    const meta = first === undefined || (second && second.transaction > first.transaction) ? second : first;
    if (meta === undefined) throw file.damaged("its first pages are wrong");
    if (meta.pages * meta.pageBytes > file.sizeBytes) throw file.damaged("it is cut short");
    this.#meta = meta;
  }

  /** The pairs of a bucket at the top, in key order. Undefined if there is no such bucket. */
  bucket(name: string): Iterable<[key: Buffer, value: Buffer]> | undefined {
    const [, bucket] = this.#pairs(this.#page(this.#meta.rootPage), 0).find(([key]) => key.toString() === name) ?? [];
    if (bucket === undefined) return undefined;
    const root = Number(this.#slice(bucket, 0, BUCKET_HEAD_BYTES).readBigUInt64LE());
    // A small bucket has its only page inside its value.
    return this.#pairs(root === 0 ? bucket.subarray(BUCKET_HEAD_BYTES) : this.#page(root), 0);
  }

  *#pairs(page: Buffer, depth: number): Generator<[Buffer, Buffer]> {
    const head = this.#slice(page, 0, PAGE_HEAD_BYTES);
    const [kind, count] = [head.readUInt16LE(8), head.readUInt16LE(10)];
    if ((kind !== BRANCH && kind !== LEAF) || depth > MAX_DEPTH) throw this.#file.damaged("its tree is broken");
    for (let index = 0; index < count; index++) {
      const at = PAGE_HEAD_BYTES + index * ELEMENT_BYTES;
      const element = this.#slice(page, at, ELEMENT_BYTES);
      if (kind === BRANCH) {
        yield* this.#pairs(this.#page(Number(element.readBigUInt64LE(8))), depth + 1);
        continue;
      }
      const [keyAt, keyBytes] = [at + element.readUInt32LE(4), element.readUInt32LE(8)];
      yield [this.#slice(page, keyAt, keyBytes), this.#slice(page, keyAt + keyBytes, element.readUInt32LE(12))];
    }
  }

  #page(id: number): Buffer {
    const { pageBytes } = this.#meta;
    const first = this.#file.read(id * pageBytes, pageBytes);
    if (Number(first.readBigUInt64LE()) !== id) throw this.#file.damaged("a page is not where it belongs");
    const overflow = first.readUInt32LE(12);
    return overflow === 0 ? first : this.#file.read(id * pageBytes, (1 + overflow) * pageBytes);
  }

  #slice(bytes: Buffer, start: number, length: number): Buffer {
    if (start + length > bytes.length) throw this.#file.damaged("an element reaches past its page");
    return bytes.subarray(start, start + length);
  }
}

function readMeta(file: SnapshotFile, position: number): Meta | undefined {
  const meta = file.read(position + PAGE_HEAD_BYTES, META_BYTES);
  if (meta.readUInt32LE(4) !== VERSION || meta.readBigUInt64LE(56) !== fnv1a(meta.subarray(0, 56))) return undefined;
  return {
    pageBytes: meta.readUInt32LE(8),
    rootPage: Number(meta.readBigUInt64LE(16)),
    pages: Number(meta.readBigUInt64LE(40)),
    transaction: meta.readBigUInt64LE(48),
  };
}

function fnv1a(bytes: Buffer): bigint {
  let hash = 0xcbf29ce484222325n;
  for (const byte of bytes) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash;
}
