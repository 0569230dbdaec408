import { existsSync } from "node:fs";
import { readMtu } from "../../net/host-links.ts";
import { run } from "../../process/run.ts";
import { listNames } from "../host/directories.ts";
import { POD_BRIDGE } from "../network-context.ts";

const BRIDGE_PORTS = `/sys/class/net/${POD_BRIDGE}/brif`;
const TIMEOUT_MS = 30_000;

/** Gives the bridge, and both ends of each running pod's link, the MTU that new pods get. */
export async function resizePodLinks(mtu: number, signal: AbortSignal): Promise<void> {
  if (!existsSync(BRIDGE_PORTS)) return;
  if ([POD_BRIDGE, ...(await listNames(BRIDGE_PORTS))].every((link) => readMtu(link) === mtu)) return;
  const options = { signal, timeoutMs: TIMEOUT_MS };
  const ask = async <T>(...args: string[]): Promise<T[]> =>
    JSON.parse((await run("ip", ["-json", ...args], options)).stdout || "[]");
  const ports = await ask<{ ifname: string; mtu: number; link_netnsid?: number }>("link", "show", "master", POD_BRIDGE);
  const namespaces = await ask<{ name: string; id?: number }>("netns", "list");
  // A pod may end meanwhile.
  const resize = (link: string, ...where: string[]) =>
    run("ip", [...where, "link", "set", "dev", link, "mtu", `${mtu}`], { ...options, allowFailure: true });
  for (const port of ports.filter((it) => it.mtu !== mtu && it.link_netnsid !== undefined)) {
    const pod = namespaces.find(({ id }) => id === port.link_netnsid);
    // With ends that differ, the link would drop what the larger one sends.
    if (pod !== undefined && (await resize("eth0", "-netns", pod.name)).exitCode === 0) await resize(port.ifname);
  }
  await resize(POD_BRIDGE);
}
