import { isRecord, type JsonObject, setOwn } from "../../../api/json.ts";
import {
  type Branch,
  branchesOf,
  type FieldNode,
  type FieldSet,
  isMember,
  MEMBER,
  mapBranches,
  setOf,
  withSelf,
} from "./field-set.ts";
import { type FieldType, type ListType, type ObjectType, partsOf, typeOfKey } from "./field-type.ts";
import { fieldNameOf, fieldStep, groupByStep, itemStep } from "./steps.ts";

/** The paths that a value sets. A declared field that only holds other fields is not itself one of them. */
export function fieldsOf(type: FieldType, value: unknown): FieldSet {
  const divided = partsOf(type, value);
  if (divided === undefined) return MEMBER;
  if (divided.kind === "list") return Array.isArray(value) ? setOf(false, itemBranches(divided, value)) : undefined;
  return isRecord(value) ? setOf(false, fieldBranches(divided, value)) : undefined;
}

function itemBranches(type: ListType, items: unknown[]): Branch[] {
  return [...groupByStep(type, items)].map(([step, group]) => [
    step,
    group.length > 1 ? MEMBER : withSelf(fieldsOf(type.item, group[0])),
  ]);
}

function fieldBranches(type: ObjectType, object: JsonObject): Branch[] {
  const branches: Branch[] = [];
  for (const [name, value] of Object.entries(object)) {
    if (value === undefined) continue;
    const below = fieldsOf(typeOfKey(type, name), value);
    const isEmpty = value === null || (isRecord(value) && Object.keys(value).length === 0);
    const set = isEmpty || type.declared(name) === undefined ? withSelf(below) : below;
    if (set !== undefined) branches.push([fieldStep(name), set]);
  }
  return branches;
}

/** The set with every declared field on its paths made a member, so that a struct goes with the last of its fields. */
export function withDeclaredParents(type: FieldType, set: FieldSet): FieldSet {
  if (set === undefined) return undefined;
  return mapBranches(set, isMember(set), (branch, step) => {
    const child = typeOfStep(type, step);
    const below = child === undefined ? branch : withDeclaredParents(child, branch);
    return type.kind === "object" && type.declared(fieldNameOf(step) ?? "") !== undefined ? withSelf(below) : below;
  });
}

/** Fits a set to today's schema: whoever owned a part of what has since become atomic owns all of it. */
export function fitToType(type: FieldType, set: FieldNode): FieldNode {
  if ((type.kind === "object" || type.kind === "list") && partsOf(type, undefined) === undefined) {
    return branchesOf(set).length === 0 ? set : MEMBER;
  }
  const fitted = mapBranches(set, isMember(set), (branch, step) => {
    const child = typeOfStep(type, step);
    return child === undefined ? branch : fitToType(child, branch);
  });
  return fitted ?? set;
}

function typeOfStep(type: FieldType, step: string): FieldType | undefined {
  const name = fieldNameOf(step);
  if (name === undefined) return type.kind === "list" ? type.item : undefined;
  return type.kind === "object" ? (type.declared(name) ?? type.others) : undefined;
}

/** The value without the set's members. An object or a list that loses all its parts becomes null. */
export function removeFields(type: FieldType, value: unknown, unwanted: FieldSet): unknown {
  const divided = partsOf(type, value);
  if (unwanted === undefined || divided === undefined) return value;
  if (divided.kind === "list") {
    const items = (Array.isArray(value) ? value : []).flatMap((item) => {
      const below = unwanted[itemStep(divided, item)];
      return isMember(below) ? [] : [removeFields(divided.item, item, below)];
    });
    return items.length === 0 ? null : items;
  }
  const kept: JsonObject = {};
  for (const [name, field] of Object.entries(isRecord(value) ? value : {})) {
    const below = unwanted[fieldStep(name)];
    if (field !== undefined && !isMember(below))
      setOwn(kept, name, removeFields(typeOfKey(divided, name), field, below));
  }
  return Object.keys(kept).length === 0 ? null : kept;
}
