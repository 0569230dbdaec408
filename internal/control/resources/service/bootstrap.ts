import { DNS_LABELS, DNS_SERVICE } from "../../../api/built-ins.ts";
import { SERVICE_NAME_LABEL } from "../../../api/endpoint-slice.ts";
import { ENDPOINTS, SERVICES, type Service } from "../../../api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../api/generated/discovery-v1.ts";
import { SERVICE_CIDRS } from "../../../api/generated/networking-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { type Draft, type Key, type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { runAll } from "../../../lifecycle/run.ts";
import { addressAt, formatCidr, formatIp, parseIp } from "../../../net/ip.ts";
import type { Cluster } from "../../apiserver/cluster.ts";
import { DEFAULT_SERVICE_CIDR } from "./cluster-ips.ts";
import { keepAllocations } from "./repair.ts";
import { releaseIp } from "./reservation.ts";
import { familyOf } from "./shape.ts";

export interface ServiceBootstrapOptions {
  /** The cluster IP at which the agents answer DNS. */
  clusterDns?: string;
}

/** An object that every cluster has. */
interface Fixture {
  resource: Resource;
  key: Key;
  create(): Promise<unknown>;
  /** Brings it in line with the server's settings, at start. */
  ensure(): Promise<unknown>;
}

const API_KEY = { namespace: "default", name: "kubernetes" };

/** Makes the objects by which pods find the API server and DNS. The namespaces `default` and `kube-system` must exist. */
export async function ensureServiceBootstrap(cluster: Cluster, options: ServiceBootstrapOptions = {}): Promise<void> {
  const ensure = async ({ resource, key, ensure }: Fixture) => {
    try {
      await ensure();
    } catch (error) {
      // Only a running server lets its operator remove what is in the way.
      if (!hasReason(error, "Invalid", "Forbidden")) throw error;
      cluster.log.error("cannot set up a built-in object", { resource: resource.plural, name: keyText(key), error });
    }
  };
  await Promise.all(fixturesOf(cluster, options).map(ensure));
}

/** Until the signal aborts, puts back those objects when they are deleted, and keeps allocations in repair. */
export async function keepServiceBootstrap(
  cluster: Cluster,
  options: ServiceBootstrapOptions,
  signal: AbortSignal,
): Promise<void> {
  // The server's address can change, so each is drawn up anew when it is needed.
  const keepers = fixturesOf(cluster, options).map((fixture, index) => {
    const create = async (): Promise<unknown> => await fixturesOf(cluster, options)[index]?.create();
    return (running: AbortSignal) => keep(cluster, { ...fixture, create }, running);
  });
  await runAll([...keepers, (running) => keepAllocations(cluster, running)], signal);
}

async function keep(cluster: Cluster, { resource, key, create }: Fixture, signal: AbortSignal): Promise<void> {
  const queue = new WorkQueue({ clock: cluster.clock, log: cluster.log });
  const cached = cluster.cached(resource);
  const label = `${resource.plural}/${keyText(key)}`;
  const unsubscribe = cached.subscribe(({ current, object }) => {
    if (current === undefined && keyText(object.metadata) === keyText(key)) queue.add(label);
  });
  queue.add(label);
  await queue.run(async () => {
    if (cached.get(key) === undefined) await create();
    return {};
  }, signal);
  unsubscribe();
}

function fixturesOf(cluster: Cluster, { clusterDns }: ServiceBootstrapOptions): Fixture[] {
  return [
    serviceCidrFixture(cluster),
    apiServiceFixture(cluster),
    ...apiEndpointFixtures(cluster),
    ...(clusterDns === undefined ? [] : [dnsServiceFixture(cluster, clusterDns)]),
  ];
}

function fixture<T extends KubeObject>(
  cluster: Cluster,
  resource: Resource<T>,
  draft: () => NoInfer<Draft<T>> & { metadata: Key },
  align: (stored: T) => Promise<unknown>,
): Fixture {
  const key = draft().metadata;
  const create = () => ignoring("AlreadyExists", cluster.client.create(resource, draft()));
  const ensure = () => {
    const stored = cluster.cached(resource).get(key);
    return stored === undefined ? create() : align(stored);
  };
  return { resource, key, create, ensure };
}

