import { DecodeError } from "../../../api/codec/decode-error.ts";
import type { ManagedFieldsEntry } from "../../../api/generated/meta-v1.ts";
import { compareBytes, deepEqual, deepFreeze } from "../../../api/json.ts";
import { type FieldNode, type FieldSet, readFieldSet, union } from "./field-set.ts";

/** The entries of `metadata.managedFields`. They are never changed: one that a write leaves alone is shared. */
export type Managers = readonly ManagedFieldsEntry[];

export const MAX_UPDATERS = 10;
const OLD_UPDATES_MANAGER = "ancient-changes";

export function fieldsOwnedBy({ fieldsV1 }: ManagedFieldsEntry): FieldSet {
  for (const _step in fieldsV1) return fieldsV1 as FieldNode;
  return undefined;
}

/** The entry with these fields in place of its own, or no entry if there are none. */
export function withFields(entry: ManagedFieldsEntry, fields: FieldSet): ManagedFieldsEntry[] {
  if (fields === undefined) return [];
  return [fields === entry.fieldsV1 ? entry : { ...entry, fieldsType: "FieldsV1", fieldsV1: fields }];
}

/** An applier has one entry, whichever version it uses. An updater has one for each. */
export function isSameManager(a: ManagedFieldsEntry, b: ManagedFieldsEntry): boolean {
  const isAlike = a.manager === b.manager && a.operation === b.operation && a.subresource === b.subresource;
  return isAlike && (a.operation === "Apply" || a.apiVersion === b.apiVersion);
}

/** As `isSameManager`, for many entries. */
export function identityOf({ manager, operation, apiVersion, subresource }: ManagedFieldsEntry): string {
  return JSON.stringify({
    manager,
    operation,
    apiVersion: operation === "Apply" ? undefined : apiVersion,
    subresource,
  });
}

/**
 * Reads the entries that a client or an admission plugin wrote. Most are `known` ones sent back, and those are not read
 * again. Throws a `DecodeError` if any is malformed.
 */
export function readManagers(given: Managers, known: Managers): Managers {
  if (deepEqual(given, known)) return known;
  const read = given.map((entry): ManagedFieldsEntry => {
    const { operation, apiVersion, fieldsType, fieldsV1 } = entry;
    if (operation !== "Apply" && operation !== "Update") throw new DecodeError("operation must be `Apply` or `Update`");
    if (!apiVersion) throw new DecodeError("apiVersion must not be empty");
    if (fieldsType !== "FieldsV1") throw new DecodeError("fieldsType must be `FieldsV1`");
    return { ...entry, fieldsV1: readFieldSet(fieldsV1) ?? {} };
  });
  return [...new Map(read.map((entry) => [identityOf(entry), entry])).values()];
}

/** In the form and order in which an object holds them. They are frozen, so whoever edits them must replace them. */
export function toManagedFields(managers: Managers): ManagedFieldsEntry[] | undefined {
  return managers.length === 0 ? undefined : deepFreeze(managers.toSorted(compareEntries));
}

function compareEntries(a: ManagedFieldsEntry, b: ManagedFieldsEntry): number {
  for (const key of ["operation", "time", "manager", "apiVersion", "subresource"] as const) {
    const order = compareBytes(a[key] ?? "", b[key] ?? "");
    if (order !== 0) return order;
  }
  return 0;
}

/** Folds the oldest updaters into one for each version, until few enough are left. */
export function capUpdaters(managers: Managers): Managers {
  const updaters = managers.filter(({ operation }) => operation === "Update");
  let excess = updaters.length - MAX_UPDATERS;
  if (excess <= 0) return managers;
  const folded = new Map<string | undefined, ManagedFieldsEntry[]>();
  for (const entry of updaters.sort(compareEntries)) {
    if (excess === 0) break;
    const group = folded.get(entry.apiVersion);
    if (group === undefined) folded.set(entry.apiVersion, [entry]);
    else {
      group.push(entry);
      excess--;
    }
  }
  const groups = [...folded.values()].filter((group) => group.length > 1);
  for (const group of groups) {
    const bucket = { manager: OLD_UPDATES_MANAGER, operation: "Update", apiVersion: group[0]?.apiVersion };
    const earlier = updaters.find((entry) => isSameManager(entry, bucket));
    if (earlier !== undefined && !group.includes(earlier)) group.unshift(earlier);
  }
  const gone = new Set(groups.flat());
  return [...managers.filter((entry) => !gone.has(entry)), ...groups.flatMap(foldEntries)];
}

function foldEntries(group: ManagedFieldsEntry[]): ManagedFieldsEntry[] {
  const { apiVersion, time } = group.at(-1) ?? {};
  const bucket = { manager: OLD_UPDATES_MANAGER, operation: "Update", apiVersion, time };
  return withFields(bucket, fieldsOwnedByAny(group));
}

/** In halves, so that many entries cost little more than their size. */
export function fieldsOwnedByAny(managers: Managers): FieldSet {
  if (managers.length < 2) return managers[0] && fieldsOwnedBy(managers[0]);
  const half = managers.length >> 1;
  return union(fieldsOwnedByAny(managers.slice(0, half)), fieldsOwnedByAny(managers.slice(half)));
}

export function differOnlyInTime(a: Managers, b: Managers): boolean {
  if (a.length !== b.length || a.every((entry, index) => entry === b[index])) return false;
  const others = new Map(b.map((entry) => [identityOf(entry), entry]));
  return a.every((entry) => {
    const other = others.get(identityOf(entry));
    return other !== undefined && other.apiVersion === entry.apiVersion && deepEqual(other.fieldsV1, entry.fieldsV1);
  });
}
