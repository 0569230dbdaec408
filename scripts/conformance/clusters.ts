import { buildNodeImage } from "../../images/node.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import type { Network } from "../../internal/sandbox/network.ts";
import type { Cluster } from "../../test/support/cluster.ts";
import {
  joining,
  kubeletArguments,
  ON_A_SHARED_DISK,
  placeTestImage,
  proaPath,
  startProa,
} from "../../test/support/proa.ts";
import { startTwoUpstreamNodes } from "./upstream.ts";

export interface Started {
  /** The one that the tests talk to. */
  cluster: Cluster;
  hosts: Host[];
  /** The hosts that run `proa server`. */
  servers: Host[];
}

/** The clusters that the suite can start for itself, on test hosts. */
export const CLUSTERS: Record<string, (network: Network) => Promise<Started>> = {
  proa: startServerAndAgent,
  raft: startThreeServers,
  upstream: async (network) => {
    const [a, b] = [await network.addHost({ name: "a" }), await network.addHost({ name: "b" })];
    return { cluster: await startTwoUpstreamNodes(a, b), hosts: [a, b], servers: [] };
  },
};

async function startServerAndAgent(network: Network): Promise<Started> {
  const [a, b] = [await addNode(network, "a"), await addNode(network, "b")];
  const cluster = await startProa(a);
  const flags = [...(await joining(a)), ...kubeletArguments(ON_A_SHARED_DISK)];
  await b.start(proaPath(), ["agent", ...flags], { logName: "proa" });
  return { cluster, hosts: [a, b], servers: [a] };
}

async function startThreeServers(network: Network): Promise<Started> {
  const [a, b, c] = [await addNode(network, "a"), await addNode(network, "b"), await addNode(network, "c")];
  await startProa(a, { flags: ["--cluster-init"] });
  await startProa(c, { flags: await joining(a) });
  // The first leads the store and runs the controllers, so the tests go through another.
  const cluster = await startProa(b, { flags: await joining(a) });
  return { cluster, hosts: [a, b, c], servers: [a, b, c] };
}

async function addNode(network: Network, name: string): Promise<Host> {
  const host = await network.addHost({ name });
  await placeTestImage(host);
  await host.writeFile("/var/lib/proa/agent/images/node.tar", await buildNodeImage());
  return host;
}
