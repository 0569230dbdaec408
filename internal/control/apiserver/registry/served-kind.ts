import { conform } from "../../../api/codec/conform.ts";
import { encodeField, storedAsListItem } from "../../../api/codec/protobuf.ts";
import { deepFreeze } from "../../../api/json.ts";
import { apiVersionOf, type KubeObject, type Resource } from "../../../api/object.ts";
import { type Struct, structForResource } from "../../../api/schema.ts";
import type { ResourceFacts } from "../../../api/schema-table.ts";
import type { Entry } from "../cache/entry.ts";
import type { RequestContext } from "../cluster.ts";
import type { FieldType } from "../fields/field-type.ts";
import type { Storage, WriteOptions } from "./storage.ts";
import type { Strategy } from "./strategy.ts";

/** What a body is decoded as. */
export interface Shape {
  /** An earlier version with the same fields, which a body may name instead. */
  formerApiVersion?: string;
  readonly resource: Pick<Resource, "group" | "version" | "kind">;
  readonly struct: Struct;
  /** Set for a custom kind, whose struct has no more than its metadata. */
  readonly schema?: OwnSchema;
  setDefaults?(object: KubeObject): void;
}

export interface OwnSchema {
  readonly fieldType: FieldType;
  /** As `conform` does for a struct. */
  conform(value: unknown, complaints?: string[]): KubeObject;
}

export function conformTo({ struct, schema }: Shape, value: unknown, complaints?: string[]): KubeObject {
  return schema?.conform(value, complaints) ?? conform<KubeObject>(struct, value, complaints);
}

/** On whose behalf a conversion webhook may be called. */
export type Caller = Pick<RequestContext, "cluster" | "signal">;

let kindsMade = 0;

/** A resource that this server serves: its facts, its strategy and its place in the store. */
export class ServedKind implements Shape {
  readonly facts: ResourceFacts;
  readonly strategy: Strategy;
  readonly resource: Resource;
  readonly typeMeta: { kind: string; apiVersion: string };
  /** This resource in each version of its group, by `apiVersion`. The two Event APIs are of different groups. */
  readonly versions = new Map<string, ServedKind>();
  /** Tells it from every other, also from the same version of an earlier definition. */
  readonly serial = ++kindsMade;
  readonly #storage: Storage | undefined;

  constructor(facts: ResourceFacts, strategy: Strategy, storage: Storage | undefined) {
    this.facts = facts;
    this.strategy = strategy;
    this.resource = strategy.resource;
    this.typeMeta = { kind: facts.kind, apiVersion: apiVersionOf(facts) };
    this.#storage = storage;
  }

  get struct(): Struct {
    return structForResource(this.resource);
  }

  get schema(): OwnSchema | undefined {
    return undefined;
  }

  get listKind(): string {
    return `${this.facts.kind}List`;
  }

  /** Aborts, with a revision as its reason, once the kind is served in another way or not at all. */
  get retired(): AbortSignal | undefined {
    return undefined;
  }

  get storage(): Storage {
    if (this.#storage === undefined) throw new Error(`${this.facts.plural} are not stored`);
    return this.#storage;
  }

  setDefaults(object: KubeObject): void {
    this.strategy.setDefaults?.(object);
  }

  /** Whether `fetch` can have anything to wait for, as it has with a conversion webhook. */
  get needsFetching(): boolean {
    return false;
  }

  /** Makes `objectOf` possible for these entries. */
  async fetch(_entries: readonly Entry[], _caller: Caller): Promise<void> {}

  async read(entry: Entry, caller: Caller): Promise<KubeObject> {
    await this.fetch([entry], caller);
    return this.objectOf(entry);
  }

  /** As `Storage.write`, for an object in this resource's version. */
  write(object: KubeObject, old: Entry | undefined, scope: Caller & WriteOptions): Promise<Entry | undefined> {
    return this.storage.write(this.toStored(object), old, scope);
  }

  /** The object, which may be partial, as another resource of the same storage shows it. It may share parts. */
  convert(object: KubeObject, to: ServedKind, _caller: Caller): KubeObject | Promise<KubeObject> {
    return to.fromStored(this.toStored(conform<KubeObject>(this.struct, object)));
  }

  /** The stored object in this resource's version. */
  objectOf(entry: Entry): KubeObject {
    return this.strategy.storedAs === undefined ? entry.object : deepFreeze(this.fromStored(entry.object));
  }

  fromStored(stored: KubeObject): KubeObject {
    const { kind: _kind, apiVersion: _apiVersion, ...converted } = this.strategy.storedAs?.fromStored(stored) ?? stored;
    return conform<KubeObject>(this.struct, { ...this.typeMeta, ...converted });
  }

  /** As `objectOf`, or the metadata alone, which needs no more than that decoded. */
  shown(entry: Entry, metadataOnly: boolean): KubeObject {
    if (!metadataOnly) return this.objectOf(entry);
    return partialObject(this.strategy.storedAs === undefined ? entry : this.objectOf(entry));
  }

  /** As an item of a list in protobuf. */
  encodeItem(entry: Entry): Uint8Array {
    if (entry.isAsServed && this.strategy.storedAs === undefined)
      return storedAsListItem(entry.bytes, `${entry.revision}`);
    const encoded = encodeField(2, this.struct, this.objectOf(entry));
    if (this.strategy.storedAs === undefined && this.strategy.storedFormat === undefined) {
      entry.isAsServed = encoded.equals(storedAsListItem(entry.bytes, `${entry.revision}`));
    }
    return encoded;
  }

  toStored(object: KubeObject): KubeObject {
    const { storedAs } = this.strategy;
    if (storedAs === undefined) return { ...object, ...this.typeMeta };
    return { ...storedAs.toStored(object), kind: storedAs.resource.kind, apiVersion: apiVersionOf(storedAs.resource) };
  }
}

export function partialObject({ metadata }: Pick<KubeObject, "metadata">): KubeObject {
  return Object.freeze({ kind: "PartialObjectMetadata", apiVersion: "meta.k8s.io/v1", metadata });
}
