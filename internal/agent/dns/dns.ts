import type { Clock } from "../../clock/clock.ts";
import { untilAborted } from "../../lifecycle/run.ts";
import type { Logger } from "../../log/logger.ts";
import { cidrContains, parseCidr, parseIp } from "../../net/ip.ts";
import type { AgentConfig } from "../config.ts";
import { clusterIpsOf, type ServiceView } from "../proxy/service-view.ts";
import { Forwarder } from "./forwarder.ts";
import { openListeners } from "./listeners.ts";
import { hostResolvers } from "./resolvers.ts";
import type { Zone } from "./zone.ts";

/**
 * Not 53, which a resolver on the host may hold on every address; a rule leads from there to here.
 * Below 1024, so that no other user can take it while proa is down.
 */
export const DNS_PORT = 653;

export interface DnsDeps {
  config: Pick<AgentConfig, "nodeIp" | "clusterCidr" | "clusterDns" | "clusterDomain" | "resolvConf">;
  view: ServiceView;
  clock: Clock;
  log: Logger;
}

export async function runDns(deps: DnsDeps, signal: AbortSignal): Promise<void> {
  const { config, view, clock, log } = deps;
  const pods = parseCidr(config.clusterCidr);
  const resolvers = hostResolvers(config.resolvConf ?? "/etc/resolv.conf", config.clusterDns, { clock, log });
  const forwarder = new Forwarder(resolvers, clock, signal);
  const zone: Zone = {
    domain: config.clusterDomain.toLowerCase().replace(/\.$/, ""),
    serverAddress: config.clusterDns,
    isSynced: false,
    service: (key) => view.services.get(key),
    hasServices: (namespace) => view.services.list(namespace).length > 0,
    slicesOf: view.slicesOf,
    servicesAt: view.services.index(clusterIpsOf),
    slicesAt: view.slices.index(({ endpoints }) => endpoints?.flatMap(({ addresses }) => addresses ?? []) ?? []),
    ranges: () => [...(pods === undefined ? [] : [pods]), ...view.serviceRanges()],
  };

  let responder: Promise<typeof import("./respond.ts")> | undefined;
  await using _listeners = await openListeners({
    address: config.clusterDns,
    port: DNS_PORT,
    log,
    // The host's rules keep the LAN out. This still does when someone has flushed them.
    admits(client) {
      const ip = parseIp(client);
      return client === config.clusterDns || client === config.nodeIp || Boolean(ip && pods && cidrContains(pods, ip));
    },
    async respond(message, transport) {
      responder ??= import("./respond.ts");
      return (await responder).respond(message, transport, { zone, forward: (...all) => forwarder.forward(...all) });
    },
  });
  await view.synced(signal);
  zone.isSynced = true;
  await untilAborted(signal);
}
