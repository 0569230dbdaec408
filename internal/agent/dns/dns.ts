import { DNS_PORT, DNS_SETTINGS } from "../../api/built-ins.ts";
import { CONFIG_MAPS, NAMESPACES } from "../../api/generated/core-v1.ts";
import { EventRecorder, referenceTo } from "../../client/event-recorder.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { runAll } from "../../lifecycle/run.ts";
import { familyIn, formatIp, holdsAddress, parseIp } from "../../net/ip.ts";
import type { AgentConfig } from "../config.ts";
import { type NetworkContext, RETRY } from "../network-context.ts";
import { addLoopbackAddresses } from "../overlay/links.ts";
import { clearStaleFlows } from "../proxy/conntrack.ts";
import { clusterIpsOf } from "../proxy/service-view.ts";
import { type ListenOptions, openListeners } from "./listeners.ts";
import { HOST_RESOLV_CONF } from "./resolv-conf.ts";
import { hostResolvers, hostSearchDomains } from "./resolvers.ts";
import { type DnsSettings, NO_SETTINGS, readDnsSettings } from "./settings.ts";
import { Upstreams } from "./upstreams.ts";
import type { Zone } from "./zone.ts";

/** Where a rule leads the cluster's DNS address. It is outside the Service range, which another proxy may guard. */
export const DNS_ADDRESS = "169.254.43.10";

const REPAIR_MS = 2000;

/** The cluster's address is the host's too, so that the host needs no route to ask. */
export function dnsAddressesOf({ disabled, clusterDns }: AgentConfig): string[] {
  return disabled.dns ? [] : [DNS_ADDRESS, clusterDns];
}

export async function runDns(context: NetworkContext, signal: AbortSignal): Promise<void> {
  const { config, view, nodes, uplink, clock, log } = context;
  const ownAddresses = dnsAddressesOf(config);
  const { resolvConf = HOST_RESOLV_CONF } = config;
  const resolvers = hostResolvers(resolvConf, config.clusterDns, { clock, log });
  const searchDomains = hostSearchDomains(resolvConf, clock);
  let settings = NO_SETTINGS;
  let upstreams = new Upstreams({ settings, resolvers, clock }, signal);
  const { zone, synced } = zoneOf(context, () => settings);
  let responder: Promise<typeof import("./respond.ts")> | undefined;
  const options: Omit<ListenOptions, "address"> = {
    port: DNS_PORT,
    log,
    // The host's rules keep the LAN out. This still does when someone has flushed them.
    admits: (client) =>
      config.clusterCidrs.some((pods) => holdsAddress(pods, client)) ||
      [...ownAddresses, ...uplink.addresses].includes(client),
    async respond(message, transport) {
      responder ??= import("./respond.ts");
      return (await responder).respond(message, transport, {
        zone,
        searchDomains,
        forward: (...all) => upstreams.forward(...all),
      });
    },
  };

  await addLoopbackAddresses(ownAddresses, signal);
  await using _listeners = await openListeners({ ...options, address: DNS_ADDRESS });
  const targets = new Map([[`${config.clusterDns}:53`, [`${DNS_ADDRESS}:${DNS_PORT}`]]]);
  const clearFlows = (): Promise<void> =>
    clearStaleFlows(new Map(), targets, signal).catch((error: unknown) => {
      if (!signal.aborted) log.warn("cannot clear old DNS flows", { error });
    });
  // A query that came while the rules were gone has left a flow that leads nowhere.
  context.flushes.addEventListener("flush", () => clock.after(REPAIR_MS, () => void clearFlows()));
  const start = async (running: AbortSignal): Promise<void> => {
    await Promise.all([view.synced(running), nodes.synced(running), synced(running)]);
    zone.isSynced = true;
    await clearFlows();
  };
  const onSettings = (next: DnsSettings): void => {
    settings = next;
    upstreams = new Upstreams({ settings, resolvers, clock }, signal);
  };
  await runAll(
    [start, (own) => listenAtNode(context, options, own), (own) => followSettings(context, onSettings, own)],
    signal,
  );
}

function zoneOf({ config, view, nodes, informers, isForeign }: NetworkContext, settings: () => DnsSettings) {
  const namespaces = isForeign ? undefined : informers.of(NAMESPACES);
  const addressesOf = (name: string): string[] =>
    (nodes.get(name)?.status.addresses ?? []).flatMap(({ type, address }) => {
      const ip = type === "InternalIP" ? parseIp(address) : undefined;
      return ip === undefined ? [] : formatIp(ip);
    });
  const nodesAt = nodes.index(({ status }) => (status.addresses ?? []).map(({ address }) => address));
  const zone: Zone = {
    domain: config.clusterDomain.toLowerCase().replace(/\.$/, ""),
    serverAddress: config.clusterDns,
    isSynced: false,
    service: (key) => view.services.get(key),
    hasNamespace: (name) => namespaces === undefined || namespaces.get(name) !== undefined,
    slicesOf: view.slicesOf,
    servicesAt: view.services.index(clusterIpsOf),
    slicesAt: view.slices.index(({ endpoints }) => endpoints?.flatMap(({ addresses }) => addresses ?? []) ?? []),
    hostAddresses: (name) => settings().hosts.get(name) ?? addressesOf(name),
    hostsAt: (address) => settings().hostsAt.get(address) ?? nodesAt(address).map(({ metadata }) => metadata.name),
    ranges: () => [...config.clusterCidrs, ...view.serviceRanges()],
  };
  return { zone, synced: async (signal: AbortSignal) => await namespaces?.synced(signal) };
}

/** This is the endpoint of the Service, for a proxy that acts before nftables does. */
async function listenAtNode(context: NetworkContext, options: Omit<ListenOptions, "address">, signal: AbortSignal) {
  const { uplink } = context;
  const queue = new WorkQueue({ ...context, backoff: { ...RETRY, maxMs: 600_000 } });
  let open: { address: string; listeners: AsyncDisposable } | undefined;
  uplink.subscribe(() => queue.add("listen"));
  queue.add("listen");
  await queue.run(async () => {
    const address = uplink.addresses.find((it) => familyIn(it) === 4);
    if (address === open?.address) return;
    await open?.listeners[Symbol.asyncDispose]();
    open = undefined;
    if (address !== undefined) open = { address, listeners: await openListeners({ ...options, address }) };
  }, signal);
  await open?.listeners[Symbol.asyncDispose]();
}

async function followSettings(context: NetworkContext, apply: (settings: DnsSettings) => void, signal: AbortSignal) {
  const { config, informers, isForeign, log } = context;
  if (isForeign) return;
  const { namespace, name } = DNS_SETTINGS;
  const configMaps = informers.of(CONFIG_MAPS, { namespace, fieldSelector: `metadata.name=${name}` });
  const events = new EventRecorder(context, { component: "proa-dns", host: config.nodeName }, signal);
  const queue = new WorkQueue(context);
  configMaps.subscribe(() => queue.add(name));
  let last = NO_SETTINGS;
  await queue.run(async () => {
    const configMap = configMaps.get(DNS_SETTINGS);
    const { settings, problems } = await readDnsSettings(configMap?.data ?? {}, last, config);
    last = settings;
    apply(settings);
    for (const message of problems) {
      log.warn("a part of the DNS settings is not used", { why: message });
      if (configMap)
        events.record(referenceTo(CONFIG_MAPS, configMap), { type: "Warning", reason: "Invalid", message });
    }
    return undefined;
  }, signal);
}
