import { isResource, itemsOf, propertiesOf, type Schema as Source, valuesOf } from "../../../api/openapi-schema.ts";
import type { CustomKind } from "../custom/custom-kind.ts";
import type { Definitions, Schema } from "./definitions.ts";

// Built-in kinds whose apiVersion, kind and metadata are described in words that fit any kind.
const MODELS = { "meta.v1.ObjectMeta": "core.v1.Pod", "meta.v1.ListMeta": "core.v1.PodList" };

/** Such as `com.example.v1.Thing`, for the kind or for its list. */
export function customTypeName({ facts }: CustomKind, kind: string): string {
  return [...facts.group.split(".").reverse(), facts.version, kind].join(".");
}

/** Adds the definitions of a custom kind and of its list. */
export function defineCustomKind(custom: CustomKind, definitions: Definitions): void {
  const { definition, version, facts, listKind } = custom;
  const source = definition.publishedSchemaOf(version.name);
  const isV2 = definitions.version === 2;
  const isOpen = source?.["x-kubernetes-preserve-unknown-fields"] || definition.outline.spec.preserveUnknownFields;
  const resourceFields = (type: keyof typeof MODELS) => ({
    apiVersion: { description: definitions.describe(MODELS[type], "apiVersion"), type: "string" },
    kind: { description: definitions.describe(MODELS[type], "kind"), type: "string" },
    metadata: {
      description: definitions.describe(MODELS[type], "metadata"),
      ...definitions.annotatable(definitions.reference(type)),
    },
  });
  const publish = (schema: Source): Source => {
    const published = isV2 ? forV2(withParts(schema, publish), schema) : forV3(withParts(schema, publish));
    if (!isResource(schema) || (isV2 && schema["x-kubernetes-preserve-unknown-fields"])) return published;
    const required = [...new Set([...(published.required ?? []), "kind", "apiVersion"])];
    return {
      ...published,
      required,
      properties: { ...published.properties, ...resourceFields("meta.v1.ObjectMeta") } as Source["properties"],
    };
  };
  const root = source === undefined || (isV2 && isOpen) ? undefined : publish(source);
  const properties = root && { ...root.properties, ...resourceFields("meta.v1.ObjectMeta") };
  const kindOf = (kind: string) => [{ group: facts.group, kind, version: facts.version }];
  const selectable = version.selectableFields?.map(({ jsonPath }) => ({ fieldPath: jsonPath.slice(1) }));
  const name = customTypeName(custom, facts.kind);
  definitions.add(name, {
    ...(root ?? { type: "object" }),
    properties,
    "x-kubernetes-group-version-kind": kindOf(facts.kind),
    "x-kubernetes-selectable-fields": selectable,
  } as Schema);
  const items = { description: `The ${facts.plural}.`, type: "array", items: definitions.reference(name) };
  definitions.add(customTypeName(custom, listKind), {
    description: `A list of ${facts.plural}.`,
    type: "object",
    required: ["items"],
    properties: { items, ...resourceFields("meta.v1.ListMeta") },
    "x-kubernetes-group-version-kind": kindOf(listKind),
    "x-kubernetes-selectable-fields": selectable,
  });
}

function withParts(schema: Source, publish: (part: Source) => Source): Source {
  const [items, values] = [itemsOf(schema), valuesOf(schema)];
  return {
    ...schema,
    example: undefined,
    externalDocs: undefined,
    items: items && publish(items),
    additionalProperties: values ? publish(values) : schema.additionalProperties,
    properties:
      schema.properties && Object.fromEntries(propertiesOf(schema).map(([name, part]) => [name, publish(part)])),
  };
}

function forV3(schema: Source): Source {
  const isSpeltOut = schema.anyOf !== undefined || schema.allOf?.[0]?.anyOf !== undefined;
  if (!schema["x-kubernetes-int-or-string"] || isSpeltOut) return schema;
  return { ...schema, anyOf: [{ type: "integer" }, { type: "string" }] };
}

/** Version 2 cannot say "one of", "null" or "any other field", and kubectl must not refuse what the server takes. */
function forV2(schema: Source, source: Source): Source {
  const { allOf: _all, anyOf: _any, oneOf: _one, not: _not, default: _default, nullable, ...kept } = schema;
  const isOpen = schema["x-kubernetes-preserve-unknown-fields"];
  const required = valuesOf(source)?.nullable
    ? []
    : kept.required?.filter((name) => !source.properties?.[name]?.nullable);
  const plain = { ...kept, required: required?.length ? required : undefined };
  if (!nullable && !isOpen) return plain;
  const type = nullable || schema.type === "object" || schema.type === "array" ? undefined : schema.type;
  return { ...plain, type, items: undefined, properties: undefined };
}
