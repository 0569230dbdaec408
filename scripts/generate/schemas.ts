import {
  type FieldFacts,
  type ResourceFacts,
  SCALARS,
  type SchemaTable,
  type StructFacts,
} from "../../internal/api/schema-table.ts";
import type { GoField, GoStruct, GoType } from "./go-types.ts";
import type { OpenApiSchema, UpstreamDocuments } from "./upstream-documents.ts";

// Kinds that travel over the API without being a resource or a subresource of it.
const OTHER_KINDS: Record<string, string[]> = {
  "meta.v1": [
    "APIGroup",
    "APIGroupList",
    "APIResourceList",
    "APIVersions",
    "CreateOptions",
    "DeleteOptions",
    "GetOptions",
    "ListOptions",
    "PartialObjectMetadata",
    "PartialObjectMetadataList",
    "PatchOptions",
    "Status",
    "UpdateOptions",
    "WatchEvent",
  ],
  "core.v1": ["PodLogOptions", "PodStatusResult", "RangeAllocation", "SerializedReference"],
  "admission.v1": ["AdmissionReview"],
  "apidiscovery.v2": ["APIGroupDiscoveryList"],
  "apiextensions.v1": ["ConversionReview"],
};

const API_PACKAGE =
  /^k8s\.io\/(?:api|(?:apimachinery|apiextensions-apiserver|kube-aggregator|metrics)\/pkg\/apis)\/(\w+)\/(v\w+)$/;

export function packageOf(group: string, version: string): string {
  return `${group === "" ? "core" : group.split(".")[0]}.${version}`;
}

/** Joins Go's struct layouts with what OpenAPI adds, for every kind served and all that those contain. */
export function deriveSchemaTable(goStructs: GoStruct[], documents: UpstreamDocuments): SchemaTable {
  const byId = new Map(goStructs.map((struct) => [structId(struct), struct]));
  const pending = rootIds(documents.resources).map((id) => {
    const struct = byId.get(id);
    if (struct === undefined) throw new Error(`the API server has no type ${id}`);
    return struct;
  });
  const table: SchemaTable = { packages: {}, structs: {} };
  for (const struct of pending) {
    const id = structId(struct);
    if (id === undefined) throw new Error(`${struct.packagePath}.${struct.name} needs a scalar of its own`);
    if (Object.hasOwn(table.structs, id)) continue;
    const openApiPrefix = struct.packagePath.replace("k8s.io", "io.k8s").replaceAll("/", ".");
    const packageId = id.slice(0, -struct.name.length - 1);
    table.packages[packageId] = { apiVersion: apiVersionOf(packageId, documents.resources), openApiPrefix };
    const schema = documents.schemas.get(`${openApiPrefix}.${struct.name}`) ?? {};
    table.structs[id] = deriveStruct(struct, schema, documents, (found) => pending.push(found));
  }
  return table;
}

function rootIds(resources: ResourceFacts[]): string[] {
  const served = resources.flatMap(({ group, version, kind, verbs, subresources }) => [
    `${packageOf(group, version)}.${kind}`,
    ...(verbs.includes("list") ? [`${packageOf(group, version)}.${kind}List`] : []),
    ...subresources.map((sub) => `${packageOf(sub.group ?? group, sub.version ?? version)}.${sub.kind}`),
  ]);
  return [...served, ...Object.entries(OTHER_KINDS).flatMap(([id, kinds]) => kinds.map((kind) => `${id}.${kind}`))];
}

function structId({ packagePath, name }: GoStruct): string | undefined {
  const match = API_PACKAGE.exec(packagePath);
  return match === null ? undefined : `${match[1]}.${match[2]}.${name}`;
}

function apiVersionOf(packageId: string, resources: ResourceFacts[]): string {
  const [short, version = ""] = packageId.split(".");
  const group = resources.find((facts) => packageOf(facts.group, facts.version) === packageId)?.group;
  return group === "" ? version : `${group ?? `${short}.k8s.io`}/${version}`;
}

