import type { Draft, KubeObject, Resource } from "../../../api/object.ts";

/** The default objects of one kind. */
export interface DefaultSet<T extends KubeObject = KubeObject> {
  resource: Resource<T>;
  /** As they are stored: no strategy prepares them. */
  objects: T[];
  /** What an object that is already there must become, or undefined if it may stay as it is. */
  repair?(existing: T, wanted: T): T | undefined;
  /** Whether it differs in what no update may change, and so must be made anew. */
  isBeyondRepair?(existing: T, wanted: T): boolean;
  /** Whether it is a default of an earlier start that this one has no use for. */
  isObsolete?(existing: T): boolean;
}

/** An object that lacks only what seeding adds. */
export function unstored<T extends KubeObject>(object: Draft<T>): T {
  return object as T;
}

/** Reads a section of the generated file, and gives each object the metadata that all of them share. */
export function parseObjects<T extends KubeObject>(lines: string[], shared: Partial<KubeObject["metadata"]>): T[] {
  return lines.map((line) => {
    const object = JSON.parse(line) as T;
    const labels = object.metadata.labels ? { ...shared.labels, ...object.metadata.labels } : shared.labels;
    object.metadata = { ...object.metadata, ...shared, labels };
    return object;
  });
}
