import { type InformerDeps, Informers } from "../client/informer.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { type Part, runAll, untilAborted } from "../lifecycle/run.ts";
import { findProgram } from "../process/run.ts";
import type { AgentConfig } from "./config.ts";
import { DNS_PORT, runDns } from "./dns/dns.ts";
import { prepareHost } from "./proxy/host.ts";
import { runProxy } from "./proxy/proxy.ts";
import { watchServices } from "./proxy/service-view.ts";

export interface NetworkDeps extends InformerDeps {
  config: Pick<
    AgentConfig,
    | "nodeName"
    | "nodeIp"
    | "clusterCidr"
    | "clusterDns"
    | "clusterDomain"
    | "resolvConf"
    | "disableKubeProxy"
    | "disableDns"
  >;
}

const PACKAGE_BY_PROGRAM = { nft: "nftables", ip: "iproute2", conntrack: "conntrack" };

/** Names all missing programs at once, before anything is started. */
export function checkNetworkHost(): void {
  const missing = Object.entries(PACKAGE_BY_PROGRAM).filter(([program]) => findProgram(program) === undefined);
  if (missing.length === 0) return;
  throw new OperatorError(`cannot set up the pod network: ${missing.map(([name]) => name).join(", ")} not found`, {
    fix: `install what is missing (on Debian: "apt-get install ${missing.map(([, from]) => from).join(" ")}")`,
  });
}

/** Serves Services and cluster DNS on this host. The rules outlast it, so that a restart breaks no connection. */
export async function runNetwork(deps: NetworkDeps, signal: AbortSignal): Promise<void> {
  const { config, log } = deps;
  const dns = config.disableDns ? undefined : { address: config.clusterDns, port: DNS_PORT };
  const serve: Part = async (running) => {
    await prepareHost({ clusterCidr: config.clusterCidr, dns, keepsServices: !config.disableKubeProxy }, log, running);
    if (config.disableKubeProxy && config.disableDns) return;
    const view = watchServices(new Informers(deps, running));
    const parts: Part[] = [];
    if (!config.disableDns) parts.push((own) => runDns({ ...deps, view, log: log.named("dns") }, own));
    if (!config.disableKubeProxy) {
      const node = { name: config.nodeName, clusterCidr: config.clusterCidr, dnsAddress: dns?.address };
      parts.push((own) => runProxy({ ...deps, view, node, log: log.named("proxy") }, own));
    }
    await runAll(parts, running);
  };
  await runAll([serve, untilAborted], signal);
}
