import { own } from "../../../../api/json.ts";
import { isResource, itemsOf, RESOURCE_FIELDS, type Schema, valuesOf } from "../../../../api/openapi-schema.ts";
import { structOf } from "../../../../api/schema.ts";
import { type FieldType, FREE, type ListType, type ObjectType, type ScalarType } from "../../fields/field-type.ts";
import { typeOfStruct } from "../../fields/schema-type.ts";

/** What server-side apply knows of a custom resource. */
export function fieldTypeOf(root: Schema, { isPruned }: { isPruned: boolean }): FieldType {
  return objectType({ ...root, "x-kubernetes-embedded-resource": true }, !isPruned || keepsUnknown(root));
}

// As upstream has it, all that is within an open schema is open too. Pruning has the last word.
function typeOf(schema: Schema | undefined, isWithinOpen: boolean): FieldType {
  if (schema === undefined) return FREE;
  const isOpen = isWithinOpen || keepsUnknown(schema);
  switch (schema.type) {
    case "object":
      return objectType(schema, isOpen);
    case "array":
      return listType(schema, isOpen);
    case "string":
      return scalar(schema.format === undefined || schema.format === "byte" ? "string" : "any");
    case "integer":
    case "number":
      return scalar("number");
    case "boolean":
      return scalar("boolean");
    default:
      return FREE;
  }
}

function objectType(schema: Schema, isOpen: boolean): ObjectType {
  const known = new Map<string, FieldType>();
  const { properties, additionalProperties } = schema;
  const isFree = isOpen || (properties === undefined && !isResource(schema));
  const hasOthers = additionalProperties === undefined ? isFree : additionalProperties !== false;
  return {
    kind: "object",
    atomic: schema["x-kubernetes-map-type"] === "atomic",
    others: hasOthers ? typeOf(valuesOf(schema), isOpen) : undefined,
    declared(name) {
      if (isResource(schema) && RESOURCE_FIELDS.has(name)) {
        return typeOfStruct(structOf("meta.v1.PartialObjectMetadata")).declared(name);
      }
      const property = own(properties, name);
      if (property !== undefined && !known.has(name)) known.set(name, typeOf(property, isOpen));
      return known.get(name);
    },
  };
}

function listType(schema: Schema, isOpen: boolean): ListType {
  const items = itemsOf(schema);
  const names = (schema["x-kubernetes-list-map-keys"] ?? []).toSorted();
  return {
    kind: "list",
    relation: (schema["x-kubernetes-list-type"] ?? "atomic") as ListType["relation"],
    keys: names.map((name) => ({ name, fallback: own(items?.properties, name)?.default })),
    item: typeOf(items, isOpen),
  };
}

function scalar(accepts: ScalarType["accepts"]): ScalarType {
  return { kind: "scalar", accepts };
}

function keepsUnknown(schema: Schema): boolean {
  return schema["x-kubernetes-preserve-unknown-fields"] === true;
}
