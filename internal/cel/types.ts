import type { CelList, CelMap } from "./values/collections.ts";
import type { Duration, Timestamp } from "./values/time.ts";
import type { Boxed, Optional, Uint, Value } from "./values/values.ts";

/** What a type may say besides its shape. Add these by spreading: `{ ...STRING, maxSize: 63 }`. */
export interface TypeTraits {
  /** The most characters, bytes, items or entries, for cost estimates. As upstream, unset counts as 0. */
  readonly maxSize?: number;
  /** For a list whose order does not count in `==`, and which `+` merges: a set, or a map with these keys. */
  readonly unordered?: "set" | { readonly mapKeys: readonly string[] };
  /** Replaces the usual reading of a JSON value of this type. It may call `fail`. */
  readonly read?: (json: unknown) => Value;
}

export interface CelType<V extends Value = Value> extends TypeTraits {
  readonly kind: "dyn" | "null" | "scalar" | "time" | "list" | "map" | "object" | "opaque" | "type" | "parameter";
  /** Two object types are the same if their names are. */
  readonly name: string;
  readonly params: readonly CelType[];
  /** An object's, by the names that expressions use. */
  readonly fields?: ReadonlyMap<string, Field>;
  /** Never set: it tells TypeScript what a library function receives. */
  readonly carries?: V;
}

export interface Field {
  readonly jsonName: string;
  readonly type: CelType;
}

function named<V extends Value>(kind: CelType["kind"], name: string, ...params: CelType[]): CelType<V> {
  return { kind, name, params };
}

export const DYN = named<Value>("dyn", "dyn");
export const NULL = named<null>("null", "null_type");
export const BOOL = named<boolean>("scalar", "bool");
export const INT = named<bigint>("scalar", "int");
export const UINT = named<Uint>("scalar", "uint");
export const DOUBLE = named<number>("scalar", "double");
export const STRING = named<string>("scalar", "string");
export const BYTES = named<Uint8Array>("scalar", "bytes");
export const DURATION = named<Duration>("time", "google.protobuf.Duration");
export const TIMESTAMP = named<Timestamp>("time", "google.protobuf.Timestamp");

export function listType(item: CelType, traits?: TypeTraits): CelType<CelList> {
  return { ...named<CelList>("list", "list", item), ...traits };
}

export function mapType(key: CelType, value: CelType, traits?: TypeTraits): CelType<CelMap> {
  return { ...named<CelMap>("map", "map", key, value), ...traits };
}

export function optionalType(value: CelType): CelType<Optional> {
  return named("opaque", "optional_type", value);
}

export function typeOfType(type: CelType): CelType {
  return named("type", "type", type);
}

export function typeParameter(name: string): CelType {
  return named("parameter", name);
}

export function boxedType<T>(name: string, kind: "object" | "opaque" = "object"): CelType<Boxed<T>> {
  return named(kind, name);
}

export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  "as break const continue else false for function if import in let loop namespace null package return true var void while".split(
    " ",
  ),
);

/** Takes the fields by their names in JSON. One that no expression could name, such as `a b`, is left out. */
export function objectType(name: string, fields: Readonly<Record<string, CelType>>, traits?: TypeTraits): CelType {
  const byName = new Map<string, Field>();
  for (const [jsonName, type] of Object.entries(fields)) {
    const escaped = escapeFieldName(jsonName);
    if (escaped !== undefined) byName.set(escaped, { jsonName, type });
    if (RESERVED_WORDS.has(jsonName)) byName.set(jsonName, { jsonName, type });
  }
  return { ...named("object", name), fields: byName, ...traits };
}

const ESCAPES: Record<string, string> = { __: "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__" };

/** How an expression spells a property: `x-y` is `x__dash__y`. Undefined if it cannot. */
export function escapeFieldName(name: string): string | undefined {
  if (RESERVED_WORDS.has(name)) return `__${name}__`;
  return /^[a-zA-Z_./-][\w./-]*$/.test(name) ? name.replace(/__|[./-]/g, (it) => ESCAPES[it] ?? it) : undefined;
}

export function isSameType(a: CelType, b: CelType): boolean {
  if (a === b) return true;
  return a.kind === b.kind && a.name === b.name && a.params.every((it, index) => isSameType(it, paramOf(b, index)));
}

export function paramOf(type: CelType, index: number): CelType {
  return type.params[index] ?? DYN;
}

export function isOptional(type: CelType): boolean {
  return type.kind === "opaque" && type.name === "optional_type";
}

export function formatType({ kind, name, params }: CelType): string {
  if (kind === "null") return "null";
  if (kind === "time") return name === DURATION.name ? "duration" : "timestamp";
  if (kind === "parameter") return "dyn";
  return params.length === 0 ? name : `${name}(${params.map(formatType).join(", ")})`;
}

/** Follows steps that are field names, `@items`, `@keys` or `@values`. */
export function typeAt(root: CelType | undefined, steps: readonly string[]): CelType | undefined {
  return steps.reduce((type, step) => {
    if (step === "@keys") return type?.kind === "map" ? type.params[0] : undefined;
    if (step !== "@items" && step !== "@values") return type?.fields?.get(step)?.type;
    return type?.kind === "list" || type?.kind === "map" ? type.params.at(-1) : undefined;
  }, root);
}
