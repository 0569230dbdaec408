import type {
  APIGroupDiscovery,
  APIResourceDiscovery,
  APIVersionDiscovery,
} from "../../../api/generated/apidiscovery-v2.ts";
import type { APIGroup, APIResource, APIResourceList } from "../../../api/generated/meta-v1.ts";
import { apiVersionOf } from "../../../api/object.ts";
import type { ResourceFacts } from "../../../api/schema-table.ts";
import { apiServicesOf } from "../aggregation/api-services.ts";
import type { ListedVersion } from "../catalog.ts";
import type { Cluster } from "../cluster.ts";
import { CustomKind } from "../custom/custom-kind.ts";
import type { ServedKind } from "../registry/served-kind.ts";

/** The discovery documents, in both the old form, one a group, and the aggregated one. */

type Catalog = readonly ListedVersion[];

const NOT_WHILE_TERMINATING = ["create", "update", "patch"];

export function apiGroups(catalog: Catalog): APIGroup[] {
  return Array.from(byGroup(catalog), ([name, listed]) => {
    const versions = listed.map((it) => ({ groupVersion: apiVersionOf(it), version: it.version }));
    return { name, versions, preferredVersion: versions[0] ?? { groupVersion: "", version: "" } };
  });
}

export function apiResourceList(catalog: Catalog, group: string, version: string): APIResourceList | undefined {
  const listed = catalog.find((it) => it.group === group && it.version === version);
  const resources = listed?.kinds.map(factsShown).flatMap(apiResources);
  return (
    resources && {
      kind: "APIResourceList",
      apiVersion: "v1",
      groupVersion: apiVersionOf({ group, version }),
      resources,
    }
  );
}

export function aggregatedGroups(catalog: Catalog, cluster: Cluster): APIGroupDiscovery[] {
  const describe = ({ version, kinds, remote }: ListedVersion): APIVersionDiscovery => {
    if (remote === undefined) return { version, resources: kinds.map(aggregatedResource), freshness: "Current" };
    const resources = apiServicesOf(cluster).offers.get(remote.metadata.name)?.resources;
    return {
      version,
      resources: resources?.length ? resources : undefined,
      freshness: resources ? "Current" : "Stale",
    };
  };
  return Array.from(byGroup(catalog), ([name, listed]) => ({
    metadata: name === "" ? {} : { name },
    versions: listed.map(describe),
  }));
}

function byGroup(catalog: Catalog): Map<string, ListedVersion[]> {
  return Map.groupBy(catalog, ({ group }) => group);
}

function factsShown(kind: ServedKind): ResourceFacts {
  const { facts } = kind;
  if (!(kind instanceof CustomKind && kind.definition.isTerminating)) return facts;
  return { ...facts, verbs: facts.verbs.filter((verb) => !NOT_WHILE_TERMINATING.includes(verb)) };
}

function apiResources(facts: ResourceFacts): APIResource[] {
  const { plural, singular, namespaced, kind, verbs, shortNames, categories, storageVersionHash } = facts;
  return [
    { name: plural, singularName: singular, namespaced, kind, verbs, shortNames, categories, storageVersionHash },
    ...facts.subresources.map(({ name, ...rest }) => ({
      name: `${plural}/${name}`,
      singularName: "",
      namespaced,
      ...rest,
    })),
  ];
}

function aggregatedResource(served: ServedKind): APIResourceDiscovery {
  const facts = factsShown(served);
  // Upstream leaves out the group and version of a built-in kind where they are those of the list.
  const own =
    served instanceof CustomKind ? { group: facts.group, version: facts.version } : { group: "", version: "" };
  const { plural, singular, namespaced, kind, verbs, shortNames, categories } = facts;
  const subresources = facts.subresources.map(({ name, group = own.group, version = own.version, kind, verbs }) => {
    return { subresource: name, responseKind: { group, version, kind }, verbs };
  });
  return {
    resource: plural,
    responseKind: { ...own, kind },
    scope: namespaced ? "Namespaced" : "Cluster",
    singularResource: singular,
    verbs,
    shortNames,
    categories,
    subresources: subresources.length > 0 ? subresources : undefined,
  };
}
