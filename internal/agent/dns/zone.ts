import type { Answer } from "dns-packet";
import type { Service } from "../../api/generated/core-v1.ts";
import type { EndpointSlice } from "../../api/generated/discovery-v1.ts";
import type { Key } from "../../api/object.ts";
import { type Cidr, cidrContains, formatIp, type Ip, parseIp } from "../../net/ip.ts";
import { clusterIpsOf, serviceOf } from "../proxy/service-view.ts";

export interface Zone {
  /** In lower case, without a final dot. */
  domain: string;
  serverAddress: string;
  /** Until then, absence means nothing. */
  isSynced: boolean;
  service(key: Key): Service | undefined;
  hasNamespace(name: string): boolean;
  slicesOf(service: Key): EndpointSlice[];
  servicesAt(address: string): Service[];
  slicesAt(address: string): EndpointSlice[];
  /** Of a node, or of a host that the operator has listed. */
  hostAddresses(name: string): string[];
  hostsAt(address: string): string[];
  /** The ranges of pods and Services, whose reverse names nobody outside knows. */
  ranges(): Cidr[];
}

/** All that one of the cluster's names holds. */
export interface Holding {
  /** The zone that answers for it. */
  apex: string;
  /** Undefined if the name does not exist. It can exist and hold nothing. */
  records: Answer[] | undefined;
}

// Also how long absence may be remembered: a new Service must be found soon.
const TTL_SECONDS = 5;
const SPECIFICATION_VERSION = "1.1.0";

/** Follows the Kubernetes DNS specification. Takes a name in lower case; returns nothing for one that is not ours. */
export function lookUp(zone: Zone, name: string): Holding | undefined {
  if (name === zone.domain || name.endsWith(`.${zone.domain}`)) {
    const labels = name.split(".").slice(0, -zone.domain.split(".").length);
    return { apex: zone.domain, records: forwardRecords(zone, name, labels.reverse()) };
  }
  const hostRecords = addressRecords(name, zone.hostAddresses(name));
  if (hostRecords.length > 0) return { apex: name, records: hostRecords };
  const ip = reversedIp(name);
  if (ip === undefined) return undefined;
  const records = namesAt(zone, formatIp(ip)).map((data): Answer => ({ name, type: "PTR", ttl: TTL_SECONDS, data }));
  const apex = name.split(".").slice(-2).join(".");
  if (records.length > 0) return { apex, records };
  return zone.ranges().some((range) => cidrContains(range, ip)) ? { apex, records: undefined } : undefined;
}

export function startOfAuthority(apex: string): Answer {
  const timers = { serial: 1, refresh: 7200, retry: 1800, expire: 86_400, minimum: TTL_SECONDS };
  const data = { mname: `ns.dns.${apex}`, rname: `hostmaster.${apex}`, ...timers };
  return { name: apex, type: "SOA", ttl: TTL_SECONDS, data };
}

function forwardRecords(zone: Zone, name: string, labels: string[]): Answer[] | undefined {
  const [kind, namespace, owner, ...below] = labels;
  switch (labels.join(".")) {
    case "":
      return [startOfAuthority(name), { name, type: "NS", ttl: TTL_SECONDS, data: `ns.dns.${name}` }];
    case "dns-version":
      return [{ name, type: "TXT", ttl: 28_800, data: SPECIFICATION_VERSION }];
    case "dns.ns":
      return addressRecords(name, [zone.serverAddress]);
    case "dns":
    case "svc":
    case "pod":
      return [];
  }
  if (!namespace || !zone.hasNamespace(namespace)) return undefined;
  if (kind === "pod" && below.length === 0) {
    if (owner === undefined) return [];
    const addresses = [".", ":"].map((separator) => owner.replaceAll("-", separator));
    return unlessEmpty(addressRecords(name, addresses));
  }
  if (kind !== "svc") return undefined;
  if (owner === undefined) return [];
  const service = zone.service({ namespace, name: owner });
  return service && serviceRecords(zone, name, service, below);
}

