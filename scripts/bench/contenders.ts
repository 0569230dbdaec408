import type { Host } from "../../internal/sandbox/host.ts";
import {
  joining,
  kubeletArguments,
  ON_A_SHARED_DISK,
  placeTestImage,
  prepareProa,
  proaPath,
  startProa,
} from "../../test/support/proa.ts";
import { toolPath } from "../../test/support/tools.ts";
import { prepareUpstream, startUpstream } from "../../test/support/upstream.ts";
import { shareCredentials } from "../../test/support/upstream-setup.ts";
import type { Contender } from "./scenario.ts";

const proa: Contender = {
  name: "proa",
  prepare: prepareProa,

  async startApart(server, node) {
    const cluster = await startProa(server, { flags: ["--disable-agent"] });
    await placeTestImage(node);
    // With the server's own file, half of its pages would be counted on the other host.
    await node.run("dd", [`if=${proaPath()}`, "of=/var/lib/proa/proa", "bs=64K"]);
    await node.run("chmod", ["+x", "/var/lib/proa/proa"]);
    await node.start("/var/lib/proa/proa", [
      "agent",
      ...(await joining(server)),
      ...kubeletArguments(ON_A_SHARED_DISK),
    ]);
    return cluster;
  },

  async startStore([first, ...others]) {
    if (first === undefined) return;
    if (others.length === 0) return void (await first.start(proaPath(), ["store"]));
    const flags = ["--disable-agent", "--disable-scheduler", "--disable-controller-manager"];
    await startProa(first, { flags: [...flags, "--cluster-init"] });
    for (const host of others) await startProa(host, { flags: [...flags, ...(await joining(first))] });
  },
};

const upstream: Contender = {
  name: "upstream",
  prepare: prepareUpstream,

  async startApart(server, node) {
    const cluster = await startUpstream(server, { parts: ["etcd", "apiserver", "controllers", "scheduler"] });
    await shareCredentials(server, node);
    await startUpstream(node, { parts: ["containerd", "kubelet", "proxy"] });
    return cluster;
  },

  async startStore(hosts) {
    for (const host of hosts)
      await host.start(toolPath("etcd"), [...etcdFlags(host, hosts, "https"), "--auto-tls", "--peer-auto-tls"]);
  },
};

/** The report compares the first with each of the others. */
export const CONTENDERS: Contender[] = [proa, upstream];

export function etcdFlags(host: Host, members: Host[], scheme: "http" | "https"): string[] {
  const peerUrl = ({ address }: Host): string => `${scheme}://${address}:2380`;
  return [
    `--name=${host.name}`,
    "--data-dir=/var/lib/etcd",
    `--listen-client-urls=${scheme}://127.0.0.1:2379`,
    `--advertise-client-urls=${scheme}://127.0.0.1:2379`,
    `--listen-peer-urls=${peerUrl(host)}`,
    `--initial-advertise-peer-urls=${peerUrl(host)}`,
    `--initial-cluster=${members.map((member) => `${member.name}=${peerUrl(member)}`).join(",")}`,
  ];
}
