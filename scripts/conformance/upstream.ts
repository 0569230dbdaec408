import { buildNodeImage } from "../../images/node.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import { COREDNS_PORT, startCoreDns } from "../../test/support/replacements.ts";
import { prepareUpstream, type Upstream } from "../../test/support/upstream.ts";
import { CNI_CONFIG, FIRST_POD_RANGE, shareCredentials, writeCredentials } from "../../test/support/upstream-setup.ts";

const SECOND_POD_RANGE = "10.42.1.0/24";
// Volumes follow their sources at each sync, by default once a minute.
const flags = { kubelet: { "sync-frequency": "10s" } };

/** All of upstream on `a`, a second node on `b`, routes between their pods, and CoreDNS. */
export async function startTwoUpstreamNodes(a: Host, b: Host): Promise<Upstream> {
  await writeCredentials(a);
  await shareCredentials(a, b);
  const first = await prepareUpstream(a, { flags });
  const second = await prepareUpstream(b, { flags, parts: ["containerd", "kubelet", "proxy"] });
  await b.writeFile(CNI_CONFIG, (await b.readFile(CNI_CONFIG)).replace(FIRST_POD_RANGE, SECOND_POD_RANGE));
  await a.run("ip", ["route", "add", SECOND_POD_RANGE, "via", b.address]);
  await b.run("ip", ["route", "add", FIRST_POD_RANGE, "via", a.address]);
  await first.start();
  await second.start();
  const stdin = await buildNodeImage();
  for (const host of [a, b]) await host.run("ctr", ["--namespace=k8s.io", "images", "import", "-"], { stdin });
  await startCoreDns(first);
  await first.kubectl(["create", "-f", "-"], { stdin: JSON.stringify(dnsService(a.address)) });
  return first;
}

function dnsService(address: string): object {
  const metadata = { namespace: "kube-system", name: "kube-dns", labels: { "kubernetes.io/service-name": "kube-dns" } };
  const ports = (port: number) => ["UDP", "TCP"].map((protocol) => ({ name: protocol.toLowerCase(), protocol, port }));
  const endpoints = [{ addresses: [address] }];
  const slice = { metadata, addressType: "IPv4", endpoints, ports: ports(COREDNS_PORT) };
  const items = [
    { apiVersion: "v1", kind: "Service", metadata, spec: { clusterIP: "10.43.0.10", ports: ports(53) } },
    { apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", ...slice },
  ];
  return { apiVersion: "v1", kind: "List", items };
}
