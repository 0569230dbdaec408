import { describe, expect, test } from "vitest";
import { fullRun, openVirtualMachine, proaPath, startProa } from "../support/index.ts";
import { container, eventually, Pods } from "../support/pods.ts";
import { kubeletArguments } from "../support/proa.ts";

const REMOVE_VXLAN = "cd /lib/modules/$(uname -r); rm -r kernel/drivers/net/vxlan; sed -i /vxlan.ko/d modules.dep";
const SWAP_FILE = "fallocate -l 512M /swap; chmod 600 /swap; mkswap -q /swap; swapon /swap";
const ZRAM = "modprobe zram; echo 512M >/sys/block/zram0/disksize; mkswap -q /dev/zram0; swapon /dev/zram0";
const TAKE_200_MIB = "dd if=/dev/zero of=/dev/null bs=200M count=1";

const shellOn = (vm) => async (script) => (await vm.run("sh", ["-ec", script])).stdout;

async function expectOomKilled(pods, name) {
  // containerd misses a kill just after a container's start and, on cgroup v1, just before its end.
  const script = `until [ -e /go ]; do sleep 1; done; ${TAKE_200_MIB}; code=$?; sleep 10; exit $code`;
  const resources = { requests: { memory: "16Mi" }, limits: { memory: "32Mi" } };
  await pods.start(name, { restartPolicy: "Never", containers: [container("main", script, { resources })] });
  await pods.onHost("touch /proc/$(pgrep -of '^sh -c until')/root/go");
  const { status } = await pods.until(name, { phase: expect.stringMatching(/Succeeded|Failed/) });
  expect.soft(status.containerStatuses[0].state.terminated).toMatchObject({ reason: "OOMKilled", exitCode: 137 });
}

describe.runIf(fullRun)("on a kernel", { timeout: 1_200_000 }, () => {
  test("without the memory controller, all gaps are named at once, with this host's boot file", async () => {
    await using vm = await openVirtualMachine({ cpus: 1, kernelArguments: ["cgroup_disable=memory"] });
    const sh = shellOn(vm);
    const refusalOf = (...args) => vm.run(proaPath(), args, { allowFailure: true });
    await sh(`${REMOVE_VXLAN}; rm /usr/sbin/conntrack; touch /etc/default/grub`);
    const gaps = [
      /lacks the memory cgroup controller: the kernel was started with cgroup_disable=memory\n +fix: /,
      /the kernel lacks vxlan\n +fix: install all modules/,
      /conntrack not found\n +fix: /,
    ];
    for (const args of [["check-config"], ["server"], ["agent", "--server=https://127.0.0.1:6443", "--token=any"]]) {
      const { exitCode, stdout, stderr } = await refusalOf(...args);
      expect(exitCode).toBe(1);
      for (const gap of gaps) expect(stdout + stderr).toMatch(gap);
      expect(stdout + stderr).toContain('take "cgroup_disable=memory" out of GRUB_CMDLINE_LINUX in /etc/default/grub');
    }
    expect(await sh("ls /var/lib")).not.toMatch(/proa|kubelet/);

    // As on a Raspberry Pi.
    await sh("mkdir -p /boot/firmware; touch /boot/cmdline.txt /boot/firmware/cmdline.txt");
    expect((await refusalOf("server")).stderr).toMatch(
      /add "cgroup_enable=memory" to .* \/boot\/firmware\/cmdline.txt/,
    );
  });

  test("with cgroup v1, swap, and neither vxlan nor the pids controller, limits hold or are warned of", async () => {
    const kernelArguments = ["systemd.unified_cgroup_hierarchy=0", "cgroup_disable=pids"];
    await using vm = await openVirtualMachine({ cpus: 1, kernelArguments });
    await shellOn(vm)(`${REMOVE_VXLAN}; ${SWAP_FILE}`);
    const flags = kubeletArguments({ "pod-max-pids": 100, "swap-behavior": "LimitedSwap" });
    const proa = await startProa(vm, { flags });
    const pods = await Pods.open(proa);
    await expectOomKilled(pods, "greedy");
    const log = await proa.log();
    expect(log).toMatch(/limits on processes have no effect.*cgroup_disable=pids/);
    expect(log).toContain("LimitedSwap has no effect");

    // A lone node has no tunnel.
    const peer = {
      metadata: { name: "peer" },
      spec: { podCIDR: "10.42.9.0/24" },
      status: { addresses: [{ type: "InternalIP", address: "192.0.2.12" }] },
    };
    expect((await pods.api.request("POST", "/api/v1/nodes", peer)).status).toBe(201);
    await eventually(async () => expect(await proa.log()).toContain("needs the kernel module vxlan"), 2000);
  });

  test("with cgroup v2, neither a swap file nor zram defeats a memory limit", async () => {
    await using vm = await openVirtualMachine({ cpus: 1 });
    const sh = shellOn(vm);
    // Outside a pod, the same limit only makes the program swap.
    await sh(`${SWAP_FILE}; systemd-run --scope --property=MemoryMax=32M ${TAKE_200_MIB}`);
    const proa = await startProa(vm);
    const pods = await Pods.open(proa);
    await expectOomKilled(pods, "on-file");
    await sh(`${ZRAM}; swapoff /swap`);
    await expectOomKilled(pods, "on-zram");
    expect(await proa.log()).not.toMatch(/no effect|swap/);
  });
});
