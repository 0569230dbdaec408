import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { buildNodeImage } from "../../images/node.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import type { Network } from "../../internal/sandbox/network.ts";
import type { TestHost } from "../../internal/sandbox/test-host.ts";
import type { Cluster } from "../../test/support/cluster.ts";
import {
  joining,
  kubeletArguments,
  ON_A_SHARED_DISK,
  placeTestImage,
  proaPath,
  startProa,
} from "../../test/support/proa.ts";
import { checkout } from "../../test/support/tools.ts";
import { layCable } from "../../test/support/vm/cable.ts";
import { openVirtualMachine, type VirtualMachine } from "../../test/support/vm/virtual-machine.ts";
import { startUpstreamCluster } from "./upstream.ts";

export interface Started {
  /** The one that the tests talk to. */
  cluster: Cluster;
  /** The nodes. */
  hosts: TestHost[];
  /** The hosts that run `proa server`. */
  servers: Host[];
}

// Go's runtime sleeps for microseconds at a time, and each wake-up costs an emulator more than that.
const FEW_INTERRUPTS = ["highres=off", "preempt=none", "apparmor=0"];

/** The clusters that the suite can start for itself. The stack ends what the network does not. */
export const CLUSTERS: Record<string, (network: Network, stack: AsyncDisposableStack) => Promise<Started>> = {
  proa: startServerAndAgent,
  raft: startThreeServers,
  // Its kubelets get kernels of their own, in virtual machines.
  upstream: async (network, stack) => {
    const control = await network.addHost({ name: "control" });
    const hosts: VirtualMachine[] = [];
    for (const name of ["a", "b"]) {
      const hardware = { cpus: 1, kernelArguments: FEW_INTERRUPTS };
      hosts.push(stack.use(await openVirtualMachine({ name, cable: await layCable(network), ...hardware })));
    }
    const images = join(checkout, ".cache/conformance/node.tar");
    await mkdir(dirname(images), { recursive: true });
    await writeFile(images, await buildNodeImage());
    return { cluster: await startUpstreamCluster(control, hosts, images), hosts, servers: [] };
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
