import { type Key, keyToBytes } from "../keys.ts";
import type { KeyValue, Lease } from "../store.ts";
import type { Page } from "./contents.ts";
import type { Cipher } from "./seal.ts";

// Users' backups are in this format, which docs/backup.md describes. Whatever an older release would misread needs a
// new FORMAT_VERSION.
export const MAGIC = Buffer.from("proa-snapshot\n");
export const FORMAT_VERSION = 1;

/** After the magic come frames: one of these letters, a 32-bit length, and so many bytes. */
export const FRAME = { header: "H", keys: "K", plain: "P", deflated: "Z", end: "E" } as const;
export const FRAME_HEAD_BYTES = 5;
export const MAX_FRAME_BYTES = 256 * 1024 * 1024;

/** etcd's clients take a stream for whole only if it is a multiple of this, and then a SHA-256. */
export const BLOCK_BYTES = 512;
export const CHECKSUM_BYTES = 32;

export interface Header {
  format: number;
  /** The release of proa that wrote it. */
  version: string;
  /** As in RFC 3339. */
  created: string;
  revision: number;
  encrypted: boolean;
}

export interface Frame {
  type: string;
  payload: Buffer;
}

export function encodeFrame({ type, payload }: Frame): Buffer {
  const head = Buffer.alloc(FRAME_HEAD_BYTES, type);
  head.writeUInt32BE(payload.length, 1);
  return Buffer.concat([head, payload]);
}

/** The nonce is the frame's place, so none can be moved or left out. Each snapshot has a key of its own. */
export function cipherOfFrame(key: Uint8Array, place: number, context: Uint8Array): Cipher {
  const nonce = Buffer.alloc(12);
  nonce.writeUIntBE(place, 6, 6);
  return { key, nonce, context };
}

const [LEASE, ENTRY] = [1, 2];
const LEASE_BYTES = 17;
const ENTRY_HEAD_BYTES = 41;

export function encodePage({ leases, entries }: Page): Buffer {
  return Buffer.concat([...leases.map(encodeLease), ...entries.flatMap(encodeEntry)]);
}

/** Throws a `RangeError` for bytes that are no page. */
export function decodePage(bytes: Buffer): Page {
  const page: Page = { leases: [], entries: [] };
  for (let at = 0; at < bytes.length; ) {
    const start = at;
    const number = (offset: number): number => Number(bytes.readBigInt64BE(start + offset));
    if (bytes[at] === LEASE) {
      page.leases.push({ id: bytes.readBigInt64BE(at + 1), ttlSeconds: number(9) });
      at += LEASE_BYTES;
      continue;
    }
    const valueAt = at + ENTRY_HEAD_BYTES + bytes.readUInt32BE(at + 33);
    at = valueAt + bytes.readUInt32BE(at + 37);
    if (bytes[start] !== ENTRY || at > bytes.length) throw new RangeError("a record is unknown or cut short");
    const key: Key = bytes.toString("latin1", start + ENTRY_HEAD_BYTES, valueAt);
    const lease = bytes.readBigInt64BE(start + 25);
    const value = bytes.subarray(valueAt, at);
    page.entries.push({ key, value, createRevision: number(1), modRevision: number(9), version: number(17), lease });
  }
  return page;
}

function encodeLease({ id, ttlSeconds }: Lease): Buffer {
  const record = Buffer.alloc(LEASE_BYTES, LEASE);
  record.writeBigInt64BE(id, 1);
  record.writeBigInt64BE(BigInt(ttlSeconds), 9);
  return record;
}

function encodeEntry({ key, value, createRevision, modRevision, version, lease }: KeyValue): Uint8Array[] {
  const head = Buffer.alloc(ENTRY_HEAD_BYTES, ENTRY);
  for (const [index, number] of [createRevision, modRevision, version, lease].entries()) {
    head.writeBigInt64BE(BigInt(number), 1 + 8 * index);
  }
  head.writeUInt32BE(key.length, 33);
  head.writeUInt32BE(value.length, 37);
  return [head, keyToBytes(key), value];
}
