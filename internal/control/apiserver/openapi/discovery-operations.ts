import { apiVersionOf } from "../../../api/object.ts";
import type { ResourceFacts } from "../../../api/schema-table.ts";
import { MEDIA_TYPES } from "../registry/decode.ts";
import { capitalize, nameOfGroup, type Operation } from "./operations.ts";

/** The list of a version's resources. */
export function versionDiscoveryOf({ group, version }: ResourceFacts): Operation {
  const path = `${group === "" ? "/api" : "/apis"}/${apiVersionOf({ group, version })}/`;
  const name = nameOfGroup(group);
  return read(
    path,
    `get${capitalize(name)}${capitalize(version)}APIResources`,
    `${name}_${version}`,
    "APIResourceList",
  );
}

/** The list of a group's versions, and the list of groups above it. */
export function groupDiscoveryOf({ group }: ResourceFacts): Operation[] {
  if (group === "") return [read("/api/", "getCoreAPIVersions", "core", "APIVersions")];
  const name = nameOfGroup(group);
  return [
    read("/apis/", "getAPIVersions", "apis", "APIGroupList"),
    read(`/apis/${group}/`, `get${capitalize(name)}APIGroup`, name, "APIGroup"),
  ];
}

function read(path: string, id: string, tag: string, kind: string): Operation {
  const answer = { type: `meta.v1.${kind}`, codes: [200], mediaTypes: Object.values(MEDIA_TYPES) };
  return { path, method: "get", id, tag, parameters: [], answer };
}
