import { ENDPOINTS, SERVICES, type Service } from "../../../api/generated/core-v1.ts";
import { IP_ADDRESSES } from "../../../api/generated/networking-v1.ts";
import { dns1035LabelErrors } from "../../../api/names.ts";
import { type Key, keyText } from "../../../api/object.ts";
import { ignoring, invalidError } from "../../../api/status.ts";
import type { Cluster, RequestContext } from "../../apiserver/cluster.ts";
import type { Reservation } from "../../apiserver/registry/strategy.ts";
import { assignClusterIps, claimantOf, deleteIpAddress } from "./cluster-ips.ts";
import { followSingularClusterIp, keepAllocatedValues } from "./defaults.ts";
import { settleIpFamilies } from "./ip-families.ts";
import { changeNodePorts, type NodePortRecord, readNodePorts } from "./node-port-record.ts";
import { planNodePorts } from "./node-ports.ts";
import { familyOf, type Holdings, holdingsOf, usesNodePorts } from "./shape.ts";

/**
 * A claim is on disk before its Service is, and is given back only after the Service has let go. So a crash can leak
 * a value, which the repair finds, but can never give one to two Services.
 */
export async function reserveForService(
  service: Service,
  old: Service | undefined,
  { cluster, dryRun }: RequestContext,
): Promise<Reservation | undefined> {
  const { metadata, spec } = service;
  if (old) keepAllocatedValues(spec, old.spec);
  followSingularClusterIp(spec, old?.spec);
  const served = cluster.settings.serviceCidrs.map(({ ip }) => familyOf(ip));
  const errors = settleIpFamilies(spec, old?.spec, served);
  if (errors.length > 0) throw invalidError(SERVICES, metadata.name, errors);

  // Validation is about to refuse a bad name, and no IPAddress could point at it.
  const pretend = dryRun || (old === undefined && dns1035LabelErrors(metadata.name).length > 0);
  const claimed: Holdings = { ips: new Set(), ports: new Set() };
  const rollback = () => giveBack(cluster, metadata, claimed);
  try {
    await assignClusterIps({ cluster, service, pretend, claimed: claimed.ips }, old);
    if (usesNodePorts(spec)) await assignNodePorts({ cluster, service, pretend, claimed: claimed.ports }, old);
  } catch (error) {
    await rollback();
    throw error;
  }
  if (pretend) return undefined;
  return { rollback, commit: () => giveBack(cluster, metadata, without(holdingsOf(old), holdingsOf(service))) };
}

export async function releaseForService(service: Service, { cluster }: RequestContext): Promise<void> {
  const { metadata } = service;
  // A new Service of this name must not inherit them before the controller has caught up.
  await ignoring("NotFound", cluster.client.delete(ENDPOINTS, metadata)).catch((error: unknown) =>
    cluster.log.warn("cannot delete the Endpoints of a deleted Service", { service: keyText(metadata), error }),
  );
  await giveBack(cluster, metadata, holdingsOf(service));
}

async function assignNodePorts(
  {
    cluster,
    service,
    pretend,
    claimed,
  }: { cluster: Cluster; service: Service; pretend: boolean; claimed: Set<number> },
  old: Service | undefined,
): Promise<void> {
  const claim = ({ taken, recent }: NodePortRecord) => {
    claimed.clear();
    const pool = { range: cluster.settings.nodePortRange, isTaken: (port: number) => taken.has(port), pretend };
    const plan = planNodePorts(service, old, pool);
    for (const port of pretend ? [] : plan.claims) {
      taken.add(port);
      recent.set(port, { atMs: cluster.clock.nowMs(), by: keyText(service.metadata) });
      claimed.add(port);
    }
    return plan;
  };
  const plan = pretend ? claim(await readNodePorts(cluster)) : await changeNodePorts(cluster, claim);
  for (const [index, port] of (service.spec.ports ?? []).entries()) {
    if (plan.nodePorts[index] !== undefined) port.nodePort = plan.nodePorts[index];
  }
  if (plan.healthCheckNodePort !== undefined) service.spec.healthCheckNodePort = plan.healthCheckNodePort;
}

/** Never fails: the request's outcome stands, and the repair gives back what this could not. */
async function giveBack(cluster: Cluster, owner: Key, holdings: Holdings): Promise<void> {
  if (holdings.ips.size + holdings.ports.size === 0) return;
  try {
    // A write that reported a failure may have been stored all the same.
    const stored = await ignoring("NotFound", cluster.client.get(SERVICES, owner));
    const { ips, ports } = without(holdings, holdingsOf(stored));
    await Promise.all([...[...ips].map((ip) => releaseIp(cluster, owner, ip)), releasePorts(cluster, owner, ports)]);
  } catch (error) {
    cluster.log.warn("cannot release a Service's addresses and ports yet", { service: keyText(owner), error });
  }
}

export async function releaseIp(cluster: Cluster, owner: Key, name: string): Promise<void> {
  const address = await ignoring("NotFound", cluster.client.get(IP_ADDRESSES, { name }));
  const claimant = address && claimantOf(address);
  if (address && claimant && keyText(claimant) === keyText(owner)) await deleteIpAddress(cluster, address);
}

async function releasePorts(cluster: Cluster, owner: Key, ports: Set<number>): Promise<void> {
  if (ports.size === 0) return;
  await changeNodePorts(cluster, ({ taken, recent }) => {
    for (const port of ports) {
      // The repair may have freed it first, and another Service may have claimed it since.
      if ((recent.get(port)?.by ?? keyText(owner)) !== keyText(owner)) continue;
      taken.delete(port);
      recent.delete(port);
    }
  });
}

function without(all: Holdings, kept: Holdings): Holdings {
  return {
    ips: new Set([...all.ips].filter((ip) => !kept.ips.has(ip))),
    ports: new Set([...all.ports].filter((port) => !kept.ports.has(port))),
  };
}
