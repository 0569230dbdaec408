import { Writer } from "../../../api/codec/wire.ts";
import type { Schema } from "./definitions.ts";
import type { V2Document, V2Operation, V2Parameter } from "./documents.ts";

/** OpenAPI v2 in gnostic's protobuf, which is how client-go reads it. Bounds and patterns, which kubectl ignores, are left out. */

/** Field numbers and their values. A list is a repeated field. */
interface Message {
  [number: number]: Value | Value[];
}
type Value = string | boolean | Message | undefined;

const METHOD_NUMBERS: Record<string, number> = { get: 2, put: 3, post: 4, delete: 5, options: 6, head: 7, patch: 8 };

export function encodeV2({ swagger, info, paths, definitions, securityDefinitions }: V2Document): Buffer {
  const writer = new Writer();
  write(writer, {
    1: swagger,
    2: { 1: info.title, 2: info.version },
    8: { 2: named(paths, pathItem) },
    9: { 1: named(definitions, schemaMessage) },
    12: { 1: named(securityDefinitions, () => ({})) },
    13: {
      1: named(securityDefinitions, (key) => ({ 2: { 1: key.type, 2: key.name, 3: key.in, 4: key.description } })),
    },
  });
  return writer.finish();
}

function pathItem(operations: Record<string, V2Operation>): Message {
  return Object.fromEntries(
    Object.entries(operations).map(([method, it]) => [METHOD_NUMBERS[method], operationMessage(it)]),
  );
}

function operationMessage(operation: V2Operation): Message {
  const responses = named(operation.responses, ({ description, schema }) => ({
    1: { 1: description, 2: schema && { 1: schemaMessage(schema) } },
  }));
  return {
    1: operation.tags,
    5: operation.operationId,
    6: operation.produces,
    7: operation.consumes,
    8: operation.parameters.map((parameter) => ({ 1: parameterMessage(parameter) })),
    9: { 1: responses },
    10: operation.schemes,
    13: extensions(operation),
  };
}

function parameterMessage({ name, in: place, required, type, uniqueItems, schema }: V2Parameter): Message {
  if (schema !== undefined) return { 1: { 2: name, 3: place, 4: required, 5: schemaMessage(schema) } };
  const common = { 1: required, 2: place, 4: name };
  return {
    2:
      place === "query"
        ? { 3: { ...common, 6: type, 20: uniqueItems } }
        : { 4: { ...common, 5: type, 19: uniqueItems } },
  };
}

function schemaMessage(schema: Schema): Message {
  const { items, properties, additionalProperties, type } = schema;
  return {
    1: schema.$ref,
    2: schema.format,
    4: schema.description,
    19: schema.required,
    20: schema.enum?.map(anyValue),
    21:
      additionalProperties &&
      (additionalProperties === true ? { 2: true } : { 1: schemaMessage(additionalProperties) }),
    22: type && { 1: type },
    23: items && { 1: schemaMessage(items) },
    25: properties && { 1: named(properties, schemaMessage) },
    31: extensions(schema),
  };
}

function extensions(owner: object): Message[] {
  const entries = Object.entries(owner).filter(([name, value]) => name.startsWith("x-") && value !== undefined);
  return named(Object.fromEntries(entries), anyValue);
}

// A free-form value travels as YAML, of which JSON is a part.
function anyValue(value: unknown): Message {
  return { 2: JSON.stringify(value) };
}

function named<T>(record: Record<string, T>, message: (value: T) => Message): Message[] {
  return Object.entries(record).map(([name, value]) => ({ 1: name, 2: message(value) }));
}

function write(writer: Writer, message: Message): void {
  for (const [key, values] of Object.entries(message).reverse()) {
    for (const value of [values as Value | Value[]].flat().reverse()) {
      const before = writer.length;
      if (value === true) writer.varintField(Number(key), 1);
      else if (typeof value === "string") writer.textField(Number(key), value);
      else if (value) {
        write(writer, value);
        writer.delimit(Number(key), before);
      }
    }
  }
}
