import { conform } from "../../../api/codec/conform.ts";
import type { APIGroupDiscoveryList, APIResourceDiscovery } from "../../../api/generated/apidiscovery-v2.ts";
import type { APIResource, APIResourceList } from "../../../api/generated/meta-v1.ts";
import { structOf } from "../../../api/schema.ts";
import { DISCOVERY_TYPE } from "../../../client/http/json-transport.ts";
import type { Caller } from "../registry/served-kind.ts";
import type { RemoteApi } from "./api-services.ts";
import { type Fetched, fetchDocument } from "./fetch.ts";

/** What an aggregated server serves, by its aggregated discovery, or else by its list for this version. */
export async function discoverResources(
  remote: RemoteApi,
  versionList: Fetched,
  caller: Caller,
): Promise<APIResourceDiscovery[]> {
  const { group, version } = remote.spec;
  const groups = await fetchGroups(remote, caller).catch(() => undefined);
  const listed = groups
    ?.find(({ metadata }) => metadata.name === group)
    ?.versions?.find((it) => it.version === version);
  if (listed !== undefined) return listed.resources ?? [];
  return asAggregated(
    conform<APIResourceList>(structOf("meta.v1.APIResourceList"), versionList.json()).resources ?? [],
  );
}

async function fetchGroups(remote: RemoteApi, caller: Caller): Promise<APIGroupDiscoveryList["items"]> {
  const fetched = await fetchDocument(remote, { path: "/apis", headers: { accept: DISCOVERY_TYPE } }, caller);
  return conform<APIGroupDiscoveryList>(structOf("apidiscovery.v2.APIGroupDiscoveryList"), fetched.json()).items;
}

/** A subresource may come without its resource, as each metric of the custom metrics API does. */
function asAggregated(listed: APIResource[]): APIResourceDiscovery[] {
  const byResource = Map.groupBy(listed, ({ name }) => name.split("/")[0] ?? "");
  const kindOf = ({ group = "", version = "", kind = "" }: Partial<APIResource> = {}) => ({ group, version, kind });
  return Array.from(byResource, ([resource, all]) => {
    const own = all.find(({ name }) => name === resource);
    const subresources = all
      .filter(({ name }) => name !== resource)
      .map((it) => ({
        subresource: it.name.slice(resource.length + 1),
        responseKind: it.kind === "" ? undefined : kindOf(it),
        verbs: it.verbs,
      }));
    return {
      resource,
      responseKind: kindOf(own),
      scope: (own ?? all[0])?.namespaced ? "Namespaced" : "Cluster",
      singularResource: own?.singularName ?? "",
      verbs: own?.verbs ?? null,
      shortNames: own?.shortNames,
      categories: own?.categories,
      subresources: subresources.length > 0 ? subresources : undefined,
    };
  });
}
