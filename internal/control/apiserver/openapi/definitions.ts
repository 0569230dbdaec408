import { compareBytes } from "../../../api/json.ts";
import { apiVersionOf, parseApiVersion } from "../../../api/object.ts";
import { type Field, RESOURCE_FACTS, SCHEMA_TABLE, structOf } from "../../../api/schema.ts";
import type { Scalar } from "../../../api/schema-table.ts";
import type { Descriptions } from "./descriptions.ts";

export interface Schema {
  $ref?: string;
  description?: string;
  type?: string;
  format?: string;
  default?: unknown;
  enum?: string[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  additionalProperties?: Schema | boolean;
  allOf?: Schema[];
  oneOf?: Schema[];
  [extension: `x-${string}`]: unknown;
}

const META = "io.k8s.apimachinery.pkg.apis.meta.v1";
const EXTENSIONS = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1";
const TIME = { type: "string", format: "date-time" };

const PRIMITIVES: Partial<Record<Scalar, Schema>> = {
  string: { type: "string" },
  bool: { type: "boolean" },
  int32: { type: "integer", format: "int32" },
  int64: { type: "integer", format: "int64" },
  double: { type: "number", format: "double" },
  bytes: { type: "string", format: "byte" },
};
const ELEMENT_ZEROS: Partial<Record<Scalar, unknown>> = { string: "", int32: 0, int64: 0 };

/** The types that have a definition but no fields. Version 2 cannot say "one of", and calls those strings. */
const OPAQUE: Record<string, Schema & { prefix: string }> = {
  Time: { prefix: META, description: "A time in RFC 3339 form, to the second.", ...TIME },
  MicroTime: { prefix: META, description: "A time in RFC 3339 form, to the microsecond.", ...TIME },
  Duration: { prefix: META, description: "A length of time, such as 1m30s.", type: "string" },
  FieldsV1: { prefix: META, description: "A set of fields, as a tree.", type: "object" },
  Patch: { prefix: META, description: "The body of a PATCH request.", type: "object" },
  RawExtension: { prefix: "io.k8s.apimachinery.pkg.runtime", description: "An object of any shape.", type: "object" },
  Quantity: {
    prefix: "io.k8s.apimachinery.pkg.api.resource",
    description: "An exact amount: a number with an optional suffix, such as 2, 100m, 512Mi or 1e3.",
    oneOf: [{ type: "string" }, { type: "number" }],
  },
  IntOrString: {
    prefix: "io.k8s.apimachinery.pkg.util.intstr",
    description: "An integer, or a string such as a name or a percentage.",
    format: "int-or-string",
    oneOf: [{ type: "integer" }, { type: "string" }],
  },
  JSON: { prefix: EXTENSIONS, description: "Any JSON value." },
  JSONSchemaPropsOrArray: { prefix: EXTENSIONS, description: "A schema, or a list of schemas." },
  JSONSchemaPropsOrBool: { prefix: EXTENSIONS, description: "A schema, true or false." },
  JSONSchemaPropsOrStringArray: { prefix: EXTENSIONS, description: "A schema, or a list of strings." },
};

/** Collects the definitions of the types that a document refers to, and of all that those refer to. */
export class Definitions {
  readonly version: 2 | 3;
  readonly #descriptions: Descriptions;
  readonly #added = new Map<string, Schema>();
  readonly #names = new Map<string, string>();

  constructor(version: 2 | 3, descriptions: Descriptions) {
    this.version = version;
    this.#descriptions = descriptions;
  }

  /** Adds one that is not in the schema table. */
  add(name: string, schema: Schema): void {
    this.#added.set(name, schema);
  }

  /** What `kubectl explain` says of a built-in type's field. */
  describe(type: string, field: string): string | undefined {
    return this.#descriptions[type]?.[field];
  }

