import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { readKernelFile } from "../../files/kernel-files.ts";
import { readTextIfPresent } from "../../files/read.ts";
import { run } from "../../process/run.ts";

const BRIDGE_FILTER = "net/bridge/bridge-nf-call-iptables";
const BRIDGE_FILTER_IPV6 = "net/bridge/bridge-nf-call-ip6tables";
// Pods have link-local IPv6 addresses in any cluster, and policies must see those too.
const ALWAYS_ON = ["net/ipv4/ip_forward", BRIDGE_FILTER, BRIDGE_FILTER_IPV6];
const IPV6_FORWARDING = "net/ipv6/conf/all/forwarding";
const IPV6_LINKS = "/proc/sys/net/ipv6/conf";
const TIMEOUT_MS = 30_000;

/** Lets the host forward pods' packets, and filter those between pods on one bridge. */
export async function enableForwarding({ ipv6 }: { ipv6: boolean }, signal: AbortSignal): Promise<void> {
  await loadBridgeFilter(signal);
  for (const setting of ALWAYS_ON) await switchOn(setting);
  if (!ipv6) return;
  await keepAdvertisedRoutes();
  await switchOn(IPV6_FORWARDING);
}

/** Those that `enableForwarding` has set, and that something has turned off since, as `sysctl --system` may. */
export function findSettingsOff({ ipv6 }: { ipv6: boolean }): string[] {
  const settings = ipv6 ? [...ALWAYS_ON, IPV6_FORWARDING] : ALWAYS_ON;
  return settings.filter((it) => readKernelFile(`/proc/sys/${it}`).trim() !== "1").map((it) => it.replaceAll("/", "."));
}

// A host that starts to forward drops the default route that a router has advertised, except where this is 2.
async function keepAdvertisedRoutes(): Promise<void> {
  for (const link of await readdir(IPV6_LINKS).catch(() => [])) {
    if (/^(?:all|default|lo|cni0|proa-.*|veth.*)$/.test(link)) continue;
    const paths = ["accept_ra", "forwarding"].map((name) => `${IPV6_LINKS}/${link}/${name}`);
    const [accepts, forwards] = await Promise.all(paths.map(readTextIfPresent));
    if (accepts?.trim() === "1" && forwards?.trim() === "0") await writeFile(`${IPV6_LINKS}/${link}/accept_ra`, "2");
  }
}

// Without it, a pod's answer to a neighbour crosses the bridge untranslated, and the neighbour drops it.
async function loadBridgeFilter(signal: AbortSignal): Promise<void> {
  const isLoaded = (): boolean => existsSync(`/proc/sys/${BRIDGE_FILTER}`);
  if (isLoaded()) return;
  const cause = await run("modprobe", ["br_netfilter"], { signal, timeoutMs: TIMEOUT_MS }).then(
    () => "it loaded, but its settings did not appear",
    messageOf,
  );
  if (isLoaded()) return;
  throw new OperatorError(`cannot load the kernel module br_netfilter, which Services need: ${cause}`, {
    fix: 'install the modules of the running kernel, then check with "modprobe br_netfilter"',
  });
}

// Reads first: in a container the file may be read-only, and already right.
async function switchOn(setting: string): Promise<void> {
  const path = `/proc/sys/${setting}`;
  try {
    if ((await readFile(path, "utf8")).trim() !== "1") await writeFile(path, "1");
  } catch (cause) {
    const name = setting.replaceAll("/", ".");
    throw new OperatorError(`cannot set ${name}, which pods need: ${messageOf(cause)}`, {
      fix: `run proa as root, or run "sysctl -w ${name}=1" first`,
      cause,
    });
  }
}