function serviceRecords(zone: Zone, name: string, service: Service, below: string[]): Answer[] | undefined {
  const { type, externalName = "" } = service.spec;
  if (type === "ExternalName") {
    const data = externalName.replace(/\.$/, "");
    return below.length === 0 ? [{ name, type: "CNAME", ttl: TTL_SECONDS, data }] : undefined;
  }
  const [label, portLabel, ...tooDeep] = below;
  if (tooDeep.length > 0) return undefined;
  const clusterIps = clusterIpsOf(service);
  const members = (): Member[] => zone.slicesOf(service.metadata).flatMap((slice) => membersOf(zone, slice));
  if (label !== undefined && !label.startsWith("_")) {
    const named = portLabel === undefined ? members().filter((member) => member.name === name) : [];
    return unlessEmpty(memberRecords(name, named));
  }

  const own = { name: nameOf(zone, service.metadata), ports: service.spec.ports ?? [] };
  const targets = clusterIps.length > 0 ? clusterIps.map((address) => ({ ...own, address })) : members();
  if (label === undefined) return unlessEmpty(memberRecords(name, targets));
  const isAsked = ({ name: portName, protocol = "TCP" }: Member["ports"][number]): boolean =>
    label === `_${protocol.toLowerCase()}` && (portLabel === undefined || (!!portName && portLabel === `_${portName}`));
  const offers = targets.map((target) => ({ ...target, ports: target.ports.filter(isAsked) }));
  const offering = offers.filter(({ ports }) => ports.length > 0);
  const records = unlessEmpty(memberRecords(name, offering));
  // `_tcp.NAME` holds nothing, but to deny it would deny the names below it too.
  return portLabel === undefined ? records && [] : records;
}

/** Something that answers for a Service: its cluster IP, or a ready endpoint. */
interface Member {
  name: string;
  address: string;
  ports: readonly { name?: string; protocol?: string; port?: number }[];
}

function membersOf(zone: Zone, slice: EndpointSlice): Member[] {
  if (slice.addressType === "FQDN") return [];
  const parent = nameOf(zone, serviceOf(slice));
  return (slice.endpoints ?? [])
    .filter(({ conditions }) => conditions.ready !== false)
    .flatMap(({ addresses, hostname }) =>
      (addresses ?? []).map((address) => {
        const label = hostname || address.replace(/:$/, ":0").replaceAll(/[.:]/g, "-");
        return { name: `${label}.${parent}`, address, ports: slice.ports ?? [] };
      }),
    );
}

function memberRecords(name: string, members: readonly Member[]): Answer[] {
  const offers = new Map<string, { target: string; port: number }>();
  for (const { name: target, ports } of members) {
    for (const { port } of ports) if (port !== undefined) offers.set(`${target}:${port}`, { target, port });
  }
  // As CoreDNS has it, a name with an address of each family counts twice.
  const weight = Math.max(1, Math.floor(100 / members.flatMap(({ ports }) => ports).length));
  const addresses = members.map(({ address }) => address);
  return [
    ...addressRecords(name, addresses),
    ...offers
      .values()
      .map((offer): Answer => ({ name, type: "SRV", ttl: TTL_SECONDS, data: { priority: 0, weight, ...offer } })),
  ];
}

function addressRecords(name: string, addresses: readonly string[]): Answer[] {
  return [...new Set(addresses)].flatMap((text): Answer[] => {
    const ip = parseIp(text);
    return ip === undefined ? [] : [{ name, type: ip.family === 4 ? "A" : "AAAA", ttl: TTL_SECONDS, data: text }];
  });
}

function namesAt(zone: Zone, address: string): string[] {
  const services = zone.servicesAt(address).map(({ metadata }) => nameOf(zone, metadata));
  const [named] = [services, zone.hostsAt(address)].filter(({ length }) => length > 0);
  if (named !== undefined) return named;
  const slices = zone.slicesAt(address).filter((slice) => zone.service(serviceOf(slice)) !== undefined);
  const members = slices.flatMap((slice) => membersOf(zone, slice)).filter((member) => member.address === address);
  return [...new Set(members.map(({ name }) => name))];
}

function reversedIp(name: string): Ip | undefined {
  const labels = name.split(".").slice(0, -2).reverse();
  if (name.endsWith(".in-addr.arpa")) return labels.length === 4 ? parseIp(labels.join(".")) : undefined;
  return /^([0-9a-f]\.){32}ip6\.arpa$/.test(name) ? { family: 6, value: BigInt(`0x${labels.join("")}`) } : undefined;
}

function nameOf({ domain }: Zone, { namespace, name }: Key): string {
  return `${name}.${namespace}.svc.${domain}`;
}

function unlessEmpty(records: Answer[]): Answer[] | undefined {
  return records.length > 0 ? records : undefined;
}
