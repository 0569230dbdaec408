import { conform } from "../../../api/codec/conform.ts";
import { DecodeError } from "../../../api/codec/decode-error.ts";
import { clone, compareBytes, isRecord } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";
import type { Schema } from "../../../api/openapi-schema.ts";
import { structOf } from "../../../api/schema.ts";
import type { FieldType } from "../fields/field-type.ts";
import type { OwnSchema } from "../registry/served-kind.ts";
import { applyDefaults } from "./schema/defaults.ts";
import { conformEmbedded } from "./schema/embedded.ts";
import { fieldTypeOf } from "./schema/field-types.ts";
import { prune } from "./schema/prune.ts";

const MAX_COMPLAINTS = 100;

/** How the objects of one version of a custom kind are read. */
export class VersionSchema implements OwnSchema {
  readonly root: Schema;
  readonly fieldType: FieldType;
  readonly #isPruned: boolean;

  constructor(root: Schema, { isPruned }: { isPruned: boolean }) {
    this.root = root;
    this.fieldType = fieldTypeOf(root, { isPruned });
    this.#isPruned = isPruned;
  }

  conform(value: unknown, complaints: string[] = []): KubeObject {
    if (!isRecord(value)) throw new DecodeError("the document must be an object");
    const { apiVersion, kind, metadata, ...content } = value;
    if (!kind) throw new DecodeError("Object 'Kind' is missing");
    if (!apiVersion) throw new DecodeError("Object 'apiVersion' is missing");
    const head = { apiVersion, kind, metadata };
    const object = { ...conform(structOf("meta.v1.PartialObjectMetadata"), head, complaints), ...clone(content) };
    const unknown = this.prune(object).map((path) => `unknown field ${JSON.stringify(path)}`);
    const [fault] = conformEmbedded("", this.root, object, unknown);
    if (fault !== undefined) throw new DecodeError(`${fault.field}: ${fault.detail}`);
    complaints.push(...unknown.sort(compareBytes).slice(0, MAX_COMPLAINTS));
    return object as unknown as KubeObject;
  }

  /** Drops unknown fields in place, and returns their paths. */
  prune(object: object): string[] {
    return this.#isPruned ? prune({ ...this.root, "x-kubernetes-embedded-resource": true }, object) : [];
  }

  setDefaults(object: KubeObject): void {
    applyDefaults(this.root, object);
  }
}
