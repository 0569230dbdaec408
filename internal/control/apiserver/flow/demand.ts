import type { Target } from "../http/access.ts";
import type { Registry } from "../registry/registry.ts";

const OBJECTS_PER_SEAT = 100;

/** A list takes a seat for every hundred objects that it may have to read, and anything else one. */
export function seatsFor({ access, query }: Target, registry: Registry): number {
  if ("path" in access || access.name !== "" || !["list", "deletecollection"].includes(access.verb)) return 1;
  const kind = registry.find(access);
  const isStored = kind !== undefined && kind.strategy.answer === undefined && kind.strategy.compute === undefined;
  const stored = isStored ? kind.storage.collection.size : 0;
  const isFiltered = Boolean(access.fieldSelector?.length || access.labelSelector?.length);
  const limit = isFiltered ? 0 : Number(query.get("limit"));
  return Math.ceil(Math.min(stored, limit > 0 ? limit : Infinity) / OBJECTS_PER_SEAT) || 1;
}
