import { clone, deepEqual, isRecord } from "../../../internal/api/json.ts";
import type { Field, Struct } from "../../../internal/api/schema.ts";
import { plausibleValueFor, valuesFor, wrongValueFor } from "./values.ts";

type Path = (string | number)[];

/** One change to a seed. An undefined value removes the field. */
export interface Mutation {
  path: Path;
  value: unknown;
  isWrongType?: boolean;
}

const MAP_KEYS = ["other", "example.com/other", "Not valid!"];

/**
 * Every field of every struct in the object: missing, empty, wrong-typed, plausible and out of range. A field that
 * `seen` already has, from an earlier seed, is passed over.
 */
export function* mutationsOf(struct: Struct, object, seen: Set<string>, path: Path = []): Generator<Mutation> {
  for (const field of struct.properties.values()) {
    const at = [...path, field.name];
    const value = object[field.name];
    // The same field may follow other rules beside other neighbours, as in a volume of another type.
    const id = `${dotted(at, "[]")} ${value === undefined ? "absent" : Object.keys(object).sort()}`;
    if (!seen.has(id)) {
      seen.add(id);
      yield { path: at, value: wrongValueFor(field), isWrongType: true };
      yield* changesOf(field, value, at).filter((change) => !deepEqual(change.value, value));
    }
    if (field.scalar !== undefined || !(isRecord(value) || Array.isArray(value))) continue;
    const children = field.shape === undefined ? [[undefined, value]] : Object.entries(value);
    for (const [key, child] of children) {
      const step = key === undefined ? [] : [field.shape === "list" ? Number(key) : key];
      yield* mutationsOf(field.struct, child, seen, [...at, ...step]);
    }
  }
}

function* changesOf(field: Field, current, path: Path): Generator<Mutation> {
  yield { path, value: undefined };
  const values = valuesFor(field);
  if (field.shape === undefined) {
    for (const value of values) yield { path, value };
  } else if (field.shape === "list") {
    const items = current ?? [];
    yield { path, value: [] };
    for (const value of values) yield { path, value: [...items, value] };
    if (items.length > 0) yield { path, value: [...items, items[0]] };
    if (items.length > 1) yield { path, value: items.toReversed() };
  } else {
    const [firstKey = "other", firstValue = plausibleValueFor(field)] = Object.entries(current ?? {})[0] ?? [];
    yield { path, value: {} };
    for (const value of values) yield { path, value: { ...current, [firstKey]: value } };
    for (const key of MAP_KEYS) yield { path, value: { ...current, [key]: firstValue } };
  }
}

export function mutated(object, { path, value }: Mutation) {
  const copy = clone(object);
  let parent = copy;
  for (const step of path.slice(0, -1)) {
    parent[step] ??= {};
    parent = parent[step];
  }
  parent[path.at(-1)] = value;
  return copy;
}

export function dotted(path: Path, index?: string): string {
  return path
    .map((step) => (typeof step === "number" ? (index ?? `[${step}]`) : `.${step}`))
    .join("")
    .slice(1);
}

export function describeMutation({ path, value }: Mutation): string {
  return `${dotted(path)} = ${JSON.stringify(value)
    ?.replace(/x{20,}/, (all) => `x*${all.length}`)
    .slice(0, 160)}`;
}
