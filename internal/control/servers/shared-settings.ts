import { own } from "../../api/json.ts";
import { clusterSettingsOf } from "../../config/agent-config.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { OperatorError } from "../../errors/operator-error.ts";

export type SharedSettings = Record<string, string>;

/** By flag, what servers would undo for each other, or tell nodes differently, if they disagreed. */
export function sharedSettingsOf(config: ServerConfig): SharedSettings {
  const { disabled, nodePortRange, secretsEncryption } = config;
  const settings = {
    ...clusterSettingsOf(config).flags,
    "advertise-port": config.advertise.port,
    "service-node-port-range": `${nodePortRange.first}-${nodePortRange.last}`,
    "secrets-encryption": secretsEncryption.isOn,
    "disable-cloud-controller": disabled.cloud,
    "disable-helm-controller": disabled.helm,
    "disable-kube-proxy": disabled.proxy,
    "disable-network-policy": disabled.policy,
    "disable dns": disabled.dns,
    "disable ingress": disabled.ingress,
    "disable local-storage": !config.localStorage.isEnabled,
    "disable metrics-server": disabled.metrics,
    "disable servicelb": disabled.balancer,
  };
  return Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, String(value)]));
}

/** One that either side does not know, as between two releases, is left alone. */
export function mismatchOf(ours: SharedSettings, theirs: SharedSettings, server: string): OperatorError | undefined {
  const name = Object.keys(ours).find((it) => (own(theirs, it) ?? ours[it]) !== ours[it]);
  if (name === undefined) return undefined;
  return new OperatorError(
    `--${name} is ${ours[name]} here and ${theirs[name]} on ${server}: all servers must agree on it`,
    {
      fix: "give this server the same; to change it for the cluster, stop every server first",
    },
  );
}
