import type { ManagedFieldsEntry } from "../../../api/generated/meta-v1.ts";
import { difference, type FieldSet, intersection, setOfPaths, union } from "./field-set.ts";
import { fieldsOwnedBy, identityOf, type Managers, withFields } from "./managers.ts";

/** Carries ownership between an object and a view of it, such as `scale`. */
export interface ViewMapping {
  objectVersion: string;
  viewVersion: string;
  /** From each of the view's paths to the object's. */
  fieldPaths: Record<string, string>;
}

/** The managers of the fields that the view shows, under the view's names for them. */
export function managersOfView({ viewVersion, fieldPaths }: ViewMapping, managers: Managers): Managers {
  const toView = Object.entries(fieldPaths).map(([inView, inObject]): Pair => [inObject, inView]);
  return managers.flatMap((entry) => withFields({ ...entry, apiVersion: viewVersion }, translate(entry, toView)));
}

/** The object's managers, once those of its view have become `ofView`. */
export function managersFromView(mapping: ViewMapping, managers: Managers, ofView: Managers): Managers {
  const toObject = Object.entries(mapping.fieldPaths);
  const shown = setOfPaths(Object.values(mapping.fieldPaths));
  const claims = ofView.map((entry) => ({ ...entry, apiVersion: mapping.objectVersion }));
  const unmatched = new Map(claims.map((claim) => [identityOf(claim), claim]));
  const updated = managers.flatMap((entry) => {
    const claim = unmatched.get(identityOf(entry));
    unmatched.delete(identityOf(entry));
    // As upstream, a manager that holds on to any part of the view keeps all that it had.
    const owned = fieldsOwnedBy(entry);
    return withFields(entry, claim ? union(owned, translate(claim, toObject)) : difference(owned, shown));
  });
  const added = [...unmatched.values()];
  // Upstream gives these no time.
  return [
    ...updated,
    ...added.flatMap((claim) => withFields({ ...claim, time: undefined }, translate(claim, toObject))),
  ];
}

type Pair = [from: string, to: string];

function translate(entry: ManagedFieldsEntry, pairs: Pair[]): FieldSet {
  const owned = pairs.filter(([from]) => intersection(setOfPaths([from]), fieldsOwnedBy(entry)) !== undefined);
  return setOfPaths(owned.map(([, to]) => to));
}
