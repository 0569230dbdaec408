import type { Target } from "./engine/fuzz.ts";

export const TARGETS: Target[] = Object.values(
  import.meta.glob("./targets/*.ts", { eager: true, import: "targets" }),
).flat();

/** Exported parsers that have no target, and why. */
export const WITHOUT_TARGET: Record<string, string> = {
  "control/apiserver/bootstrap/default-set.ts parseObjects": "reads only text that is compiled in",
  "control/apiserver/registry/decode.ts decodeBody": "api-server.test.ts reaches it, with every kind",
  "control/apiserver/registry/decode.ts decodeDeleteOptions": "api-server.test.ts reaches it",
  "control/apiserver/registry/selection.ts parseSelection": "api-server.test.ts reaches it",
  "control/resources/apiextensions/stored.ts decodeOutline": "reads only what the API server checked and stored",
  "control/resources/apiextensions/stored.ts decodeSchema": "reads only what the API server checked and stored",
  "control/resources/service/node-port-record.ts decodeNodePorts": "reads only the API server's own record",
  "routing/sites.ts decodeSites": "is gunzip and JSON.parse, with no parsing of ours",
  "sandbox/cgroups.ts parseHierarchies": "is for test hosts, and not in the executable",
  "sandbox/procfs.ts parseMounts": "is for test hosts, and not in the executable",
};
