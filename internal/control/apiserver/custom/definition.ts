import { setMaxListeners } from "node:events";
import { isConditionTrue } from "../../../api/conditions.ts";
import type {
  CustomResourceDefinition,
  CustomResourceDefinitionVersion,
} from "../../../api/generated/apiextensions-v1.ts";
import { deepEqual } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import { forEachSchema, type Schema } from "../../../api/openapi-schema.ts";
import { forbiddenError } from "../../../api/status.ts";
import { compareVersions } from "../../../api/version-order.ts";
import { decodeOutline, decodeSchema } from "../../resources/apiextensions/stored.ts";
import type { Entry } from "../cache/entry.ts";
import type { Caller } from "../registry/served-kind.ts";
import { Storage, type StorageDeps } from "../registry/storage.ts";
import { CustomKind } from "./custom-kind.ts";
import { CUSTOM_FORMAT } from "./stored-format.ts";
import { VersionSchema } from "./version-schema.ts";

const ANY_OBJECT: Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** A definition without its schemas, and with no more of its metadata than serving needs. */
export type Outline = CustomResourceDefinition;

/**
 * A CustomResourceDefinition, for as long as its spec and its accepted names stay the same. Its schemas, which are
 * nearly all of it, remain the store's bytes until an object of the kind is read or written.
 */
export class Definition {
  outline: Outline;
  readonly #deps: StorageDeps;
  readonly #retirement = new AbortController();
  readonly #schemas = new Map<string, VersionSchema>();
  #entry: Entry;
  #storage: Storage | undefined;
  #kinds: CustomKind[] | undefined;
  #isGone = false;

  constructor(entry: Entry, deps: StorageDeps) {
    this.outline = decodeOutline(entry);
    this.#entry = entry;
    this.#deps = deps;
    setMaxListeners(0, this.retired);
  }

  /** Aborts once this no longer says how the kind is served, with the revision that changed it as the reason. */
  get retired(): AbortSignal {
    return this.#retirement.signal;
  }

  get isEstablished(): boolean {
    return isConditionTrue(this.outline.status.conditions, "Established");
  }

  get isTerminating(): boolean {
    return this.#isGone || this.outline.metadata.deletionTimestamp !== undefined;
  }

  get hasWebhook(): boolean {
    return this.outline.spec.conversion?.strategy === "Webhook";
  }

  get storage(): Storage {
    const { group, names } = this.outline.spec;
    this.#storage ??= new Storage(this.#deps, { prefix: `${group}/${names.plural}`, format: CUSTOM_FORMAT });
    return this.#storage;
  }

  /** One for each version, served or not. */
  get kinds(): CustomKind[] {
    if (this.#kinds === undefined) {
      this.#kinds = (this.outline.spec.versions ?? []).map((version) => new CustomKind(this, version));
      for (const kind of this.#kinds)
        for (const other of this.#kinds) kind.versions.set(other.typeMeta.apiVersion, other);
    }
    return this.#kinds;
  }

  get servedKinds(): CustomKind[] {
    return this.isEstablished ? this.kinds.filter(({ version }) => version.served) : [];
  }

  get storageKind(): CustomKind {
    const kind = this.kinds.find(({ version }) => version.storage);
    if (kind === undefined) throw new Error(`${this.outline.metadata.name} has no storage version`);
    return kind;
  }

  /** Follows a write of the definition. Returns false, and retires, if the kind must be served anew or not at all. */
  follow(entry: Entry | undefined, revision: number): boolean {
    const outline = entry && decodeOutline(entry);
    if (entry !== undefined && outline !== undefined && servesAlike(outline, this.outline)) {
      [this.#entry, this.outline] = [entry, outline];
      return true;
    }
    this.#isGone = outline === undefined || outline.metadata.deletionTimestamp !== undefined;
    this.#retirement.abort(revision);
    return false;
  }

  /** A version that the definition no longer lists has no schema, and what is stored in it is read as it is. */
  schemaOf(version: string): VersionSchema {
    let schema = this.#schemas.get(version);
    if (schema === undefined) {
      const root = this.publishedSchemaOf(version) ?? ANY_OBJECT;
      forEachSchema(root, (part) => {
        if (part.description !== undefined) part.description = undefined;
      });
      schema = new VersionSchema(root, { isPruned: !this.outline.spec.preserveUnknownFields });
      this.#schemas.set(version, schema);
    }
    return schema;
  }

  /** A new copy each time, with its descriptions. */
  publishedSchemaOf(version: string): Schema | undefined {
    return decodeSchema(this.#entry.bytes, version);
  }

  async convertByWebhook(objects: KubeObject[], desiredAPIVersion: string, caller: Caller): Promise<KubeObject[]> {
    const { convertByWebhook } = await import("./conversion-webhook.ts");
    return convertByWebhook(this.outline.spec.conversion?.webhook ?? {}, { objects, desiredAPIVersion }, caller);
  }

  refuseIfTerminating({ metadata }: KubeObject): void {
    if (!this.isTerminating) return;
    const why = "create not allowed while custom resource definition is terminating";
    throw forbiddenError(this.storageKind.resource, metadata.name, why);
  }

  deprecationOf({ name, deprecationWarning }: CustomResourceDefinitionVersion): string {
    const { group, names, versions } = this.outline.spec;
    const [best = name] = (versions ?? [])
      .flatMap((other) => (other.served && !other.deprecated ? [other.name] : []))
      .sort(compareVersions);
    const advice = compareVersions(best, name) < 0 ? `; use ${group}/${best} ${names.kind}` : "";
    return deprecationWarning ?? `${group}/${name} ${names.kind} is deprecated${advice}`;
  }
}

function servesAlike(a: Outline, b: Outline): boolean {
  const isSameSpec = a.metadata.uid === b.metadata.uid && a.metadata.generation === b.metadata.generation;
  return isSameSpec && deepEqual(a.status.acceptedNames, b.status.acceptedNames);
}
