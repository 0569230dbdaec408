import { expect, test } from "vitest";
import { buildBusyboxImage } from "../../../images/busybox.ts";
import { fullRun, openVirtualMachine, proaPath, toolsFolder } from "../../support/index.ts";
import { IMAGE_ARCHIVE, RUN_POD } from "./machine.ts";

const TRACES =
  "ls /sys/fs/cgroup /var/lib /run | grep proa; ip -brief link; nft list ruleset; cat /proc/sys/net/ipv4/ip_forward";

test.runIf(fullRun)("a sandbox runs a pod on a machine with systemd and cgroup v2", { timeout: 900_000 }, async () => {
  await using vm = await openVirtualMachine({ path: [toolsFolder] });
  await vm.writeFile(IMAGE_ARCHIVE, await buildBusyboxImage());
  const traces = async () => (await vm.run("sh", ["-c", TRACES])).stdout;
  const before = await traces();
  const flags = [`--image=${IMAGE_ARCHIVE}`, "--timeout=10m"];
  const { stdout } = await vm.run(proaPath(), ["sandbox", "run", ...flags, "--", "sh", "-c", RUN_POD]);
  expect(stdout).toBe("from a pod\n");
  expect(await traces()).toBe(before);
});
