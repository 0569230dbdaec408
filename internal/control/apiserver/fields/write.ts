import type { ManagedFieldsEntry } from "../../../api/generated/meta-v1.ts";
import { type Comparison, compare } from "./compare.ts";
import { difference, type FieldSet, intersection } from "./field-set.ts";
import type { FieldType } from "./field-type.ts";
import { type IgnoredFields, withoutIgnored } from "./ignored.ts";
import { fieldsOwnedBy, type Managers, withFields } from "./managers.ts";

/** One write, as field ownership sees it. The objects that go with it never hold `managedFields`. */
export interface Write {
  manager: string;
  subresource: string;
  time: string;
  /** The version that the writer uses. */
  apiVersion: string;
  type: FieldType;
  /** What the URL shows before anything is set. */
  blank(): object;
  ignored: IgnoredFields;
  /** A manager's fields are named as in the version that it used. Undefined for one that this kind does not have. */
  typeIn(apiVersion: string): FieldType | undefined;
  convert(object: unknown, from: string, to: string): unknown;
  /** The object as the writer would read it back, where a conversion to the stored version fills something in. */
  readBack(object: unknown): unknown;
}

export function entryOf(write: Write, operation: "Apply" | "Update", time: string | undefined): ManagedFieldsEntry {
  const { manager, apiVersion, subresource } = write;
  return { manager: manager || "unknown", operation, apiVersion, time, subresource: subresource || undefined };
}

export interface Conflict {
  owner: ManagedFieldsEntry;
  fields: FieldSet;
}

export interface Handover {
  /** What the write changes, in the writer's version. */
  changed: FieldSet;
  /** The managers, less what the write changes or removes. */
  remaining: ManagedFieldsEntry[];
  conflicts: Conflict[];
}

/** What managers lose when `live` becomes `object`. Those of an unknown version lose all. */
export function handOver(write: Write, live: unknown, object: unknown, managers: Managers): Handover {
  const own = compareIn(write, write.apiVersion, live, object);
  const comparisons = new Map([[write.apiVersion, own]]);
  const conflicts: Conflict[] = [];
  const remaining = managers.flatMap((owner) => {
    const { apiVersion = "" } = owner;
    if (!comparisons.has(apiVersion)) comparisons.set(apiVersion, compareIn(write, apiVersion, live, object));
    const comparison = comparisons.get(apiVersion);
    if (comparison === undefined) return [];
    // Each step walks what the owner has, so many owners cost no more than their entries are long.
    const owned = fieldsOwnedBy(owner);
    const taken = intersection(owned, comparison.changed);
    if (taken !== undefined) conflicts.push({ owner, fields: taken });
    return withFields(owner, difference(difference(owned, taken), comparison.removed));
  });
  return { changed: own?.changed, remaining, conflicts };
}

function compareIn(write: Write, apiVersion: string, live: unknown, object: unknown): Comparison | undefined {
  const type = write.typeIn(apiVersion);
  if (type === undefined) return undefined;
  const [from, to] = [live, object].map((it) => write.convert(it, write.apiVersion, apiVersion));
  const { changed, removed } = compare(type, from, to) ?? {};
  return { changed: withoutIgnored(changed, write.ignored), removed: withoutIgnored(removed, write.ignored) };
}
