import { createHash, randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { deflateRaw } from "node:zlib";
import { KUBERNETES_VERSION } from "../../api/version.ts";
import type { Clock } from "../../clock/clock.ts";
import type { Store } from "../store.ts";
import { type ClusterKeys, passwordOf, readClusterKeys } from "./cluster-keys.ts";
import { addTo, type Contents, contentsOf } from "./contents.ts";
import {
  BLOCK_BYTES,
  cipherOfFrame,
  encodeFrame,
  encodePage,
  FORMAT_VERSION,
  FRAME,
  type Frame,
  type Header,
  MAGIC,
} from "./format.ts";
import { encrypt, KEY_BYTES, sealWithPassword } from "./seal.ts";

export interface ExportOptions {
  store: Store;
  /** `server/` in the data directory. Without a token there, as for a store on its own, nothing is encrypted. */
  directory: string;
  clock: Clock;
  compress?: boolean;
}

/** A whole snapshot file of the store's current revision, made as it is read. */
export async function* exportSnapshot(options: ExportOptions, signal: AbortSignal): AsyncGenerator<Buffer> {
  const contents = await contentsOf(options.store);
  const keys = await readClusterKeys(options.directory);
  yield* encodeSnapshot({ ...options, contents, keys, password: passwordOf(keys) }, signal);
}

export interface Snapshot {
  contents: Contents;
  keys: ClusterKeys;
  /** Without one, the keys are left out and the contents are in the clear. */
  password: string | undefined;
  clock: Clock;
  compress?: boolean;
}

// Well below what gRPC clients take in one message.
const CHUNK_BYTES = 256 * 1024;

export async function* encodeSnapshot(snapshot: Snapshot, signal: AbortSignal): AsyncGenerator<Buffer> {
  const checksum = createHash("sha256").update(MAGIC);
  let length = MAGIC.length;
  yield MAGIC;
  for await (const frame of framesOf(snapshot)) {
    signal.throwIfAborted();
    const bytes = encodeFrame(frame);
    checksum.update(bytes);
    length += bytes.length;
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
  }
  const padding = Buffer.alloc((BLOCK_BYTES - (length % BLOCK_BYTES)) % BLOCK_BYTES);
  yield Buffer.concat([padding, checksum.update(padding).digest()]);
}

async function* framesOf({ contents, keys, password, clock, compress = true }: Snapshot): AsyncGenerator<Frame> {
  const header = toJson({
    format: FORMAT_VERSION,
    version: KUBERNETES_VERSION.gitVersion,
    created: new Date(clock.nowMs()).toISOString(),
    revision: contents.revision,
    encrypted: password !== undefined,
  } satisfies Header);
  yield { type: FRAME.header, payload: header };

  const dataKey = randomBytes(KEY_BYTES);
  let place = 0;
  const protect = (plain: Buffer, context: Buffer): Buffer =>
    password === undefined ? plain : encrypt(plain, cipherOfFrame(dataKey, place++, context));
  if (password !== undefined) {
    const secrets = Buffer.concat([dataKey, toJson(keys)]);
    yield { type: FRAME.keys, payload: await sealWithPassword(secrets, { password, context: header }) };
  }

  const totals = { keys: 0, leases: 0, bytes: 0 };
  const type = compress ? FRAME.deflated : FRAME.plain;
  for await (const page of contents.pages()) {
    addTo(totals, page);
    const records = encodePage(page);
    const plain = compress ? await promisify(deflateRaw)(records, { level: 1 }) : records;
    yield { type, payload: protect(plain, Buffer.from(type)) };
  }
  // The totals can be read without the token. The tag after them shows that no frame is missing.
  const summary = toJson(totals);
  yield { type: FRAME.end, payload: Buffer.concat([summary, protect(Buffer.alloc(0), summary)]) };
}

function toJson(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value));
}
