import { type ScalarCodec, scalarCodec } from "./codec/scalars.ts";
import discoveryJson from "./generated/discovery.json" with { type: "json" };
import schemasJson from "./generated/schemas.json" with { type: "json" };
import { own } from "./json.ts";
import { apiVersionOf, type Resource } from "./object.ts";
import { isAlwaysPresent, isNeverNull } from "./presence.ts";
import type { FieldFacts, ResourceFacts, Scalar, SchemaTable, StructFacts } from "./schema-table.ts";

export const SCHEMA_TABLE = schemasJson as SchemaTable;

/** Every resource that upstream serves by default, in its order of preference. */
export const RESOURCE_FACTS = discoveryJson as readonly ResourceFacts[];

/** A row of the schema table, linked to the rows that it names and indexed for the codecs. */
export class Struct {
  readonly id: string;
  readonly facts: StructFacts;
  /** As declared: an inline struct is one field. */
  readonly fields: readonly Field[];
  /** By JSON name and in JSON's order, with the fields of inline structs in their place. */
  readonly properties = new Map<string, Field>();
  readonly byNumber: (Field | undefined)[] = [];

  constructor(id: string, facts: StructFacts) {
    this.id = id;
    this.facts = facts;
    this.fields = facts.fields.map((field, index) => new Field(id, field, index));
    for (const field of this.fields) {
      if (field.facts.number !== undefined) this.byNumber[field.facts.number] = field;
      const shown = field.inline ? field.struct.properties.values() : [field];
      for (const property of shown) this.properties.set(property.name, property);
    }
  }
}

export class Field {
  readonly facts: FieldFacts;
  readonly name: string;
  /** Its place among its struct's declared fields. */
  readonly index: number;
  readonly shape: FieldFacts["shape"];
  readonly pointer: boolean;
  readonly inline: boolean;
  /** Undefined where the value, or each element, is a struct. */
  readonly scalar: Scalar | undefined;
  /** Undefined for a struct and for a `SchemaUnion`. */
  readonly codec: ScalarCodec | undefined;
  /** What JSON shows when the field is empty. */
  readonly whenEmpty: "nothing" | "null" | "zero";
  #struct: Struct | undefined;

  constructor(structId: string, facts: FieldFacts, index: number) {
    this.facts = facts;
    this.name = facts.name;
    this.index = index;
    this.shape = facts.shape;
    this.pointer = facts.pointer === true;
    this.inline = facts.inline === true;
    this.scalar = facts.type.includes(".") ? undefined : (facts.type as Scalar);
    this.codec = scalarCodec(this.scalar);
    this.whenEmpty = !isAlwaysPresent(facts) ? "nothing" : isNeverNull(structId, facts) ? "zero" : "null";
  }

  get struct(): Struct {
    this.#struct ??= structOf(this.facts.type);
    return this.#struct;
  }
}

const linked = new Map<string, Struct>();

/** By id, such as `core.v1.PodSpec`. */
export function structOf(id: string): Struct {
  let struct = linked.get(id);
  if (struct === undefined) {
    const facts = own(SCHEMA_TABLE.structs, id);
    if (facts === undefined) throw new Error(`the schema table has no ${id}`);
    struct = new Struct(id, facts);
    linked.set(id, struct);
  }
  return struct;
}

const packageIds = new Map(Object.entries(SCHEMA_TABLE.packages).map(([id, { apiVersion }]) => [apiVersion, id]));

/** The kinds of `meta.k8s.io`, such as `Status` and `DeleteOptions`, are part of every API version. */
export function structForKind(apiVersion: string, kind: string): Struct | undefined {
  const inPackage = `${packageIds.get(apiVersion)}.${kind}`;
  const known = linked.get(inPackage);
  if (known !== undefined) return known;
  const id = [inPackage, `meta.v1.${kind}`].find((candidate) => Object.hasOwn(SCHEMA_TABLE.structs, candidate));
  return id === undefined ? undefined : structOf(id);
}

export function structForResource(resource: Pick<Resource, "group" | "version" | "kind">): Struct {
  return structOf(`${packageIds.get(apiVersionOf(resource))}.${resource.kind}`);
}
