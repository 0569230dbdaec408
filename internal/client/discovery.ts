import type { APIGroupDiscovery } from "../api/generated/apidiscovery-v2.ts";
import type { ServedResource } from "./transport.ts";

const STALE = "Stale";

export function staleVersions(groups: readonly APIGroupDiscovery[]): string[] {
  return groups.flatMap(({ metadata, versions = [] }) =>
    versions.flatMap(({ version, freshness }) => (freshness === STALE ? [`${metadata.name}/${version}`] : [])),
  );
}

/** Each resource of aggregated discovery once, in the first version that has it. */
export function preferredResources(groups: readonly APIGroupDiscovery[]): ServedResource[] {
  return groups.flatMap(({ metadata, versions = [] }) => {
    const preferred = new Map<string, ServedResource>();
    for (const { version, resources = [] } of versions.filter(({ freshness }) => freshness !== STALE)) {
      for (const { resource: plural, responseKind, scope, verbs } of resources) {
        if (preferred.has(plural) || !responseKind?.kind) continue;
        const names = { group: metadata.name ?? "", version, plural, kind: responseKind.kind };
        preferred.set(plural, { ...names, namespaced: scope === "Namespaced", verbs: verbs ?? [] });
      }
    }
    return [...preferred.values()];
  });
}
