import { own } from "../../../../api/json.ts";
import { childPath, type Schema, valuesOf } from "../../../../api/openapi-schema.ts";

/** A field that a path such as `.spec.limits['example.com/gpu']` names. */
export interface ResolvedField {
  names: string[];
  /** As errors show it: `spec.limits[example.com/gpu]`. */
  path: string;
  schema: Schema | undefined;
}

const STEP = /\.('(?:\\.|[^'\\])*'|[^.[\]]+|[.[\]])|\['((?:\\.|[^'\\])*)'\]/gsy;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Undefined if the text is no such path, or if the schema has no such field. Lists cannot be entered. */
export function resolveFieldPath(root: Schema, text: string, { brackets = true } = {}): ResolvedField | undefined {
  const field: ResolvedField = { names: [], path: "", schema: root };
  let length = 0;
  for (const [step, plain, quoted = ""] of text.matchAll(STEP)) {
    const name = plain ?? (brackets ? unescaped(quoted) : undefined);
    const { schema } = field;
    if (name === undefined || schema === undefined) return undefined;
    const isMap = schema.properties === undefined && schema.additionalProperties !== undefined;
    field.schema = isMap ? valuesOf(schema) : own(schema.properties, name);
    if (!isMap && field.schema === undefined) return undefined;
    field.names.push(name);
    field.path = isMap ? `${field.path}[${name}]` : childPath(field.path, name);
    length += step.length;
  }
  return length === text.length ? field : undefined;
}

function unescaped(quoted: string): string | undefined {
  if (quoted.replace(/\\[abfnrtv'\\]/g, "").includes("\\")) return undefined;
  return quoted.replace(/\\(.)/g, (_all, char: string) => ESCAPES[char] ?? char);
}
