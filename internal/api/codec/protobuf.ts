import type { ObjectMeta } from "../generated/meta-v1.ts";
import type { JsonObject } from "../json.ts";
import { type Struct, structForKind, structOf } from "../schema.ts";
import { DecodeError } from "./decode-error.ts";
import { readStruct } from "./protobuf-decode.ts";
import { writeStruct } from "./protobuf-encode.ts";
import { malformed, Reader, Writer } from "./wire.ts";

/** Kubernetes's protobuf: `k8s\0`, then an envelope with the object's kind and its message. The store holds this too. */

const MAGIC = Buffer.from("k8s\0", "latin1");
// The envelope's last two fields, an encoding and a content type, are always empty.
const ENVELOPE_TAIL = Buffer.from([0x1a, 0x00, 0x22, 0x00]);
const RESOURCE_VERSION_NUMBER = 6;
const NO_BYTES = new Uint8Array();

export interface Typed {
  apiVersion?: string;
  kind?: string;
}

export interface Envelope extends Required<Typed> {
  message: Uint8Array;
}

/** The object's `apiVersion` and `kind` choose its schema. */
export function encodeProtobuf<T extends Typed>(object: T): Buffer {
  const { apiVersion = "", kind = "" } = object;
  return encodeInEnvelope(structFor(apiVersion, kind), object, { apiVersion, kind });
}

export function encodeInEnvelope(struct: Struct, object: object, typeMeta: Required<Typed>): Buffer {
  const writer = new Writer();
  writer.bytes(ENVELOPE_TAIL);
  writeStruct(writer, struct, object as JsonObject);
  writeEnvelopeHead(writer, typeMeta, writer.length - ENVELOPE_TAIL.length);
  return writer.finish();
}

export function decodeProtobuf<T = JsonObject>(bytes: Uint8Array): T {
  const { apiVersion, kind, message } = openEnvelope(bytes);
  return decodeMessage(structFor(apiVersion, kind), message, { kind, apiVersion });
}

export function decodeMessage<T = JsonObject>(struct: Struct, message: Uint8Array, typeMeta: Typed = {}): T {
  return readStruct(new Reader(message), struct, { ...typeMeta }) as T;
}

/** Reads an object's `metadata` alone, which is every kind's first field. */
export function decodeMetadata(bytes: Uint8Array): ObjectMeta {
  const reader = new Reader(openEnvelope(bytes).message);
  let metadata: ObjectMeta = {};
  reader.eachField((number) => {
    if (number === 1) metadata = readStruct(reader, structOf("meta.v1.ObjectMeta"));
  });
  return metadata;
}

export function openEnvelope(bytes: Uint8Array): Envelope {
  for (let at = 0; at < MAGIC.length; at++) {
    if (bytes[at] !== MAGIC[at]) throw malformed("it does not start with Kubernetes's prefix");
  }
  if (bytes.length === MAGIC.length) throw malformed("nothing follows its prefix");
  const reader = new Reader(bytes.subarray(MAGIC.length));
  const envelope: Envelope = { apiVersion: "", kind: "", message: NO_BYTES };
  reader.eachField((number) => {
    if (number === 2) envelope.message = reader.bytes();
    if (number !== 1) return;
    reader.eachField((part) => {
      if (part === 1) envelope.apiVersion = reader.text();
      if (part === 2) envelope.kind = reader.text();
    });
  });
  return envelope;
}

/** One field of a message, with its tag and length: a list is its metadata as field 1, and each item as field 2. */
export function encodeField(number: number, struct: Struct, object: object): Buffer {
  const writer = new Writer();
  writeStruct(writer, struct, object as JsonObject);
  writer.delimit(number, 0);
  return writer.finish();
}

/** A stored object as an item of a list. Its version, which the store holds apart, is put in; nothing is decoded. */
export function storedAsListItem(stored: Uint8Array, resourceVersion: string): Buffer {
  const { message } = openEnvelope(stored);
  const reader = new Reader(message);
  reader.tag();
  const metadataEnd = reader.varint() + reader.offset;
  const metadataStart = reader.offset;
  let [from, to] = [metadataStart, metadataStart];
  for (let number = 0; number < RESOURCE_VERSION_NUMBER && to < metadataEnd; to = reader.offset) {
    const tag = reader.tag();
    [from, number] = [to, tag >>> 3];
    reader.skip(tag & 7);
  }
  const writer = new Writer();
  writer.bytes(message.subarray(to));
  writer.textField(RESOURCE_VERSION_NUMBER, resourceVersion);
  writer.bytes(message.subarray(metadataStart, from));
  writer.delimit(1, message.length - metadataEnd);
  writer.delimit(2, 0);
  return writer.finish();
}

/** What goes before and after a message of this length, for one that is sent in pieces. */
export function envelopeAround(type: Required<Typed>, messageBytes: number): { head: Buffer; tail: Buffer } {
  const writer = new Writer();
  writeEnvelopeHead(writer, type, messageBytes);
  return { head: writer.finish(), tail: ENVELOPE_TAIL };
}

/** An event of a watch, without the length that frames it. */
export function encodeWatchEvent(type: string, encodedObject: Uint8Array): Buffer {
  const writer = new Writer();
  writer.bytes(encodedObject);
  writer.delimit(1, 0);
  writer.delimit(2, 0);
  writer.textField(1, type);
  return writer.finish();
}

function writeEnvelopeHead(writer: Writer, { apiVersion, kind }: Required<Typed>, messageBytes: number): void {
  writer.delimit(2, writer.length - messageBytes);
  const before = writer.length;
  writer.textField(2, kind);
  writer.textField(1, apiVersion);
  writer.delimit(1, before);
  writer.bytes(MAGIC);
}

function structFor(apiVersion: string, kind: string): Struct {
  const struct = structForKind(apiVersion, kind);
  if (struct === undefined) throw new DecodeError(`no kind "${kind}" is registered for version "${apiVersion}"`);
  return struct;
}