function serviceCidrFixture(cluster: Cluster): Fixture {
  const { client, clock, log, settings } = cluster;
  const cidrs = settings.serviceCidrs.map((cidr) => formatCidr({ ...cidr, ip: addressAt(cidr, 0n) }));
  const ready = { type: "Ready", status: "True", reason: "", message: "The default range is ready" };
  const draft = () => ({
    metadata: { name: DEFAULT_SERVICE_CIDR },
    spec: { cidrs },
    status: { conditions: [{ ...ready, lastTransitionTime: formatTime(clock.nowMs()) }] },
  });
  return fixture(cluster, SERVICE_CIDRS, draft, async ({ metadata, spec }) => {
    if (semanticEqual(spec.cidrs, cidrs)) return;
    const gainsFamily = semanticEqual(spec.cidrs, cidrs.slice(0, 1));
    if (gainsFamily) await client.patch(SERVICE_CIDRS, metadata, { type: "merge", body: { spec: { cidrs } } });
    else {
      const fix = "go back to the stored range, or move the Services off it and delete the ServiceCIDR";
      log.warn("the ServiceCIDR kubernetes keeps its range", {
        stored: spec.cidrs?.join(),
        configured: cidrs.join(),
        fix,
      });
    }
  });
}

function apiServiceFixture(cluster: Cluster): Fixture {
  const { serviceCidrs, advertise } = cluster.settings;
  const [clusterIP = ""] = serviceCidrs.map((cidr) => formatIp(addressAt(cidr, 1n)));
  const ports = [{ name: "https", port: 443, protocol: "TCP" as const, targetPort: advertise.port }];
  const draft = {
    metadata: { ...API_KEY, labels: { component: "apiserver", provider: "kubernetes" } },
    spec: { clusterIP, ipFamilyPolicy: "SingleStack" as const, ports },
  };
  return serviceFixture(cluster, draft, async ({ spec }) => {
    if (semanticEqual(spec.ports, ports)) return;
    await cluster.client.patch(SERVICES, API_KEY, { type: "merge", body: { spec: { type: "ClusterIP", ports } } });
  });
}

function dnsServiceFixture(cluster: Cluster, clusterIP: string): Fixture {
  const draft = {
    metadata: { ...DNS_SERVICE, labels: { ...DNS_LABELS, "kubernetes.io/cluster-service": "true" } },
    spec: {
      clusterIP,
      ports: [
        { name: "dns", port: 53, protocol: "UDP" as const },
        { name: "dns-tcp", port: 53, protocol: "TCP" as const },
      ],
    },
  };
  return serviceFixture(cluster, draft, async ({ metadata: { uid }, spec }) => {
    // One with a selector belongs to a DNS server that the operator runs.
    if (spec.clusterIP === clusterIP || spec.selector !== undefined) return;
    await ignoring(["NotFound", "Conflict"], cluster.client.delete(SERVICES, DNS_SERVICE, { preconditions: { uid } }));
    await ignoring("AlreadyExists", cluster.client.create(SERVICES, draft));
  });
}

function serviceFixture(
  cluster: Cluster,
  draft: Draft<Service> & { metadata: Key; spec: { clusterIP: string } },
  align: (stored: Service) => Promise<void>,
): Fixture {
  const plain = fixture(cluster, SERVICES, () => draft, align);
  const ensure = async () => {
    // A start that crashed may have claimed the address, too recently for the repair to free it.
    if (!cluster.cached(SERVICES).get(plain.key)) await releaseIp(cluster, plain.key, draft.spec.clusterIP);
    await plain.ensure();
  };
  return { ...plain, ensure };
}

function apiEndpointFixtures(cluster: Cluster): Fixture[] {
  const { client, settings } = cluster;
  const { address, port, others = [] } = settings.advertise;
  const ip = parseIp(address);
  const addresses = [...new Set([address, ...others.filter((it) => parseIp(it)?.family === ip?.family)])].sort();
  const ports = [{ name: "https", port, protocol: "TCP" as const }];
  const subsets = [{ addresses: addresses.map((it) => ({ ip: it })), ports }];
  const endpoints = {
    metadata: { ...API_KEY, labels: { "endpointslice.kubernetes.io/skip-mirror": "true" } },
    subsets,
  };
  const slice = {
    metadata: { ...API_KEY, labels: { [SERVICE_NAME_LABEL]: API_KEY.name } },
    addressType: ip && familyOf(ip),
    endpoints: addresses.map((it) => ({ addresses: [it], conditions: { ready: true } })),
    ports,
  };
  return [
    fixture(
      cluster,
      ENDPOINTS,
      () => endpoints,
      async (stored) => {
        if (!semanticEqual(stored.subsets, subsets)) await client.update(ENDPOINTS, endpoints);
      },
    ),
    fixture(
      cluster,
      ENDPOINT_SLICES,
      () => slice,
      async (stored) => {
        if (stored.addressType !== slice.addressType) {
          await ignoring("NotFound", client.delete(ENDPOINT_SLICES, API_KEY));
          await ignoring("AlreadyExists", client.create(ENDPOINT_SLICES, slice));
        } else if (!semanticEqual([stored.endpoints, stored.ports], [slice.endpoints, ports])) {
          await client.update(ENDPOINT_SLICES, slice);
        }
      },
    ),
  ];
}
