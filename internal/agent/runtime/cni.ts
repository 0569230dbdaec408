import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { reservedAddressIn } from "../../api/built-ins.ts";
import { type Clock, sleep } from "../../clock/clock.ts";
import { writeFileDurably } from "../../files/durable.ts";
import { readTextIfPresent } from "../../files/read.ts";
import type { Logger } from "../../log/logger.ts";
import { addressAt, addressCount, bitsOf, familyIn, formatIp, parseCidr } from "../../net/ip.ts";
import { POD_BRIDGE } from "../network-context.ts";
import type { Cri } from "./cri.ts";
import { CNI_ADDRESSES, CNI_CONFIG_DIRECTORY } from "./paths.ts";
import { resizePodLinks } from "./pod-links.ts";

export interface PodBridge {
  podCidrs: readonly string[];
  mtu: number;
}

const FILE_NAME = "10-proa.conflist";
const LOAD_WAIT_MS = 10_000;

/** Says whether new pods get their addresses from this bridge. */
export async function configurePodNetwork(
  bridge: PodBridge | undefined,
  { cri, clock, log }: { cri: Cri; clock: Clock; log: Logger },
  signal: AbortSignal,
): Promise<boolean> {
  const path = join(CNI_CONFIG_DIRECTORY, FILE_NAME);
  if (bridge === undefined) {
    await rm(path, { force: true });
    return false;
  }
  const { podCidrs } = bridge;
  const text = renderCniConfig(bridge);
  if ((await readTextIfPresent(path)) !== text) {
    await mkdir(CNI_CONFIG_DIRECTORY, { recursive: true });
    await writeFileDurably(path, text, { mode: 0o644 });
  }
  const [first] = (await readdir(CNI_CONFIG_DIRECTORY)).filter((name) => /\.(conf|conflist|json)$/.test(name)).sort();
  if (first !== FILE_NAME) {
    log.warn("pods use another network, whose CNI file sorts before proa's; remove it if it is a leftover", {
      file: `${CNI_CONFIG_DIRECTORY}/${first}`,
    });
    return false;
  }
  // The runtime notices the file by itself, a moment later.
  const giveUpMs = clock.monotonicMs() + LOAD_WAIT_MS;
  for (let delayMs = 2; ; delayMs *= 1.5) {
    const { status, info } = await cri.status({ verbose: true }, { signal });
    const network = status?.conditions.find(({ type }) => type === "NetworkReady");
    // Only containerd says what it has loaded.
    const isLoaded = [...podCidrs, `${bridge.mtu},`].every((it) => info.cniconfig?.includes(it) ?? true);
    if (network?.status && isLoaded) break;
    if (clock.monotonicMs() > giveUpMs) {
      throw new Error(`the container runtime has not loaded ${path}: ${network?.message || "it reads another folder"}`);
    }
    await sleep(clock, delayMs, signal);
  }
  await resizePodLinks(bridge.mtu, signal).catch((error: unknown) => {
    signal.throwIfAborted();
    log.warn("cannot change the MTU of running pods", { error });
  });
  return true;
}

/** No masquerading here: the host's nftables rules do that, for traffic that leaves the cluster only. */
export function renderCniConfig({ podCidrs, mtu }: PodBridge): string {
  const ranges = podCidrs.map((subnet) => {
    const range = parseCidr(subnet);
    return [{ subnet, rangeEnd: range && formatIp(addressAt(range, addressCount(range) - 3n)) }];
  });
  // The ingress has the next address, on the host, which would not answer for it on the bridge.
  const routes = podCidrs
    .flatMap(reservedAddressIn)
    .map((it) => ({ dst: `${it}/${bitsOf({ family: familyIn(it) })}` }));
  const bridge = {
    type: "bridge",
    bridge: POD_BRIDGE,
    mtu,
    isDefaultGateway: true,
    // A node that joins again may be given another range, which the bridge then has to take.
    forceAddress: true,
    // Lets a pod reach itself through its own Service.
    hairpinMode: true,
    ipam: { type: "host-local", dataDir: CNI_ADDRESSES, ranges, routes },
  };
  const plugins = [bridge, { type: "portmap", capabilities: { portMappings: true } }];
  // The newest version that plugins from before 1.0 speak too.
  return `${JSON.stringify({ cniVersion: "0.4.0", name: "proa", plugins }, null, 2)}\n`;
}
