import { buildBusyboxImage } from "../../../images/busybox.ts";
import { BUSYBOX_IMAGE, proaPath, toolsFolder } from "../../support/index.ts";

export const IMAGE_ARCHIVE = "/var/lib/busybox.tar";
/** What sudo leaves in the environment when nobody calls it. */
export const UNDER_SUDO = { SUDO_UID: "65534", SUDO_GID: "65534", SUDO_USER: "nobody" };
export const AS_NOBODY = ["--reuid=65534", "--regid=65534", "--clear-groups"];

/** Runs a pod to its end, and prints what it did. */
export const RUN_POD = `kubectl run once --image=${BUSYBOX_IMAGE} --restart=Never -- echo from a pod >/dev/null &&
  kubectl wait --for=jsonpath={.status.phase}=Succeeded pod/once --timeout=240s >/dev/null && kubectl logs once`;

const TRACES = `ls -A / /run /var/lib /var/log /etc /opt; find /sys/fs/cgroup -type d | sort; cat /proc/self/mountinfo
  ip -brief link; ip route; nft --stateless list ruleset; ss -Hlntu; cat /proc/sys/net/ipv4/ip_forward`;

/** A test host that stands for a user's machine. */
export async function addMachine(network) {
  const host = await network.addHost({ name: "machine", path: [toolsFolder] });
  await host.writeFile(IMAGE_ARCHIVE, await buildBusyboxImage());
  // iptables may make its lock file, and forwarding is inherited.
  await host.run("sh", ["-ec", "iptables -w -S >/dev/null; echo 0 >/proc/sys/net/ipv4/ip_forward"]);
  return {
    host,
    sandbox: (args, options = {}) => host.run(proaPath(), ["sandbox", ...args], options),
    shell: async (script, env = {}) => (await host.run("sh", ["-ec", script], { env })).stdout,
    async traces() {
      return { state: (await host.run("sh", ["-c", TRACES])).stdout.split("\n"), processes: host.pids().length };
    },
  };
}
