import { compareBytes, isRecord, type JsonObject, setOwn } from "../json.ts";
import { type Field, type Struct, structOf } from "../schema.ts";
import { JSON_SCHEMA_PROPS, place, zeroOf } from "./canonical.ts";
import { DecodeError } from "./decode-error.ts";
import { formatPath } from "./json-text.ts";

const MAX_COMPLAINTS = 100;

/**
 * Reads a JSON value as a struct, the way Go does, into a new object in canonical form. A value of the wrong type is
 * a `DecodeError`. An unknown field is dropped, and noted in `complaints`.
 */
export function conform<T = JsonObject>(struct: Struct, value: unknown, complaints: string[] = []): T {
  return new Walk(complaints).struct(struct, value) as T;
}

class Walk {
  readonly #path: (string | number)[] = [];
  readonly #complaints: string[];

  constructor(complaints: string[]) {
    this.#complaints = complaints;
  }

  struct(struct: Struct, value: unknown): JsonObject {
    if (!isRecord(value)) throw this.#wrongType("an object", value);
    const object: JsonObject = {};
    for (const key of Object.keys(value)) {
      if (struct.properties.has(key) || value[key] === undefined) continue;
      this.#path.push(key);
      if (struct.facts.typeMeta && (key === "kind" || key === "apiVersion")) {
        if (typeof (value[key] ?? "") !== "string") throw this.#wrongType("a string", value[key]);
        if (value[key]) object[key] = value[key];
      } else if (this.#complaints.length < MAX_COMPLAINTS) {
        this.#complaints.push(`unknown field ${JSON.stringify(formatPath(this.#path))}`);
      }
      this.#path.pop();
    }
    for (const field of struct.properties.values()) {
      const given = value[field.name];
      place(object, field, given === undefined || given === null ? undefined : this.#field(field, given));
    }
    return object;
  }

  #field(field: Field, value: unknown): unknown {
    this.#path.push(field.name);
    const { shape } = field;
    const result =
      shape === "list" ? this.#list(field, value) : shape === "map" ? this.#map(field, value) : this.#one(field, value);
    this.#path.pop();
    return result;
  }

  #list(field: Field, value: unknown): unknown[] {
    if (!Array.isArray(value)) throw this.#wrongType("a list", value);
    return value.map((item, index) => this.#at(index, () => this.#one(field, item)));
  }

  #map(field: Field, value: unknown): JsonObject {
    if (!isRecord(value)) throw this.#wrongType("an object", value);
    const map: JsonObject = {};
    for (const key of Object.keys(value).sort(compareBytes)) {
      if (value[key] !== undefined)
        setOwn(
          map,
          key.toWellFormed(),
          this.#at(key, () => this.#one(field, value[key])),
        );
    }
    return map;
  }

  #one(field: Field, value: unknown): unknown {
    if (value === null || value === undefined) return zeroOf(field);
    if (field.scalar === undefined) return this.struct(field.struct, value);
    const { codec } = field;
    if (codec === undefined) return this.#schemaUnion(field, value);
    const canonical = codec.conform(value);
    if (canonical === undefined) throw this.#wrongType(codec.expected, value);
    return canonical;
  }

  #schemaUnion({ scalar }: Field, value: unknown): unknown {
    // Go decodes these by hand, which hides their unknown fields from strict validation.
    const schema = (item: unknown): JsonObject => {
      const known = this.#complaints.length;
      const object = this.struct(structOf(JSON_SCHEMA_PROPS), item ?? {});
      this.#complaints.length = known;
      return object;
    };
    if (isRecord(value)) return schema(value);
    if (scalar === "JSONSchemaPropsOrBool") {
      if (typeof value === "boolean") return value;
      throw this.#wrongType("a schema, true or false", value);
    }
    if (!Array.isArray(value) || value.length === 0) return null;
    if (scalar === "JSONSchemaPropsOrArray") return value.map((item, index) => this.#at(index, () => schema(item)));
    if (value.every((item) => typeof item === "string")) return [...value];
    throw this.#wrongType("a schema or a list of strings", value);
  }

  #at<T>(step: string | number, read: () => T): T {
    this.#path.push(step);
    const result = read();
    this.#path.pop();
    return result;
  }

  #wrongType(expected: string, value: unknown): DecodeError {
    return new DecodeError(`${formatPath(this.#path) || "the document"} must be ${expected}, not ${describe(value)}`);
  }
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (isRecord(value)) return "an object";
  if (typeof value !== "string") return String(value);
  // A long one may be a secret, and would not help.
  return value.length > 40 ? "this string" : `the string ${JSON.stringify(value)}`;
}
