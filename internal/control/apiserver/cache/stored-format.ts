import { conform } from "../../../api/codec/conform.ts";
import {
  decodeMessage,
  decodeMetadata,
  decodeProtobuf,
  encodeInEnvelope,
  encodeProtobuf,
  openEnvelope,
} from "../../../api/codec/protobuf.ts";
import type { ObjectMeta } from "../../../api/generated/meta-v1.ts";
import { escapeAsGo } from "../../../api/go-json.ts";
import { type JsonObject, parseJson } from "../../../api/json.ts";
import { apiVersionOf, type KubeObject, type Resource } from "../../../api/object.ts";
import { structForResource, structOf } from "../../../api/schema.ts";

/** How the store holds a kind's objects. Equal objects give equal bytes. */
export interface StoredFormat {
  encode(object: KubeObject): Buffer;
  decode(bytes: Uint8Array): KubeObject;
  decodeMetadata(bytes: Uint8Array): ObjectMeta;
}

export const PROTOBUF_FORMAT: StoredFormat = { encode: encodeProtobuf, decode: decodeProtobuf, decodeMetadata };

/** For a kind too new for upstream to store it as served: it goes in a beta version with the very same fields. */
export function betaProtobufFormat(resource: Resource<unknown>, version: string): StoredFormat {
  const { kind, group } = resource;
  return {
    encode: (object) =>
      encodeInEnvelope(structForResource(resource), object, { kind, apiVersion: apiVersionOf({ group, version }) }),
    decode: (bytes) =>
      decodeMessage(structForResource(resource), openEnvelope(bytes).message, {
        kind,
        apiVersion: apiVersionOf(resource),
      }),
    decodeMetadata,
  };
}

/** For a kind that is stored in another version than the one served. Each is given a copy of its own. */
export interface Reshaping<T> {
  toStored(object: T): object;
  fromStored(stored: JsonObject): object;
}

export function jsonFormat<T extends KubeObject>(resource: Resource<T>, reshaping?: Reshaping<T>): StoredFormat {
  const typeMeta = { kind: resource.kind, apiVersion: apiVersionOf(resource) };
  const canonical = (object: object): T => conform<T>(structForResource(resource), { ...typeMeta, ...object });
  const parse = (bytes: Uint8Array): JsonObject => parseJson(new TextDecoder().decode(bytes)) as JsonObject;
  return {
    encode(object) {
      const copy = canonical(object);
      return Buffer.from(`${escapeAsGo(JSON.stringify(reshaping?.toStored(copy) ?? copy))}\n`);
    },
    decode(bytes) {
      const stored = parse(bytes);
      return canonical({ ...(reshaping?.fromStored(stored) ?? stored), ...typeMeta });
    },
    decodeMetadata: (bytes) => conform<ObjectMeta>(structOf("meta.v1.ObjectMeta"), parse(bytes).metadata),
  };
}

/** Objects are read with their defaults, since a newer release may default what an older one did not store. */
export function withDefaults(format: StoredFormat, setDefaults: (object: KubeObject) => void): StoredFormat {
  return {
    ...format,
    decode(bytes) {
      const object = format.decode(bytes);
      setDefaults(object);
      return object;
    },
  };
}
