import { formatDurationMs } from "../../api/duration.ts";
import { isRecord, type JsonObject } from "../../api/json.ts";
import { formatUnits } from "../../api/quantity.ts";
import { KUBELET_SETTINGS, type KubeletSettings } from "../../config/kubelet-arguments.ts";
import type { AgentConfig } from "../config.ts";
import { CONTAINERD_SOCKET } from "../runtime/paths.ts";

/** The settings in force, as a KubeletConfiguration. It has those that proa takes, and a few that it fixes. */
export function renderConfigz(config: AgentConfig, inUse: { port: number; cgroupDriver: string }): object {
  const kubeletconfig: JsonObject = {
    enableServer: true,
    authentication: { anonymous: { enabled: false }, webhook: { enabled: true } },
    authorization: { mode: "Webhook" },
    clusterDomain: config.clusterDomain,
    clusterDNS: [config.clusterDns],
    resolvConf: config.resolvConf,
    containerRuntimeEndpoint: config.containerRuntimeEndpoint ?? `unix://${CONTAINERD_SOCKET}`,
  };
  for (const [field, { key }] of Object.entries(KUBELET_SETTINGS)) {
    const value = config.kubelet[field as keyof KubeletSettings];
    const isEmpty = value === undefined || (typeof value === "object" && Object.keys(value).length === 0);
    if (!isEmpty) setAt(kubeletconfig, key.split("."), shown(field, value));
  }
  return { kubeletconfig: { ...kubeletconfig, ...inUse } };
}

// A field's name ends in its unit.
function shown(field: string, value: unknown): unknown {
  if (typeof value === "number" && field.endsWith("Ms")) return formatDurationMs(value);
  if (typeof value === "number" && field.endsWith("Bytes")) return formatUnits(value, "binary");
  if (!isRecord(value)) return value;
  return value.text ?? Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, shown(field, inner)]));
}

function setAt(object: JsonObject, [name = "", ...rest]: string[], value: unknown): JsonObject {
  const inner = object[name];
  object[name] = rest.length === 0 ? value : setAt(isRecord(inner) ? inner : {}, rest, value);
  return object;
}
