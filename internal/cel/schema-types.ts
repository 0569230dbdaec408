import { own } from "../api/json.ts";
import { isResource, itemsOf, propertiesOf, type Schema, valuesOf } from "../api/openapi-schema.ts";
import { parseDateTime, parseLooseDuration } from "../api/openapi-times.ts";
import * as cel from "./index.ts";

/** How rules see a value. Where the schema sets no bound, sizes follow from how much fits in one request. */
export interface Typed {
  type: cel.CelType;
  /** The length of its shortest JSON. */
  minBytes: number;
}

export const MAX_REQUEST_BYTES = 3 * 1024 * 1024;
const MAX_CONTENT_BYTES = MAX_REQUEST_BYTES - '""'.length;
const MAX_TIME_BYTES = 32;
const MAX_BYTES_PER_CHARACTER = 4;
const ENTRY_OVERHEAD_BYTES = 6;

const SCALARS = new Map<string | undefined, Typed>([
  ["boolean", { type: cel.BOOL, minBytes: 4 }],
  ["integer", { type: cel.INT, minBytes: 1 }],
  ["number", { type: cel.DOUBLE, minBytes: 1 }],
]);

const readDuration = (json: unknown): cel.Value =>
  new cel.Duration(parseLooseDuration(String(json)) ?? cel.fail(`${JSON.stringify(json)} is not a duration`));
const readDateTime = (json: unknown): cel.Value =>
  new cel.Timestamp(parseDateTime(String(json)) ?? cel.fail(`${JSON.stringify(json)} is not a date and time`));

const TIMES = new Map<string | undefined, Typed>([
  ["duration", { type: { ...cel.DURATION, maxSize: MAX_TIME_BYTES, read: readDuration }, minBytes: 3 }],
  ["date", { type: { ...cel.TIMESTAMP, maxSize: 12 }, minBytes: 12 }],
  ["date-time", { type: { ...cel.TIMESTAMP, maxSize: MAX_TIME_BYTES, read: readDateTime }, minBytes: 21 }],
]);

/** Gives the parts of one structural schema their types. A part that has none is hidden from rules. */
export function createTyper(): (schema: Schema) => Typed | undefined {
  const known = new Map<Schema, Typed | undefined>();
  let objects = 0;

  const typed = (schema: Schema | undefined): Typed | undefined => {
    if (schema === undefined) return undefined;
    if (!known.has(schema)) known.set(schema, derive(isResource(schema) ? asResource(schema) : schema));
    return known.get(schema);
  };

  const derive = (schema: Schema): Typed | undefined => {
    if (schema["x-kubernetes-int-or-string"])
      return { type: { ...cel.DYN, maxSize: maxTextBytes(schema) }, minBytes: 1 };
    if (schema.type === "string") return TIMES.get(schema.format) ?? { type: textType(schema), minBytes: 2 };
    if (schema.type === "array") return asList(schema, typed(itemsOf(schema)));
    if (schema.type !== "object") return SCALARS.get(schema.type);
    return valuesOf(schema) === undefined ? asObject(schema) : asMap(schema, typed(valuesOf(schema)));
  };

  const asObject = (schema: Schema): Typed => {
    const needed = new Set(schema.required);
    const fields: [string, cel.CelType][] = [];
    let minBytes = "{}".length;
    for (const [name, property] of propertiesOf(schema)) {
      const field = typed(property);
      if (field === undefined) continue;
      fields.push([name, field.type]);
      if (needed.has(name) && property.default === undefined)
        minBytes += Buffer.byteLength(`"${name}":,`) + field.minBytes;
    }
    return { type: cel.objectType(`selfType${++objects}`, Object.fromEntries(fields)), minBytes };
  };

  return typed;
}

/** Rules may read a resource's type and name. Unless the schema declares them all, its own words on them are dropped. */
export function asResource(schema: Schema): Schema {
  const metadata = own(schema.properties, "metadata");
  const declared = [schema.properties?.kind, schema.properties?.apiVersion];
  const named = [metadata?.properties?.name, metadata?.properties?.generateName];
  if ([...declared, ...named].every((property) => property?.type === "string")) return schema;
  const text = { type: "string" };
  const plainMetadata = { type: "object", properties: { name: text, generateName: text } };
  return { ...schema, properties: { ...schema.properties, kind: text, apiVersion: text, metadata: plainMetadata } };
}

function textType(schema: Schema): cel.CelType {
  const { format, maxLength, enum: allowed } = schema;
  if (format === "byte") return { ...cel.BYTES, maxSize: bound(maxLength) ?? MAX_CONTENT_BYTES };
  if (maxLength !== undefined || allowed === undefined) return { ...cel.STRING, maxSize: maxTextBytes(schema) };
  const lengths = allowed.map((value) => (typeof value === "string" ? Buffer.byteLength(value) : 0));
  return { ...cel.STRING, maxSize: lengths.reduce((a, b) => Math.max(a, b)) };
}

function maxTextBytes({ maxLength }: Schema): number {
  return maxLength === undefined ? MAX_CONTENT_BYTES : Math.max(0, maxLength) * MAX_BYTES_PER_CHARACTER;
}

function asList(schema: Schema, item: Typed | undefined): Typed | undefined {
  if (item === undefined) return undefined;
  const { "x-kubernetes-list-type": listType, "x-kubernetes-list-map-keys": mapKeys = [] } = schema;
  const unordered = listType === "set" ? listType : listType === "map" ? { mapKeys } : undefined;
  const maxSize = bound(schema.maxItems) ?? Math.floor(MAX_CONTENT_BYTES / (item.minBytes + ",".length));
  return { type: cel.listType(item.type, { maxSize, unordered }), minBytes: 2 };
}

function asMap(schema: Schema, value: Typed | undefined): Typed | undefined {
  if (value === undefined) return undefined;
  const maxSize =
    bound(schema.maxProperties) ?? Math.floor(MAX_CONTENT_BYTES / (value.minBytes + ENTRY_OVERHEAD_BYTES));
  return { type: cel.mapType(cel.STRING, value.type, { maxSize }), minBytes: 2 };
}

export function bound(limit: number | undefined): number | undefined {
  return limit === undefined ? undefined : Math.max(0, limit);
}
