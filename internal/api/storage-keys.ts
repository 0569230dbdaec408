import { groupResourceOf, type Resource } from "./object.ts";
import { RESOURCE_FACTS } from "./schema.ts";

/** Where the store keeps each resource. These are upstream's keys, so that data can move between the two. */

type Named = Pick<Resource, "group" | "plural">;

export const REGISTRY_PREFIX = "/registry/";

const IRREGULAR_PREFIXES = new Map([
  ["apiservices.apiregistration.k8s.io", "apiregistration.k8s.io/apiservices"],
  ["customresourcedefinitions.apiextensions.k8s.io", "apiextensions.k8s.io/customresourcedefinitions"],
  ["endpoints", "services/endpoints"],
  ["ingresses.networking.k8s.io", "ingress"],
  ["nodes", "minions"],
  ["replicationcontrollers", "controllers"],
  ["services", "services/specs"],
]);

/** What follows `/registry/` in the keys of a built-in resource. */
export function storagePrefixOf(resource: Named): string {
  return IRREGULAR_PREFIXES.get(groupResourceOf(resource)) ?? resource.plural;
}

// Where two groups serve the same objects, as with Events, they are stored as the core group's.
const BY_PREFIX = new Map<string, Named>(
  RESOURCE_FACTS.toSorted((a, b) => b.group.length - a.group.length).map((facts) => [storagePrefixOf(facts), facts]),
);

/** Undefined for a key outside the registry. */
export function resourceAtKey(key: string): Named | undefined {
  if (!key.startsWith(REGISTRY_PREFIX)) return undefined;
  const [first = "", second = ""] = key.slice(REGISTRY_PREFIX.length).split("/", 2);
  if (first.includes(".")) return { group: first, plural: second };
  return BY_PREFIX.get(first) ?? BY_PREFIX.get(`${first}/${second}`) ?? { group: "", plural: first };
}