function deriveStruct(
  struct: GoStruct,
  schema: OpenApiSchema,
  documents: UpstreamDocuments,
  found: (struct: GoStruct) => void,
): StructFacts {
  const fields = struct.fields().filter(({ tags }) => tags.has("json") && tags.get("json") !== "-");
  const isTypeMeta = ({ type }: GoField): boolean => type.name === "TypeMeta";
  return {
    typeMeta: fields.some(isTypeMeta) || undefined,
    mapType: schema["x-kubernetes-map-type"],
    unions: schema["x-kubernetes-unions"],
    fields: fields
      .filter((field) => !isTypeMeta(field))
      .map((field) => {
        const facts = deriveField(field, found);
        return { ...facts, ...openApiFacts(facts.name, ownOrInlinedSchema(struct, schema, facts.name, documents)) };
      }),
  };
}

// OpenAPI has no schema for a struct that is only ever inlined: its fields show in the struct that holds it.
const INLINED_IN: Record<string, string> = {
  VolumeSource: "Volume",
  ProbeHandler: "Probe",
  PersistentVolumeSource: "PersistentVolumeSpec",
  EphemeralContainerCommon: "EphemeralContainer",
  IngressRuleValue: "IngressRule",
  Rule: "RuleWithOperations",
  DeviceConfiguration: "DeviceClassConfiguration",
};

function ownOrInlinedSchema(
  struct: GoStruct,
  schema: OpenApiSchema,
  fieldName: string,
  documents: UpstreamDocuments,
): OpenApiSchema {
  if (schema.properties?.[fieldName] !== undefined) return schema;
  const prefix = struct.packagePath.replace("k8s.io", "io.k8s").replaceAll("/", ".");
  return documents.schemas.get(`${prefix}.${INLINED_IN[struct.name]}`) ?? schema;
}

function deriveField({ name: goName, tags, type }: GoField, found: (struct: GoStruct) => void): FieldFacts {
  const [jsonName = "", ...options] = (tags.get("json") ?? "").split(",");
  const number = tags.get("protobuf")?.split(",")[1];
  const pointer = type.kind === "pointer";
  const held = pointer ? type.element() : type;
  const collection = scalarOf(held) === undefined && (held.kind === "slice" || held.kind === "map") ? held : undefined;
  const element = collection?.element() ?? held;
  const scalar = scalarOf(element);
  if (scalar === undefined && element.kind !== "struct") throw new Error(`cannot describe the field ${goName}`);
  if (scalar === undefined && element.kind === "struct") found(element);
  const inline = jsonName === "";
  return {
    name: inline ? goName : jsonName,
    number: number === undefined ? undefined : Number(number),
    type: scalar ?? (element.kind === "struct" ? (structId(element) ?? "") : ""),
    shape: collection && (collection.kind === "slice" ? "list" : "map"),
    pointer: pointer || undefined,
    kept: (!inline && !options.includes("omitempty") && !options.includes("omitzero")) || undefined,
    omitZero: options.includes("omitzero") || undefined,
    inline: inline || undefined,
    patchStrategy: tags.get("patchStrategy"),
    patchMergeKey: tags.get("patchMergeKey"),
  };
}

function scalarOf(type: GoType): string | undefined {
  switch (type.kind) {
    case "struct":
      return SCALARS.find((scalar) => scalar === type.name);
    case "slice":
      if (type.element().kind === "uint8") return "bytes";
      return type.name === "ExtraValue" || type.name === "Verbs" ? "StringList" : undefined;
    case "float64":
      return "double";
    case "string":
    case "bool":
    case "int32":
    case "int64":
      return type.kind;
    default:
      return undefined;
  }
}

function openApiFacts(name: string, owner: OpenApiSchema): Partial<FieldFacts> {
  const property = owner.properties?.[name] ?? {};
  return {
    required: owner.required?.includes(name) || undefined,
    enum: (property.items ?? property.additionalProperties ?? property).enum,
    default: property.default,
    listType: property["x-kubernetes-list-type"],
    listMapKeys: property["x-kubernetes-list-map-keys"],
    mapType: property["x-kubernetes-map-type"],
  };
}