  /** By struct id, or by the name of an opaque or an added type. */
  reference(type: string): Schema {
    const root = this.version === 2 ? "#/definitions" : "#/components/schemas";
    if (this.#added.has(type)) return { $ref: `${root}/${type}` };
    const dot = type.lastIndexOf(".");
    const prefix = OPAQUE[type]?.prefix ?? SCHEMA_TABLE.packages[type.slice(0, dot)]?.openApiPrefix;
    const name = `${prefix}.${type.slice(dot + 1)}`;
    this.#names.set(type, name);
    return { $ref: `${root}/${name}` };
  }

  all(): Record<string, Schema> {
    const definitions = [...this.#added];
    // Defining one type adds those that it names to the map being walked.
    for (const [type, name] of this.#names) definitions.push([name, this.#define(type)]);
    return sortedRecord(definitions);
  }

  #define(type: string): Schema {
    const opaque = OPAQUE[type];
    if (opaque !== undefined) {
      const { prefix: _prefix, ...schema } = opaque;
      return this.version === 2 && schema.oneOf ? { ...schema, oneOf: undefined, type: "string" } : schema;
    }
    const { facts, properties } = structOf(type);
    const texts = this.#descriptions[type] ?? {};
    const fields = [...properties.values()];
    const required = fields.filter((field) => field.facts.required).map(({ name }) => name);
    const typeMeta = facts.typeMeta ? ["apiVersion", "kind"] : [];
    const described: [string, Schema][] = [
      ...typeMeta.map((name): [string, Schema] => [name, { description: texts[name], type: "string" }]),
      ...fields.map((field): [string, Schema] => [field.name, this.#property(field, texts[field.name])]),
    ];
    return {
      description: texts[""],
      type: "object",
      required: required.length > 0 ? required : undefined,
      properties: described.length > 0 ? sortedRecord(described) : undefined,
      "x-kubernetes-group-version-kind": kindsOf(type),
      "x-kubernetes-map-type": facts.mapType,
      "x-kubernetes-unions": facts.unions,
    };
  }

  #property(field: Field, description: string | undefined): Schema {
    const { facts, shape } = field;
    const element = this.#value(field, shape === undefined ? facts.default : zeroOfElement(field));
    const collections = {
      list: { type: "array", items: element },
      map: { type: "object", additionalProperties: element },
    };
    return {
      description,
      ...(shape === undefined ? this.annotatable(element) : collections[shape]),
      "x-kubernetes-list-map-keys": facts.listMapKeys,
      "x-kubernetes-list-type": facts.listType,
      "x-kubernetes-map-type": facts.mapType,
      "x-kubernetes-patch-merge-key": facts.patchMergeKey,
      "x-kubernetes-patch-strategy": facts.patchStrategy,
    };
  }

  #value({ scalar, facts }: Field, zero: unknown): Schema {
    const withDefault = (schema: Schema, value: unknown): Schema =>
      this.version === 2 || value === undefined ? schema : { default: value, ...this.annotatable(schema) };
    if (scalar === "StringList") return { type: "array", items: withDefault({ type: "string" }, "") };
    const primitive = scalar && PRIMITIVES[scalar];
    return withDefault(primitive ? { ...primitive, enum: facts.enum } : this.reference(facts.type), zero);
  }

  // In version 3, whatever stands beside a reference is ignored.
  annotatable(schema: Schema): Schema {
    return this.version === 3 && schema.$ref !== undefined ? { allOf: [schema] } : schema;
  }
}

export function sortedRecord<T>(entries: Iterable<[string, T]>): Record<string, T> {
  return Object.fromEntries([...entries].sort(([a], [b]) => compareBytes(a, b)));
}

function zeroOfElement({ scalar }: Field): unknown {
  return scalar === undefined ? {} : ELEMENT_ZEROS[scalar];
}

function kindsOf(id: string): object[] | undefined {
  const dot = id.lastIndexOf(".");
  const [packageId, kind] = [id.slice(0, dot), id.slice(dot + 1)];
  const inEveryGroup = id === "meta.v1.DeleteOptions" || id === "meta.v1.WatchEvent";
  if (!inEveryGroup && !structOf(id).facts.typeMeta) return undefined;
  const own = packageId === "meta.v1" ? "v1" : (SCHEMA_TABLE.packages[packageId]?.apiVersion ?? "");
  const apiVersions = inEveryGroup ? new Set(RESOURCE_FACTS.map(apiVersionOf)) : [own];
  return Array.from(apiVersions, parseApiVersion).map(({ group, version }) => ({ group, kind, version }));
}
