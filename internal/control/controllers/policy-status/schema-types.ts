import type { JSONSchemaProps } from "../../../api/generated/apiextensions-v1.ts";
import { type Field, type Struct, structOf } from "../../../api/schema.ts";
import type { Scalar } from "../../../api/schema-table.ts";
import { asResource, createTyper } from "../../../cel/schema-types.ts";
import * as cel from "../../../cel/types.ts";

/** Kinds as types to check against. What has no fixed shape is `dyn`. */

const SCALARS: Partial<Record<Scalar, cel.CelType>> = {
  string: cel.STRING,
  bool: cel.BOOL,
  int32: cel.INT,
  int64: cel.INT,
  double: cel.DOUBLE,
  bytes: cel.BYTES,
  Time: cel.TIMESTAMP,
  MicroTime: cel.TIMESTAMP,
  Duration: cel.STRING,
  StringList: cel.listType(cel.STRING),
};

const TYPE_META = { apiVersion: cel.STRING, kind: cel.STRING };

export function typeOfBuiltIn(struct: Struct, within: readonly Struct[] = []): cel.CelType {
  if (within.includes(struct)) return cel.DYN;
  const fields = [...struct.properties].map(([name, field]) => [name, typeOfField(field, [...within, struct])]);
  return cel.objectType(struct.id, { ...(struct.facts.typeMeta && TYPE_META), ...Object.fromEntries(fields) });
}

function typeOfField(field: Field, within: readonly Struct[]): cel.CelType {
  const one = field.scalar === undefined ? typeOfBuiltIn(field.struct, within) : (SCALARS[field.scalar] ?? cel.DYN);
  if (field.shape === undefined) return one;
  return field.shape === "list" ? cel.listType(one) : cel.mapType(cel.STRING, one);
}

/** Unlike a definition's own rules, a policy sees all of the metadata. */
export function typeOfCustom(kind: string, schema: JSONSchemaProps): cel.CelType {
  const declared = createTyper()(asResource(schema))?.type.fields;
  if (declared === undefined) return cel.DYN;
  const metadata = { jsonName: "metadata", type: typeOfBuiltIn(structOf("meta.v1.ObjectMeta")) };
  return { ...cel.objectType(kind, {}), fields: new Map([...declared, ["metadata", metadata]]) };
}
