import type { ManagedFieldsEntry } from "../../../api/generated/meta-v1.ts";
import { difference, type FieldSet, intersection, union } from "./field-set.ts";
import type { FieldType } from "./field-type.ts";
import { fieldsOwnedBy, fieldsOwnedByAny, type Managers } from "./managers.ts";
import { fieldsOf, removeFields, withDeclaredParents } from "./members.ts";
import type { Write } from "./write.ts";

/** Removes what the applier set `last` time and none of the `managers`, its own new entry among them, owns now. */
export function prune(write: Write, merged: unknown, last: ManagedFieldsEntry, managers: Managers): unknown {
  const { apiVersion: lastVersion = "" } = last;
  const lastType = write.typeIn(lastVersion);
  if (lastType === undefined) return merged;
  const inVersion = (apiVersion: string): unknown => write.convert(merged, write.apiVersion, apiVersion);
  const lastFields = withDeclaredParents(lastType, fieldsOwnedBy(last));
  const whole = inVersion(lastVersion);
  // Start with none of what it had set, and put back what is owned in each version.
  let pruned = { apiVersion: lastVersion, object: removeFields(lastType, whole, lastFields) };
  const byVersion = Map.groupBy(managers, ({ apiVersion = "" }) => apiVersion);
  for (const apiVersion of new Set([lastVersion, ...byVersion.keys()])) {
    const [type, owners] = [write.typeIn(apiVersion), byVersion.get(apiVersion)];
    if (type === undefined || owners === undefined) continue;
    const present = presentIn(type, write.convert(pruned.object, pruned.apiVersion, apiVersion));
    const kept = union(present, withDeclaredParents(type, fieldsOwnedByAny(owners)));
    const full = inVersion(apiVersion);
    pruned = { apiVersion, object: removeFields(type, full, difference(presentIn(type, full), kept)) };
  }
  // What nobody ever owned, such as a default, stays unless what holds it goes.
  const left = presentIn(lastType, write.convert(pruned.object, pruned.apiVersion, lastVersion));
  const dropped = intersection(difference(presentIn(lastType, whole), left), lastFields);
  return write.convert(removeFields(lastType, whole, dropped), lastVersion, write.apiVersion);
}

function presentIn(type: FieldType, object: unknown): FieldSet {
  return withDeclaredParents(type, fieldsOf(type, object));
}
