import type { TestHost } from "../../internal/sandbox/test-host.ts";
import { COREDNS_PORT, startCoreDns } from "../../test/support/replacements.ts";
import { prepareUpstream, startUpstream, type Upstream } from "../../test/support/upstream.ts";
import { CONTAINERD_CONFIG } from "../../test/support/upstream-parts.ts";
import { CNI_CONFIG, FIRST_POD_RANGE, shareCredentials } from "../../test/support/upstream-setup.ts";
import type { VirtualMachine } from "../../test/support/vm/virtual-machine.ts";

const CRUN =
  'containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", options = { BinaryName = "crun" } }\n';
// A switch between threads costs an emulator about a millisecond. These are the guest kernel's settings.
const SWITCH_SELDOM = `mountpoint -q /sys/kernel/debug || mount -t debugfs debugfs /sys/kernel/debug
cd /sys/kernel/debug/sched
echo 12000000 >min_granularity_ns
echo 48000000 >latency_ns
echo NO_WAKEUP_PREEMPTION >features
echo 20000000 >/proc/1/timerslack_ns`;
const podRangeOf = (index: number) => `10.42.${index}.0/24`;

/** Upstream's control plane and CoreDNS on one host, nodes on the others, and routes from each to all pods. */
export async function startUpstreamCluster(
  control: TestHost,
  nodes: VirtualMachine[],
  images: string,
): Promise<Upstream> {
  // No proxy runs on this host, so webhooks are called at their pods' addresses.
  const flags = { apiserver: { "enable-aggregator-routing": true } };
  const upstream = await startUpstream(control, { flags, parts: ["etcd", "apiserver", "controllers", "scheduler"] });
  for (const [index, node] of nodes.entries()) {
    for (const host of [control, ...nodes].filter((other) => other !== node)) {
      await host.run("ip", ["route", "add", podRangeOf(index), "via", node.address]);
    }
  }
  await startCoreDns(upstream);
  await upstream.kubectl(["create", "-f", "-"], { stdin: JSON.stringify(dnsService(control.address)) });
  await Promise.all(nodes.map((node, index) => startNode(control, node, podRangeOf(index), images)));
  return upstream;
}

async function startNode(control: TestHost, host: VirtualMachine, podRange: string, images: string): Promise<void> {
  await shareCredentials(control, host);
  await host.run("modprobe", ["br_netfilter"]);
  if (host.isEmulated) await host.run("sh", ["-ec", SWITCH_SELDOM]);
  // Volumes follow their sources at each sync, by default once a minute. Figures are of no use here.
  const flags = { kubelet: { "sync-frequency": "10s", "housekeeping-interval": "1m" } };
  const node = await prepareUpstream(host, { flags, parts: ["containerd", "kubelet", "proxy"] });
  await host.writeFile(CNI_CONFIG, (await host.readFile(CNI_CONFIG)).replace(FIRST_POD_RANGE, podRange));
  // An emulator takes seconds over each start of runc.
  if (host.isEmulated) await host.writeFile(CONTAINERD_CONFIG, (await host.readFile(CONTAINERD_CONFIG)) + CRUN);
  await node.start();
  await host.run("ctr", ["--namespace=k8s.io", "images", "import", images], { timeoutMs: 600_000 });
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
