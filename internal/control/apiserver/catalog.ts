import { API_SERVICES } from "../../api/generated/apiregistration-v1.ts";
import { compareBytes } from "../../api/json.ts";
import { apiVersionOf } from "../../api/object.ts";
import { compareVersions } from "../../api/version-order.ts";
import { apiServicesOf, type RemoteApi } from "./aggregation/api-services.ts";
import { CUSTOM_PRIORITIES } from "./aggregation/registration.ts";
import type { Pipeline } from "./registry/dispatch.ts";
import type { ServedKind } from "./registry/served-kind.ts";

// The group of APIServices has none of its own.
const FOREMOST = { groupPriorityMinimum: 20_000, versionPriority: 1000 };

/** One version of one API group, which is served either here or by an aggregated server. */
export interface ListedVersion {
  group: string;
  version: string;
  kinds: ServedKind[];
  remote?: RemoteApi;
}

/** All that the server offers, as discovery and OpenAPI list it: groups, and the versions of each, by preference. */
export function catalogOf({ cluster, registry }: Pick<Pipeline, "cluster" | "registry">): ListedVersion[] {
  const apiServices = apiServicesOf(cluster);
  const kinds = [...registry.served, ...registry.custom.served()].filter(({ facts }) => !apiServices.remote(facts));
  const listed: ListedVersion[] = [
    ...Array.from(Map.groupBy(kinds, ({ facts }) => apiVersionOf(facts)).values(), (all) => {
      const { group, version } = (all[0] as ServedKind).facts;
      return { group, version, kinds: all };
    }),
    ...apiServices.remotes.map((remote) => {
      const { group = "", version = "" } = remote.spec;
      return { group, version, kinds: [], remote };
    }),
  ];
  // A definition is served a moment before its APIService is made.
  const prioritiesOf = (it: ListedVersion) =>
    apiServices.get(it)?.spec ?? (it.group === API_SERVICES.group ? FOREMOST : CUSTOM_PRIORITIES);
  const groups = Array.from(
    Map.groupBy(listed, ({ group }) => group),
    ([name, versions]) => ({
      name,
      priority: Math.max(...versions.map((it) => prioritiesOf(it).groupPriorityMinimum)),
      versions: versions.sort(
        (a, b) =>
          prioritiesOf(b).versionPriority - prioritiesOf(a).versionPriority || compareVersions(a.version, b.version),
      ),
    }),
  );
  return groups
    .sort((a, b) => b.priority - a.priority || compareBytes(a.name, b.name))
    .flatMap(({ versions }) => versions);
}
