import { METRICS_GROUP } from "../../internal/api/metrics-facts.ts";
import { isAlwaysPresent, isNeverNull } from "../../internal/api/presence.ts";
import type { FieldFacts, ResourceFacts, Scalar, SchemaTable, StructFacts } from "../../internal/api/schema-table.ts";
import { packageOf } from "./schemas.ts";

const SCALAR_TYPES: Record<Scalar, string> = {
  string: "string",
  bool: "boolean",
  int32: "number",
  int64: "number",
  double: "number",
  bytes: "string",
  Time: "string",
  MicroTime: "string",
  Duration: "string",
  Quantity: "string",
  IntOrString: "number | string",
  RawExtension: "unknown",
  FieldsV1: "Record<string, unknown>",
  JSON: "unknown",
  StringList: "string[]",
  JSONSchemaPropsOrArray: "JSONSchemaProps | JSONSchemaProps[]",
  JSONSchemaPropsOrBool: "JSONSchemaProps | boolean",
  JSONSchemaPropsOrStringArray: "JSONSchemaProps | string[]",
};

export function fileNameOf(packageId: string): string {
  return `${packageId.replace(".", "-")}.ts`;
}

/** One package's interfaces, and a constant for each of its resources. */
export function renderPackage(packageId: string, table: SchemaTable, allResources: ResourceFacts[]): string {
  const resources = allResources.filter(({ group, version }) => packageOf(group, version) === packageId);
  const imported = new Set<string>();
  const reference = (id: string): string => {
    const [owner, name] = splitId(id);
    if (owner === packageId) return name;
    imported.add(owner);
    return `${namespaceOf(owner)}.${name}`;
  };
  const interfaces = Object.entries(table.structs)
    .filter(([id]) => splitId(id)[0] === packageId)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([id, struct]) => {
      const resource = resources.find(({ kind }) => kind === splitId(id)[1]);
      return renderInterface(id, struct, resource, reference);
    });
  return [
    "// Written by `npm run generate`.",
    ...(resources.length > 0 ? ['import type * as object from "../object.ts";'] : []),
    ...[...imported].sort().map((id) => `import type * as ${namespaceOf(id)} from "./${fileNameOf(id)}";`),
    "",
    ...resources.map(renderResource),
    "",
    ...interfaces,
  ].join("\n");
}

function renderResource({ group, version, plural, kind, namespaced }: ResourceFacts): string {
  const words = kind.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, "_").toUpperCase();
  const lastWordAt = words.lastIndexOf("_") + 1;
  const stem = words.slice(0, lastWordAt);
  // The plural of PodMetrics is `pods`.
  const name = group === METRICS_GROUP ? words : stem + plural.slice(stem.replaceAll("_", "").length).toUpperCase();
  const value = `{ group: "${group}", version: "${version}", plural: "${plural}", kind: "${kind}", namespaced: ${namespaced} }`;
  return `export const ${name}: object.Resource<${kind}> = ${value};`;
}

function renderInterface(
  id: string,
  struct: StructFacts,
  resource: ResourceFacts | undefined,
  reference: (id: string) => string,
): string {
  const bases = struct.fields.filter(({ inline }) => inline).map(({ type }) => reference(type));
  const lines = struct.fields
    .filter(({ inline }) => !inline)
    .map((field) => {
      if (resource !== undefined && field.name === "metadata") {
        return `  metadata: object.${resource.namespaced ? "NamespacedMeta" : "StoredMeta"};`;
      }
      return renderField(id, field, reference);
    });
  return [
    `export interface ${splitId(id)[1]}${bases.length > 0 ? ` extends ${bases.join(", ")}` : ""} {`,
    ...(struct.typeMeta ? ["  apiVersion?: string;", "  kind?: string;"] : []),
    ...lines,
    "}",
    "",
  ].join("\n");
}

function renderField(structId: string, field: FieldFacts, reference: (id: string) => string): string {
  const scalar = Object.hasOwn(SCALAR_TYPES, field.type) ? SCALAR_TYPES[field.type as Scalar] : undefined;
  const element = field.enum?.map((value) => JSON.stringify(value)).join(" | ") ?? scalar ?? reference(field.type);
  const list = element.includes("|") ? `(${element})[]` : `${element}[]`;
  const type = field.shape === undefined ? element : field.shape === "list" ? list : `Record<string, ${element}>`;
  const present = isAlwaysPresent(field);
  const nullable = present && !isNeverNull(structId, field);
  // A field that may be null is optional too, so that code which builds an object can leave it out.
  const name = /^\w+$/.test(field.name) ? field.name : JSON.stringify(field.name);
  return `  ${name}${present && !nullable ? "" : "?"}: ${type}${nullable ? " | null" : ""};`;
}

function splitId(id: string): [packageId: string, name: string] {
  const at = id.lastIndexOf(".");
  return [id.slice(0, at), id.slice(at + 1)];
}

function namespaceOf(packageId: string): string {
  return packageId.replace(".v", "V");
}
