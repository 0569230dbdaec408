import { findCondition } from "../../../api/conditions.ts";
import { invalid } from "../../../api/field-error.ts";
import { SERVICES, type Service } from "../../../api/generated/core-v1.ts";
import { IP_ADDRESSES, type IPAddress, SERVICE_CIDRS } from "../../../api/generated/networking-v1.ts";
import type { Key } from "../../../api/object.ts";
import { ignoring, internalError, invalidError } from "../../../api/status.ts";
import {
  addressAt,
  addressCount,
  type Cidr,
  cidrContains,
  formatCidr,
  formatIp,
  type Ip,
  parseCidr,
} from "../../../net/ip.ts";
import { parseLegacyIp } from "../../../net/legacy.ts";
import type { Cluster } from "../../apiserver/cluster.ts";
import { offsetsToTry, staticBandOf } from "./free-offsets.ts";
import { familyOf, isHeadless, usesClusterIp } from "./shape.ts";

/** A cluster IP belongs to whoever creates the IPAddress of its name, so the store settles every race. */

export const DEFAULT_SERVICE_CIDR = "kubernetes";
const MANAGER_LABEL = "ipaddress.kubernetes.io/managed-by";
const MANAGER = "ipallocator.k8s.io";

export interface IpClaim {
  cluster: Cluster;
  service: Service;
  /** Nothing is claimed, and a Service that asks for no address is shown its network's own. */
  pretend: boolean;
  /** Each address is added before it is claimed, so that a claim of unknown outcome can be undone too. */
  claimed: Set<string>;
}

/** Gives the Service an address of each family that `old` has none of. Its families are settled already. */
export async function assignClusterIps(claim: IpClaim, old: Service | undefined): Promise<void> {
  const { spec } = claim.service;
  if (!usesClusterIp(spec) || isHeadless(spec) || (old && isHeadless(old.spec))) return;
  const addresses = spec.clusterIPs ?? [];
  const heldCount = old?.spec.clusterIPs?.length ?? 0;
  for (const [index, family] of (spec.ipFamilies ?? []).entries()) {
    if (index < heldCount) continue;
    const ranges = openRanges(claim.cluster).filter(({ ip }) => familyOf(ip) === family);
    const asked = parseLegacyIp(addresses[index] ?? "");
    if (asked) await claimAsked(claim, ranges, asked);
    else addresses[index] = await claimAny(claim, ranges, family);
  }
  spec.clusterIPs = addresses;
  spec.clusterIP = addresses[0];
}

async function claimAsked(claim: IpClaim, ranges: Cidr[], ip: Ip): Promise<void> {
  const refuse = (why: string) => {
    const { metadata, spec } = claim.service;
    const error = invalid("spec.clusterIPs", spec.clusterIPs, `failed to allocate IP ${formatIp(ip)}: ${why}`);
    return invalidError(SERVICES, metadata.name, [error]);
  };
  if (!ranges.some((range) => isUsable(range, ip))) {
    // kubeadm and others learn the service range from this sentence.
    const valid = ranges.map(formatCidr).join(", ");
    throw refuse(`the provided IP (${formatIp(ip)}) is not in the valid range. The range of valid IPs is ${valid}`);
  }
  if (!claim.pretend && !(await tryClaim(claim, ip))) throw refuse("provided IP is already allocated");
}

async function claimAny(claim: IpClaim, ranges: Cidr[], family: string): Promise<string> {
  const { cluster } = claim;
  if (claim.pretend && ranges[0]) return formatIp(addressAt(ranges[0], 0n));
  const cached = cluster.cached(IP_ADDRESSES);
  const found = await claimFirstFree(claim, ranges, (name) => cached.get({ name }) !== undefined);
  if (found !== undefined) return found;
  // The cache may not show yet what another server has just released.
  const taken = new Set((await cluster.client.list(IP_ADDRESSES)).items.map(({ metadata }) => metadata.name));
  const released = await claimFirstFree(claim, ranges, (name) => taken.has(name));
  if (released !== undefined) return released;
  throw internalError(
    `failed to allocate a serviceIP: range is full; add an ${family} ServiceCIDR, or delete a Service`,
  );
}

async function claimFirstFree(claim: IpClaim, ranges: Cidr[], isTaken: (name: string) => boolean) {
  for (const range of ranges) {
    for (const ip of addressesToTry(range)) {
      if (!isTaken(formatIp(ip)) && (await tryClaim(claim, ip))) return formatIp(ip);
    }
  }
  return undefined;
}

async function tryClaim({ cluster, service, claimed }: IpClaim, ip: Ip): Promise<boolean> {
  claimed.add(formatIp(ip));
  const isOurs = await createIpAddress(cluster, ip, service.metadata);
  if (!isOurs) claimed.delete(formatIp(ip));
  return isOurs;
}

export function* addressesToTry(range: Cidr): Generator<Ip> {
  const staticBand = staticBandOf(addressCount(range), { divisor: 16n, most: 256n });
  for (const offset of offsetsToTry(usableCount(range), staticBand)) yield addressAt(range, offset + 1n);
}

/** All but the network's own address and IPv4's broadcast address. */
function usableCount(range: Cidr): bigint {
  return addressCount(range) - (range.ip.family === 4 ? 2n : 1n);
}

function isUsable(range: Cidr, ip: Ip): boolean {
  const offset = ip.value - addressAt(range, 0n).value;
  return cidrContains(range, ip) && offset > 0n && offset <= usableCount(range);
}

/** The server's settings stand in while the default ServiceCIDR is absent, so that a first start need not wait for it. */
function openRanges(cluster: Cluster): Cidr[] {
  const serviceCidrs = cluster.cached(SERVICE_CIDRS);
  const stored = serviceCidrs
    .list()
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .filter(({ status }) => (findCondition(status.conditions, "Ready")?.status ?? "True") === "True")
    .flatMap(({ spec }) => (spec.cidrs ?? []).flatMap((text) => parseCidr(text) ?? []));
  return serviceCidrs.get({ name: DEFAULT_SERVICE_CIDR }) ? stored : [...cluster.settings.serviceCidrs, ...stored];
}

/** False if the address is taken. */
export async function createIpAddress({ client }: Cluster, ip: Ip, { namespace, name }: Key): Promise<boolean> {
  const labels = { "ipaddress.kubernetes.io/ip-family": familyOf(ip), [MANAGER_LABEL]: MANAGER };
  const creation = client.create(IP_ADDRESSES, {
    metadata: { name: formatIp(ip), labels },
    spec: { parentRef: { resource: "services", namespace, name } },
  });
  return (await ignoring("AlreadyExists", creation)) !== undefined;
}

/** Spares an object that has taken this one's name since it was read. */
export async function deleteIpAddress({ client }: Cluster, { metadata }: IPAddress): Promise<void> {
  await ignoring(
    ["NotFound", "Conflict"],
    client.delete(IP_ADDRESSES, metadata, { preconditions: { uid: metadata.uid } }),
  );
}

/** The Service that an address was claimed for. Undefined for one that something else manages. */
export function claimantOf({ metadata, spec: { parentRef } }: IPAddress): Key | undefined {
  if (metadata.labels?.[MANAGER_LABEL] !== MANAGER || parentRef?.group || parentRef?.resource !== "services") return;
  return { namespace: parentRef.namespace, name: parentRef.name ?? "" };
}
