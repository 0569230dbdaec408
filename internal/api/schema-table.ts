/** The format of `generated/schemas.json` and `generated/discovery.json`: facts about Kubernetes 1.34's API. */

export const SCALARS = [
  "string",
  "bool",
  "int32",
  "int64",
  "double",
  "bytes",
  "Time",
  "MicroTime",
  "Duration",
  "Quantity",
  "IntOrString",
  /** Free-form JSON, carried in protobuf as its text. */
  "RawExtension",
  "FieldsV1",
  "JSON",
  /** A list of strings that protobuf wraps in a message, so that it can be a map's value. */
  "StringList",
  "JSONSchemaPropsOrArray",
  "JSONSchemaPropsOrBool",
  "JSONSchemaPropsOrStringArray",
] as const;

export type Scalar = (typeof SCALARS)[number];

export interface FieldFacts {
  /** The JSON name. An inline struct has one too, though it never appears in JSON. */
  name: string;
  /** The protobuf field number. Absent where protobuf does not carry the field. */
  number?: number;
  /** A `Scalar`, or a struct's id such as `core.v1.PodSpec`. */
  type: string;
  shape?: "list" | "map";
  /** Go holds it by pointer: unset differs from zero. */
  pointer?: true;
  /** JSON shows it even when it is empty: as its zero value, or as null for a list, a map or a pointer. */
  kept?: true;
  /** A struct or time that JSON leaves out when it is zero. */
  omitZero?: true;
  /** Its fields are nested in protobuf and flat in JSON. */
  inline?: true;
  required?: true;
  enum?: string[];
  /** As OpenAPI states it, mostly just the zero value. The defaults that count belong to a kind's strategy. */
  default?: unknown;
  listType?: "atomic" | "set" | "map";
  listMapKeys?: string[];
  mapType?: "atomic" | "granular";
  patchStrategy?: string;
  patchMergeKey?: string;
}

export interface StructFacts {
  /** It has `apiVersion` and `kind`, which protobuf carries in the envelope. */
  typeMeta?: true;
  mapType?: "atomic" | "granular";
  /** OpenAPI's `x-kubernetes-unions`. */
  unions?: object[];
  /** In the order that JSON shows them. */
  fields: FieldFacts[];
}

export interface SchemaTable {
  /** From the first part of a struct's id, such as `core.v1`, to its API version and its prefix in OpenAPI. */
  packages: Record<string, { apiVersion: string; openApiPrefix: string }>;
  structs: Record<string, StructFacts>;
}

export interface SubresourceFacts {
  name: string;
  kind: string;
  /** Set where the kind is of another group, as `Scale` is. */
  group?: string;
  version?: string;
  verbs: string[];
}

export interface ResourceFacts {
  group: string;
  version: string;
  plural: string;
  singular: string;
  kind: string;
  namespaced: boolean;
  verbs: string[];
  shortNames?: string[];
  categories?: string[];
  storageVersionHash?: string;
  subresources: SubresourceFacts[];
}
