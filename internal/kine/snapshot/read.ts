import { promisify } from "node:util";
import { inflateRaw } from "node:zlib";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type ClusterKeys, toClusterKeys } from "./cluster-keys.ts";
import type { Contents, Page, Totals } from "./contents.ts";
import {
  cipherOfFrame,
  decodePage,
  FORMAT_VERSION,
  FRAME,
  FRAME_HEAD_BYTES,
  type Frame,
  type Header,
  MAGIC,
  MAX_FRAME_BYTES,
} from "./format.ts";
import { decrypt, KEY_BYTES, openWithPassword, TAG_BYTES } from "./seal.ts";
import type { SnapshotFile } from "./snapshot-file.ts";

/** What a snapshot shows without the token. */
export interface Description extends Header, Totals {
  checksum: string;
}

/** A sound snapshot for which no token was given, or another than its own. */
export class WrongTokenError extends OperatorError {}

export function isProaSnapshot(file: SnapshotFile): boolean {
  return file.startsWith(MAGIC);
}

/** Reads the whole file, and throws if it is damaged. */
export function describeSnapshot(file: SnapshotFile): Description {
  const checksum = file.verifyChecksum();
  const { header } = readHeader(file);
  let end: Buffer = Buffer.alloc(0);
  for (const { payload } of framesIn(file)) end = payload;
  const { keys, leases, bytes } = parseJson(file, summaryIn(end, header.encrypted)) as Totals;
  return { ...header, keys, leases, bytes, checksum };
}

export interface OpenedSnapshot {
  contents: Contents;
  /** None are in one that is not encrypted. */
  keys: ClusterKeys;
}

/** Verifies the checksum, and opens what the token's password protects. The file must stay open. */
export async function openSnapshot(file: SnapshotFile, password: string | undefined): Promise<OpenedSnapshot> {
  file.verifyChecksum();
  const { header, bytes: context } = readHeader(file);
  const { revision, encrypted, created } = header;
  if (!encrypted) return { contents: { revision, pages: () => pagesIn(file, undefined) }, keys: {} };

  const fix = `give --token the server's token as it was when the snapshot was saved, at ${created}`;
  if (password === undefined) throw new WrongTokenError(`the snapshot ${file.name} is encrypted`, { fix });
  const [, sealed] = framesIn(file);
  if (sealed?.type !== FRAME.keys) throw file.damaged("it has no keys");
  const secrets = await openWithPassword(sealed.payload, { password, context });
  if (secrets === undefined) throw new WrongTokenError(`the token does not open the snapshot ${file.name}`, { fix });
  return {
    contents: { revision, pages: () => pagesIn(file, secrets.subarray(0, KEY_BYTES)) },
    keys: toClusterKeys(parseJson(file, secrets.subarray(KEY_BYTES))),
  };
}

function readHeader(file: SnapshotFile): { header: Header; bytes: Buffer } {
  const [frame] = framesIn(file);
  if (frame?.type !== FRAME.header) throw file.damaged("it has no header");
  const { format, version, created, revision, encrypted } = parseJson(file, frame.payload) as Header;
  if (format > FORMAT_VERSION) {
    throw new OperatorError(
      `the snapshot ${file.name} is in format ${format}, and this proa reads only format ${FORMAT_VERSION}`,
      { fix: "use the newer proa that saved it" },
    );
  }
  if (format !== FORMAT_VERSION || !Number.isSafeInteger(revision)) throw file.damaged("its header is wrong");
  return { header: { format, version, created, revision, encrypted }, bytes: frame.payload };
}

async function* pagesIn(file: SnapshotFile, dataKey: Buffer | undefined): AsyncGenerator<Page> {
  let place = 0;
  const reveal = (sealed: Buffer, context: Buffer): Buffer => {
    const plain = dataKey === undefined ? sealed : decrypt(sealed, cipherOfFrame(dataKey, place++, context));
    if (plain === undefined) throw file.damaged("it has been changed since it was saved");
    return plain;
  };
  for (const { type, payload } of framesIn(file).drop(dataKey === undefined ? 1 : 2)) {
    if (type === FRAME.end) {
      const summary = summaryIn(payload, dataKey !== undefined);
      reveal(payload.subarray(summary.length), summary);
    } else if (type === FRAME.plain || type === FRAME.deflated) {
      yield await toPage(file, { type, payload: reveal(payload, Buffer.from(type)) });
    } else throw file.damaged("it has a frame of an unknown kind");
  }
}

async function toPage(file: SnapshotFile, { type, payload }: Frame): Promise<Page> {
  try {
    const limit = { maxOutputLength: MAX_FRAME_BYTES };
    return decodePage(type === FRAME.deflated ? await promisify(inflateRaw)(payload, limit) : payload);
  } catch (error) {
    throw file.damaged(messageOf(error));
  }
}

/** Up to and with the end frame. */
function* framesIn(file: SnapshotFile): Generator<Frame> {
  for (let at = MAGIC.length, type = ""; type !== FRAME.end; ) {
    const head = file.read(at, FRAME_HEAD_BYTES);
    const length = head.readUInt32BE(1);
    if (length > MAX_FRAME_BYTES) throw file.damaged("a frame is too long");
    type = head.toString("latin1", 0, 1);
    if (!/[A-Z]/.test(type)) throw file.damaged("it is cut short");
    yield { type, payload: file.read(at + FRAME_HEAD_BYTES, length) };
    at += FRAME_HEAD_BYTES + length;
  }
}

function summaryIn(end: Buffer, isEncrypted: boolean): Buffer {
  return isEncrypted ? end.subarray(0, -TAG_BYTES) : end;
}

function parseJson(file: SnapshotFile, bytes: Buffer): object {
  try {
    return Object(JSON.parse(bytes.toString()));
  } catch {
    throw file.damaged("a frame that should be JSON is not");
  }
}
