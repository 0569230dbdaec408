import { OperatorError } from "../errors/operator-error.ts";
import { Flags, type FlagValues } from "./flags.ts";
import { DNS_PART_NAMES, type HostFacts, type NodeConfig, resolveNodeConfig } from "./node-config.ts";
import type { AgentFlag } from "./node-flags.ts";
import { badValue, readNamedValues, readPath } from "./values.ts";

export interface AgentCommandConfig extends NodeConfig {
  kubeconfig: string;
  /** The proxy and DNS read EndpointSlices, which a node's own credentials may not. */
  proxyKubeconfig: string | undefined;
  offlineRestart: boolean;
  disabled: { proxy: boolean; dns: boolean };
}

/** Checks the flags of `proa agent` and fills in the defaults. */
export function resolveAgentConfig(values: FlagValues<AgentFlag>, host: HostFacts): AgentCommandConfig {
  const flags = new Flags(values);
  const kubeconfig = flags.one("kubeconfig", readPath);
  if (kubeconfig === undefined) {
    throw new OperatorError("an agent needs an API server to work for", { fix: "name one with --kubeconfig FILE" });
  }
  const parts = flags.all("disable", (flag, text) => {
    if (!DNS_PART_NAMES.includes(text)) throw badValue(flag, text, "an agent can leave out only dns this way");
  });
  const proxyKubeconfig = readNamedValues("--kube-proxy-arg", flags.texts("kube-proxy-arg"), ["kubeconfig"])(
    "kubeconfig",
  ).at(-1);
  return {
    ...resolveNodeConfig(flags, host, { runsPods: true }),
    kubeconfig,
    proxyKubeconfig: proxyKubeconfig && readPath("--kube-proxy-arg kubeconfig", proxyKubeconfig),
    offlineRestart: flags.isOn("offline-restart"),
    disabled: { proxy: flags.isOn("disable-kube-proxy"), dns: parts.length > 0 },
  };
}
