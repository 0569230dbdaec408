import { hash } from "node:crypto";
import type { CustomResourceDefinitionVersion } from "../../../api/generated/apiextensions-v1.ts";
import { clone, deepFreeze } from "../../../api/json.ts";
import { type KubeObject, parseApiVersion } from "../../../api/object.ts";
import { type Struct, structOf } from "../../../api/schema.ts";
import type { ResourceFacts } from "../../../api/schema-table.ts";
import type { Entry } from "../cache/entry.ts";
import { type Caller, ServedKind } from "../registry/served-kind.ts";
import type { WriteOptions } from "../registry/storage.ts";
import type { Definition } from "./definition.ts";
import { customStrategy } from "./strategy.ts";
import type { VersionSchema } from "./version-schema.ts";

const VERBS = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"];
const SUBRESOURCE_VERBS = ["get", "patch", "update"];
// Webhooks commonly refuse a review of over 3 MB.
const MAX_REVIEW_BYTES = 1024 * 1024;

/** One version of a custom resource. The store may hold its objects in any version of the definition. */
export class CustomKind extends ServedKind {
  readonly definition: Definition;
  readonly version: CustomResourceDefinitionVersion;
  readonly #shared = new WeakMap<Entry, WeakRef<KubeObject>>();
  /** What the webhook made of stored bytes, for as long as the cache holds them. */
  readonly #converted = new WeakMap<Uint8Array, KubeObject>();

  constructor(definition: Definition, version: CustomResourceDefinitionVersion) {
    const facts = factsOf(definition, version);
    const { group, plural, kind, namespaced } = facts;
    const resource = { group, version: version.name, plural, kind, namespaced };
    super(facts, customStrategy(definition, version, resource), definition.storage);
    this.definition = definition;
    this.version = version;
  }

  override get struct(): Struct {
    return structOf("meta.v1.PartialObjectMetadata");
  }

  override get schema(): VersionSchema {
    return this.definition.schemaOf(this.version.name);
  }

  override get listKind(): string {
    return this.definition.outline.status.acceptedNames.listKind ?? super.listKind;
  }

  override get retired(): AbortSignal {
    return this.definition.retired;
  }

  override get needsFetching(): boolean {
    return this.definition.hasWebhook;
  }

  override async fetch(entries: readonly Entry[], caller: Caller): Promise<void> {
    if (!this.needsFetching) return;
    for (const batch of this.#unconverted(entries)) {
      const converted = await this.definition.convertByWebhook([...batch.values()], this.typeMeta.apiVersion, caller);
      for (const [index, bytes] of [...batch.keys()].entries()) {
        this.#converted.set(bytes, deepFreeze(this.#pruned(converted[index] as KubeObject)));
      }
    }
  }

  override objectOf(entry: Entry): KubeObject {
    const object = this.#shared.get(entry)?.deref() ?? deepFreeze(this.#decode(entry));
    this.#shared.set(entry, new WeakRef(object));
    return object;
  }

  override convert(object: KubeObject, to: ServedKind, caller: Caller): KubeObject | Promise<KubeObject> {
    const { apiVersion } = to.typeMeta;
    if (to === this || !this.definition.hasWebhook) return { ...object, apiVersion };
    const objects = [{ ...object, ...this.typeMeta }];
    return this.definition.convertByWebhook(objects, apiVersion, caller).then(([converted]) => converted as KubeObject);
  }

  override async write(object: KubeObject, old: Entry | undefined, scope: Caller & WriteOptions) {
    const { storageKind } = this.definition;
    const stored = storageKind.#pruned(clone(await this.convert(object, storageKind, scope)));
    // Admission and conversion take time, and an object stored after the clean-up would outlive its definition.
    if (old === undefined) this.definition.refuseIfTerminating(object);
    return this.storage.write(stored, old, scope);
  }

  #decode(entry: Entry): KubeObject {
    const converted = this.#converted.get(entry.bytes);
    if (converted !== undefined) {
      const resourceVersion = entry.revision === 0 ? converted.metadata.resourceVersion : String(entry.revision);
      return { ...converted, metadata: { ...converted.metadata, resourceVersion } };
    }
    const stored = this.#asStored(entry);
    const { apiVersion } = this.typeMeta;
    if (stored.apiVersion === apiVersion) return stored;
    if (this.definition.hasWebhook) throw new Error(`${entry.key} was not fetched in ${apiVersion}`);
    return this.#pruned({ ...stored, apiVersion });
  }

  /** Pruned and defaulted by today's schema of the version that it was stored in. */
  #asStored(entry: Entry): KubeObject {
    const object = entry.copy();
    const schema = this.definition.schemaOf(parseApiVersion(object.apiVersion ?? "").version);
    schema.prune(object);
    schema.setDefaults(object);
    return object;
  }

  #pruned(object: KubeObject): KubeObject {
    this.schema.prune(object);
    return object;
  }

  *#unconverted(entries: readonly Entry[]): Generator<Map<Uint8Array, KubeObject>> {
    let [batch, bytes] = [new Map<Uint8Array, KubeObject>(), 0];
    for (const entry of entries) {
      if (this.#converted.has(entry.bytes) || this.#shared.get(entry)?.deref() !== undefined) continue;
      const stored = this.#asStored(entry);
      if (stored.apiVersion === this.typeMeta.apiVersion) {
        this.#shared.set(entry, new WeakRef(deepFreeze(stored)));
        continue;
      }
      batch.set(entry.bytes, stored);
      bytes += entry.bytes.length;
      if (bytes < MAX_REVIEW_BYTES) continue;
      yield batch;
      [batch, bytes] = [new Map(), 0];
    }
    if (batch.size > 0) yield batch;
  }
}

function factsOf({ outline: { spec, status } }: Definition, version: CustomResourceDefinitionVersion): ResourceFacts {
  const { plural, singular = "", kind, shortNames, categories } = status.acceptedNames;
  const stored = `${spec.group}/${spec.versions?.find(({ storage }) => storage)?.name}/${spec.names.kind}`;
  const { status: hasStatus, scale } = version.subresources ?? {};
  return {
    group: spec.group,
    version: version.name,
    plural,
    singular,
    kind,
    namespaced: spec.scope === "Namespaced",
    verbs: VERBS,
    shortNames,
    categories,
    storageVersionHash: hash("sha256", stored, "buffer").subarray(0, 8).toString("base64"),
    subresources: [
      ...(hasStatus ? [{ name: "status", kind, verbs: SUBRESOURCE_VERBS }] : []),
      ...(scale
        ? [{ name: "scale", group: "autoscaling", version: "v1", kind: "Scale", verbs: SUBRESOURCE_VERBS }]
        : []),
    ],
  };
}
