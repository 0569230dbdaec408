import { encodeField, encodeProtobuf, envelopeAround } from "../../../api/codec/protobuf.ts";
import { structForKind, structOf } from "../../../api/schema.ts";
import { loopTurn } from "../../../lifecycle/loop-turn.ts";
import type { Format } from "./negotiate.ts";

export type Chunk = string | Uint8Array;

/** A list or a table, whose elements are encoded one at a time so that it is never whole in memory. */
export interface Listing {
  head: { kind: string; apiVersion: string; metadata: object; columnDefinitions?: object[] };
  field: "items" | "rows";
  /** Each call starts again from the first. */
  elements(): Iterable<object>;
  /** Quicker ways to the elements' JSON and protobuf, where there are any. */
  texts?(): Iterable<string>;
  encoded?(from: number): Iterable<Uint8Array>;
}

// Protobuf states a list's length first. Encodings up to this size are kept from measuring it, and the rest made again.
const MAX_KEPT_BYTES = 4 * 1024 * 1024;
const ELEMENTS_PER_TURN = 100;

export async function encodeObject(object: object, { syntax, pretty }: Format): Promise<Chunk> {
  if (syntax === "protobuf") return encodeProtobuf(object);
  if (syntax === "yaml") return (await import("../../../api/codec/yaml.ts")).writeYaml(object);
  return pretty ? JSON.stringify(object, null, 2) : `${JSON.stringify(object)}\n`;
}

export async function encodeListing(listing: Listing, { syntax, pretty = false }: Format): Promise<Iterable<Chunk>> {
  if (syntax === "protobuf") return protobufChunks(listing);
  if (syntax === "json") return jsonChunks(listing, pretty);
  return yamlChunks(listing, (await import("../../../api/codec/yaml.ts")).writeYaml);
}

function* jsonChunks({ head, field, elements, texts }: Listing, pretty: boolean): Generator<string> {
  const opening = JSON.stringify({ ...head, [field]: [] }, null, pretty ? 2 : 0);
  if (head.kind === "PartialObjectMetadataList" && Iterator.from(elements()).next().done) {
    yield `${opening.replace(/\[\](?=\s*}$)/, "null")}\n`;
    return;
  }
  yield opening.slice(0, opening.lastIndexOf("]"));
  let separator = "";
  const write = (element: object): string =>
    pretty ? `\n${JSON.stringify(element, null, 2)}`.replaceAll("\n", "\n    ") : JSON.stringify(element);
  for (const text of (pretty ? undefined : texts?.()) ?? Iterator.from(elements()).map(write)) {
    yield separator + text;
    separator = ",";
  }
  yield pretty ? `${separator && "\n  "}]\n}` : "]}\n";
}

function* yamlChunks({ head, field, elements }: Listing, writeYaml: (value: unknown) => string): Generator<string> {
  yield writeYaml(head);
  let heading = `${field}:\n`;
  for (const element of elements()) {
    yield heading + writeYaml([element]);
    heading = "";
  }
  if (heading !== "") yield `${field}: []\n`;
}

async function protobufChunks({ head, elements, encoded }: Listing): Promise<Iterable<Uint8Array>> {
  const listStruct = structForKind(head.apiVersion, head.kind);
  const itemStruct = listStruct?.properties.get("items")?.struct;
  if (listStruct === undefined || itemStruct === undefined) throw new Error(`${head.kind} has no schema`);
  const metadataNumber = listStruct.properties.get("metadata")?.facts.number ?? 1;
  const items =
    encoded ??
    ((from: number) =>
      Iterator.from(elements())
        .drop(from)
        .map((element) => encodeField(2, itemStruct, element)));
  const kept: Uint8Array[] = [encodeField(metadataNumber, structOf("meta.v1.ListMeta"), head.metadata)];
  let totalBytes = kept[0]?.length ?? 0;
  let count = 0;
  for (const item of items(0)) {
    totalBytes += item.length;
    if (totalBytes <= MAX_KEPT_BYTES) kept.push(item);
    if (++count % ELEMENTS_PER_TURN === 0) await loopTurn();
  }
  const envelope = envelopeAround(head, totalBytes);
  return (function* () {
    yield envelope.head;
    yield* kept;
    if (totalBytes > MAX_KEPT_BYTES) yield* items(kept.length - 1);
    yield envelope.tail;
  })();
}
