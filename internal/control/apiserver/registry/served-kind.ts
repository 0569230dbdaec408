import { conform } from "../../../api/codec/conform.ts";
import { deepFreeze } from "../../../api/json.ts";
import { apiVersionOf, type KubeObject, type Resource } from "../../../api/object.ts";
import { type Struct, structForResource } from "../../../api/schema.ts";
import type { ResourceFacts } from "../../../api/schema-table.ts";
import type { Entry } from "../cache/entry.ts";
import type { Storage } from "./storage.ts";
import type { Strategy } from "./strategy.ts";

/** What a body is decoded as. */
export interface Shape {
  /** An earlier version with the same fields, which a body may name instead. */
  formerApiVersion?: string;
  readonly resource: Pick<Resource, "group" | "version" | "kind">;
  readonly struct: Struct;
  setDefaults?(object: KubeObject): void;
}

/** A resource that this server serves: its facts, its strategy and its place in the store. */
export class ServedKind implements Shape {
  readonly facts: ResourceFacts;
  readonly strategy: Strategy;
  readonly resource: Resource;
  readonly typeMeta: { kind: string; apiVersion: string };
  /** This resource in each version of its group, by `apiVersion`. The two Event APIs are of different groups. */
  readonly versions = new Map<string, ServedKind>();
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

  get storage(): Storage {
    if (this.#storage === undefined) throw new Error(`${this.facts.plural} are not stored`);
    return this.#storage;
  }

  setDefaults(object: KubeObject): void {
    this.strategy.setDefaults?.(object);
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

  toStored(object: KubeObject): KubeObject {
    const { storedAs } = this.strategy;
    if (storedAs === undefined) return { ...object, ...this.typeMeta };
    return { ...storedAs.toStored(object), kind: storedAs.resource.kind, apiVersion: apiVersionOf(storedAs.resource) };
  }
}

export function partialObject({ metadata }: Pick<KubeObject, "metadata">): KubeObject {
  return Object.freeze({ kind: "PartialObjectMetadata", apiVersion: "meta.k8s.io/v1", metadata });
}
