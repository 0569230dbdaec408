import { DNS_LABELS, DNS_PORT, DNS_SERVICE, isNetworkNews, nodeAddressesOf, runsBuiltIn } from "../../api/built-ins.ts";
import { ENDPOINTS, type EndpointPort, type Endpoints, NODES, SERVICES } from "../../api/generated/core-v1.ts";
import { compareBytes, semanticEqual } from "../../api/json.ts";
import { ignoring } from "../../api/status.ts";
import type { Client } from "../../client/client.ts";
import { allSynced, type InformerDeps, Informers } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { familyIn } from "../../net/ip.ts";

/** The Service of a part that runs on every node has those nodes as its endpoints. */
export interface NodeEndpoints {
  metadata: { namespace: string; name: string; labels: Record<string, string> };
  addresses: { ip: string; nodeName: string }[];
  ports: EndpointPort[];
}

const MANAGED_LABEL = "proa.io/built-in";

/** Writes Endpoints, from which the cluster makes slices. With no address it removes them. */
export async function publishEndpoints(
  client: Client,
  wanted: NodeEndpoints,
  existing: Endpoints | undefined,
): Promise<void> {
  const metadata = { ...wanted.metadata, labels: { ...wanted.metadata.labels, [MANAGED_LABEL]: "true" } };
  const subsets = [{ addresses: wanted.addresses.toSorted((a, b) => compareBytes(a.ip, b.ip)), ports: wanted.ports }];
  if (wanted.addresses.length === 0) {
    if (isOurs(existing)) await ignoring("NotFound", client.delete(ENDPOINTS, metadata));
  } else if (existing === undefined) await client.create(ENDPOINTS, { metadata, subsets });
  else if (!isOurs(existing) || !semanticEqual(existing.subsets, subsets))
    await client.update(ENDPOINTS, { metadata, subsets });
}

/** Keeps `kube-dns` a working Service for proxies that go by its endpoints. Each node answers its own pods alone. */
export async function runDnsEndpoints(deps: InformerDeps & { isEnabled: boolean }, signal: AbortSignal): Promise<void> {
  const { client, isEnabled } = deps;
  const informers = new Informers(deps, signal);
  const named = { namespace: DNS_SERVICE.namespace, fieldSelector: `metadata.name=${DNS_SERVICE.name}` };
  const [nodes, services, endpoints] = [
    informers.of(NODES),
    informers.of(SERVICES, named),
    informers.of(ENDPOINTS, named),
  ];
  const queue = new WorkQueue(deps);
  for (const informer of [services, endpoints]) informer.subscribe(() => queue.add(DNS_SERVICE.name));
  nodes.subscribe((change) => isNetworkNews(change) && queue.add(DNS_SERVICE.name));
  await allSynced([nodes, services, endpoints], signal);
  await queue.run(async () => {
    const [service, existing] = [services.get(DNS_SERVICE), endpoints.get(DNS_SERVICE)];
    const serving =
      isEnabled && service && !service.spec.selector ? nodes.list().filter((node) => runsBuiltIn(node, "dns")) : [];
    const addresses = serving.flatMap((node) =>
      nodeAddressesOf(node, "InternalIP").flatMap((ip) =>
        familyIn(ip) === 4 && !ip.startsWith("127.") ? { ip, nodeName: node.metadata.name } : [],
      ),
    );
    if (addresses.length === 0 && !isOurs(existing)) return;
    const internalTrafficPolicy = addresses.length > 0 ? "Local" : "Cluster";
    if (service !== undefined && service.spec.internalTrafficPolicy !== internalTrafficPolicy) {
      await client.patch(
        SERVICES,
        DNS_SERVICE,
        { type: "merge", body: { spec: { internalTrafficPolicy } } },
        { signal },
      );
    }
    const ports: EndpointPort[] = [
      { name: "dns", port: DNS_PORT, protocol: "UDP" },
      { name: "dns-tcp", port: DNS_PORT, protocol: "TCP" },
    ];
    await publishEndpoints(client, { metadata: { ...DNS_SERVICE, labels: DNS_LABELS }, addresses, ports }, existing);
  }, signal);
}

function isOurs(endpoints: Endpoints | undefined): boolean {
  return endpoints?.metadata.labels?.[MANAGED_LABEL] !== undefined;
}
