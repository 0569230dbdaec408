import type { UpdateRules } from "../registry/strategy.ts";
import { difference, type FieldSet, isMember, mapBranches, setOfPaths } from "./field-set.ts";
import { fieldStep } from "./steps.ts";

export type IgnoredFields = UpdateRules<unknown>["ignoredFields"];

const ANY_ITEM = fieldStep("*");
const SERVERS_OWN = [
  "name",
  "namespace",
  "creationTimestamp",
  "selfLink",
  "uid",
  "generation",
  "resourceVersion",
  "managedFields",
];

let unowned: FieldSet;
const patterns = new WeakMap<object, FieldSet>();

/** Leaves out what identifies an object or is the server's to set, which nobody owns. */
export function withoutIdentity(set: FieldSet): FieldSet {
  unowned ??= setOfPaths(["apiVersion", "kind", "metadata", ...SERVERS_OWN.map((name) => `metadata.${name}`)]);
  return difference(set, unowned);
}

/** Leaves out what the URL of a write cannot change. */
export function withoutIgnored(set: FieldSet, ignored: IgnoredFields): FieldSet {
  if (set === undefined || ignored === undefined) return set;
  if (!patterns.has(ignored)) patterns.set(ignored, setOfPaths(ignored));
  return outside(set, patterns.get(ignored));
}

function outside(set: FieldSet, pattern: FieldSet): FieldSet {
  if (set === undefined || pattern === undefined) return set;
  if (isMember(pattern)) return undefined;
  return mapBranches(set, isMember(set), (branch, step) => outside(branch, pattern[step] ?? pattern[ANY_ITEM]));
}
