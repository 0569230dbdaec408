import { expect, test } from "vitest";
import { checkHardening } from "../hardening.ts";
import { judgeClock } from "./checks.ts";
import { judgeFirewall, readFirewall } from "./firewall.ts";
import { judgeKernel } from "./kernel.ts";

const MODULES = ["overlay", "veth", "bridge", "br_netfilter", "nf_tables", "nf_conntrack", "vxlan"];

function faultsOf({ boot, ...facts }, backend = "vxlan") {
  const sound = { release: "6.1.0", cgroupVersion: 2, controllers: ["cpu", "memory", "pids"], swapBytes: 0 };
  const booted = { commandLine: "quiet", controllerTable: "", bootFiles: [], ...boot };
  return judgeKernel({ ...sound, modules: MODULES, listsModules: true, ...facts, boot: booted }, { backend })
    .filter(({ verdict }) => verdict !== "ok")
    .map(({ verdict, found, fix }) => `${verdict}: ${found}; ${fix}`);
}

test.each([
  [
    { commandLine: "pci=x cgroup_disable=memory\n", bootFiles: ["/boot/firmware/cmdline.txt", "/boot/cmdline.txt"] },
    /started with cgroup_disable=memory; add "cgroup_enable=memory" to .* \/boot\/firmware\/cmdline.txt and reboot/,
  ],
  [
    { controllerTable: "cpu\t1\t1\t1\nmemory\t0\t1\t0\n", bootFiles: ["/boot/cmdline.txt"] },
    /turned off; add .* \/boot\/cmdline.txt/,
  ],
  [
    { commandLine: "cgroup_disable=rdma,memory", bootFiles: ["/etc/default/grub"] },
    /take "cgroup_disable=rdma,memory" out of GRUB_CMDLINE_LINUX in \/etc\/default\/grub/,
  ],
  [{ controllerTable: "memory\t0\t1\t1\n", bootFiles: ["/etc/default/grub"] }, /does not turn it off; mount it/],
])("the advice on a missing memory controller follows what is seen: %j", (boot, advice) => {
  expect(faultsOf({ controllers: ["cpu", "pids"], boot })).toEqual([expect.stringMatching(advice)]);
});

test("all gaps are listed at once, and what is not needed is none", () => {
  const modules = MODULES.slice(0, -1);
  expect(faultsOf({ release: "4.19.0", cgroupVersion: 1, controllers: [], modules })).toEqual([
    expect.stringMatching(/^fail: 4.19.0 is too old/),
    expect.stringMatching(/^fail: the kernel lacks vxlan;.*host-gw/),
    expect.stringMatching(/^fail: .*cpu and memory cgroup controllers/),
  ]);
  expect(faultsOf({ cgroupVersion: 1, modules, swapBytes: 1 }, "host-gw")).toEqual([]);
  expect(faultsOf({ modules, listsModules: false })).toEqual([expect.stringMatching(/^warn: cannot tell/)]);
});

test("swap that the kernel does not count is a warning", () => {
  expect(faultsOf({ swapBytes: 1, limitsSwap: false })).toEqual([expect.stringMatching(/^warn: .*swapaccount=1/)]);
  expect(faultsOf({ limitsSwap: false })).toEqual([]);
});

test.each([
  [0, undefined, "fail"],
  [Date.UTC(2030, 0), "no", "warn"],
  [Date.UTC(2030, 0), undefined, "ok"],
])("a clock at %i, synchronised: %s", (nowMs, synced, verdict) => {
  expect(judgeClock(nowMs, synced).verdict).toBe(verdict);
});

test.each([
  [{}, undefined],
  [
    { "ufw status": "Status: active\n6443/tcp  ALLOW  Anywhere\n8472/udp  DENY  Anywhere" },
    "ufw allow 8472/udp; ufw allow from 10.42.0.0/16",
  ],
  [
    { "firewall-cmd --state": "running", "firewall-cmd --list-ports": "6443/tcp 8472/udp" },
    "firewall-cmd --permanent --zone=trusted --add-source=10.42.0.0/16; firewall-cmd --reload",
  ],
  [
    {
      "iptables -w -S INPUT":
        "-P INPUT DROP\n-A INPUT -s 10.42.0.0/16 -j ACCEPT\n-A INPUT -p udp --dport 8472 -j ACCEPT",
    },
    "iptables -I INPUT -p tcp --dport 6443 -j ACCEPT",
  ],
])("a firewall's fix opens just what is closed: %j", async (answers, fix) => {
  const firewall = await readFirewall(async (...words) => answers[words.join(" ")]);
  const ports = [
    { number: 6443, protocol: "tcp" },
    { number: 8472, protocol: "udp" },
  ];
  expect(judgeFirewall(firewall, ports, ["10.42.0.0/16"]).fix).toBe(fix);
});

test("a protection that the host does not give stops the start", () => {
  const files = {
    overcommit_memory: 1,
    panic_on_oom: 0,
    panic: 10,
    panic_on_oops: 1,
    root_maxkeys: 1e6,
    root_maxbytes: 25e6,
  };
  const check = (config, changed) => () =>
    checkHardening({ kubelet: {}, ...config }, (path) => `${{ ...files, ...changed }[path.split("/").at(-1)] ?? ""}`);
  const protects = { kubelet: { protectsKernel: true } };
  expect(check(protects)).not.toThrow();
  expect(check({}, { panic: 0 })).not.toThrow();
  expect(check(protects, { panic: 0 })).toThrow(/kernel.panic is 0\n.*put kernel.panic=10 in/);
  expect(check({ needsSeLinux: true })).toThrow("does not have SELinux");
  expect(check({ needsSeLinux: true }, { enforce: 1 })).not.toThrow();
});
