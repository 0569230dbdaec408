import type { APIGroupDiscovery, APIResourceDiscovery } from "../../../api/generated/apidiscovery-v2.ts";
import type { APIGroup, APIResource, APIResourceList } from "../../../api/generated/meta-v1.ts";
import { apiVersionOf } from "../../../api/object.ts";
import type { ResourceFacts } from "../../../api/schema-table.ts";

/** The discovery documents, in both the old form, one a group, and the aggregated one. */

type Served = readonly ResourceFacts[];

export function apiGroups(served: Served): APIGroup[] {
  return Array.from(byGroupAndVersion(served), ([name, byVersion]) => {
    const versions = Array.from(byVersion.keys(), (version) => ({
      groupVersion: apiVersionOf({ group: name, version }),
      version,
    }));
    return { name, versions, preferredVersion: versions[0] ?? { groupVersion: "", version: "" } };
  });
}

export function apiResourceList(served: Served, group: string, version: string): APIResourceList | undefined {
  const resources = byGroupAndVersion(served).get(group)?.get(version)?.flatMap(apiResources);
  return (
    resources && {
      kind: "APIResourceList",
      apiVersion: "v1",
      groupVersion: apiVersionOf({ group, version }),
      resources,
    }
  );
}

export function aggregatedGroups(served: Served): APIGroupDiscovery[] {
  return Array.from(byGroupAndVersion(served), ([name, byVersion]) => ({
    metadata: name === "" ? {} : { name },
    versions: Array.from(byVersion, ([version, all]) => ({
      version,
      resources: all.map(aggregatedResource),
      freshness: "Current",
    })),
  }));
}

function byGroupAndVersion(served: Served): Map<string, Map<string, ResourceFacts[]>> {
  const groups = Map.groupBy(served, ({ group }) => group);
  return new Map(Array.from(groups, ([group, all]) => [group, Map.groupBy(all, ({ version }) => version)]));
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

function aggregatedResource(facts: ResourceFacts): APIResourceDiscovery {
  const { plural, singular, namespaced, kind, verbs, shortNames, categories } = facts;
  const subresources = facts.subresources.map(({ name, group = "", version = "", kind, verbs }) => {
    return { subresource: name, responseKind: { group, version, kind }, verbs };
  });
  return {
    resource: plural,
    responseKind: { group: "", version: "", kind },
    scope: namespaced ? "Namespaced" : "Cluster",
    singularResource: singular,
    verbs,
    shortNames,
    categories,
    subresources: subresources.length > 0 ? subresources : undefined,
  };
}
