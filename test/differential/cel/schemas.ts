import * as cel from "../../../internal/cel/index.ts";

/** Just enough of custom resources to put rules to upstream, and the same types to proa's CEL. */

export const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
export const text = (maxLength: number) => ({ type: "string", maxLength });
export const list = (maxItems: number, items: object) => ({ type: "array", maxItems, items });

export function withRules(schema: object, rules: string[]) {
  return { ...schema, "x-kubernetes-validations": rules.map((rule, index) => ({ rule, message: `(rule ${index})` })) };
}

export function definitionOf(kind: string, spec: object) {
  const plural = `${kind.toLowerCase()}s`;
  const version = {
    name: "v1",
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: "object", properties: { spec } } },
  };
  return {
    metadata: { name: `${plural}.proa.test` },
    spec: { group: "proa.test", scope: "Cluster", names: { plural, kind }, versions: [version] },
  };
}

const FORMATS = { byte: cel.BYTES, duration: cel.DURATION, date: cel.TIMESTAMP, "date-time": cel.TIMESTAMP };
const SCALARS = { integer: cel.INT, number: cel.DOUBLE, boolean: cel.BOOL };

export function typeOf(schema, name = "self"): cel.CelType {
  const { type, format, items, properties, additionalProperties } = schema;
  if (type === "string") return FORMATS[format] ?? { ...cel.STRING, maxSize: schema.maxLength * 4 };
  if (type === "array") {
    const mapKeys = schema["x-kubernetes-list-map-keys"];
    const unordered = mapKeys ? { mapKeys } : schema["x-kubernetes-list-type"];
    return cel.listType(typeOf(items, `${name}.item`), { maxSize: schema.maxItems, unordered });
  }
  if (additionalProperties)
    return cel.mapType(cel.STRING, typeOf(additionalProperties), { maxSize: schema.maxProperties });
  if (type !== "object") return SCALARS[type] ?? cel.DYN;
  const fields = Object.entries(properties).map(([key, it]) => [key, typeOf(it, `${name}.${key}`)]);
  return cel.objectType(name, Object.fromEntries(fields));
}
