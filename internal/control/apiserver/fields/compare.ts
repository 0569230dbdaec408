import { deepEqual, isRecord, type JsonObject, own } from "../../../api/json.ts";
import { type Branch, type FieldSet, MEMBER, setOf } from "./field-set.ts";
import { type FieldType, type ListType, type ObjectType, partsOf, typeOfKey } from "./field-type.ts";
import { fieldStep, groupByStep } from "./steps.ts";

export interface Comparison {
  /** What was added or given another value. */
  changed: FieldSet;
  removed: FieldSet;
}

type Parts = [step: string, comparison: Comparison][];

const CHANGED: Comparison = { changed: MEMBER, removed: undefined };
const REMOVED: Comparison = { changed: undefined, removed: MEMBER };
const NO_FIELDS: JsonObject = Object.freeze({});

/** How `to` differs from `from`, or undefined if it does not. Every write runs this, so equal parts cost little. */
export function compare(type: FieldType, from: unknown, to: unknown): Comparison | undefined {
  if (from === to) return undefined;
  const divided = partsOf(type, from) ?? partsOf(type, to);
  if (divided === undefined) return compareWholes(from, to);
  const parts = divided.kind === "list" ? compareItems(divided, from, to) : compareFields(divided, from, to);
  if (parts.length === 0) return isSameContainer(from, to) ? undefined : compareWholes(from, to);
  const changesForm = type.kind === "free" && to !== undefined && isRecord(from) !== isRecord(to);
  return {
    changed: setOf(from === undefined || changesForm, branchesIn(parts, "changed")),
    removed: setOf(to === undefined, branchesIn(parts, "removed")),
  };
}

function compareWholes(from: unknown, to: unknown): Comparison | undefined {
  if (to === undefined) return REMOVED;
  return deepEqual(from, to) ? undefined : CHANGED;
}

function isSameContainer(from: unknown, to: unknown): boolean {
  return Array.isArray(from) ? Array.isArray(to) : isRecord(from) && isRecord(to);
}

function compareFields(type: ObjectType, from: unknown, to: unknown): Parts {
  const before = isRecord(from) ? from : NO_FIELDS;
  const after = isRecord(to) ? to : NO_FIELDS;
  const parts: Parts = [];
  const visit = (name: string, old: unknown, value: unknown): void => {
    const comparison = old === value ? undefined : compare(typeOfKey(type, name), old, value);
    if (comparison !== undefined) parts.push([fieldStep(name), comparison]);
  };
  for (const name in after) visit(name, own(before, name), after[name]);
  for (const name in before) if (!Object.hasOwn(after, name)) visit(name, before[name], undefined);
  return parts;
}

function compareItems(type: ListType, from: unknown, to: unknown): Parts {
  if (deepEqual(from, to)) return [];
  const before = groupByStep(type, Array.isArray(from) ? from : []);
  const after = groupByStep(type, Array.isArray(to) ? to : []);
  const parts: Parts = [];
  for (const step of new Set([...after.keys(), ...before.keys()])) {
    const comparison = compareGroups(type.item, before.get(step) ?? [], after.get(step) ?? []);
    if (comparison !== undefined) parts.push([step, comparison]);
  }
  return parts;
}

/** Items that share a key, as two environment variables of one name do, are one value without parts. */
function compareGroups(type: FieldType, from: unknown[], to: unknown[]): Comparison | undefined {
  if (from.length < 2 && to.length < 2) return compare(type, from[0], to[0]);
  if (from.length >= 2 && to.length >= 2) return compareWholes(from, to);
  if (from.length >= 2) return { changed: compare(type, undefined, to[0])?.changed, removed: MEMBER };
  return { changed: MEMBER, removed: compare(type, from[0], undefined)?.removed };
}

function branchesIn(parts: Parts, side: keyof Comparison): Branch[] {
  const branches: Branch[] = [];
  for (const [step, { [side]: set }] of parts) if (set !== undefined) branches.push([step, set]);
  return branches;
}
