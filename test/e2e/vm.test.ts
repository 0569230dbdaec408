import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { checkout, fullRun, openVirtualMachine, prepareProa, SWAP_DEVICE } from "../support/index.ts";
import { openInstaller } from "../support/installer.ts";
import { container, eventually, Pods } from "../support/pods.ts";

describe.runIf(fullRun)("the virtual machine", { timeout: 600_000 }, () => {
  let installer;
  let vm;
  const sh = async (script) => (await vm.run("sh", ["-ec", script])).stdout;

  beforeAll(async () => {
    installer = await openInstaller();
    vm = await openVirtualMachine({ share: [installer.folder] });
  });

  afterAll(async () => {
    await vm?.close();
    await installer?.[Symbol.asyncDispose]();
  });

  test("has systemd, cgroup v2, AppArmor, and swap once that is turned on", async () => {
    expect(await sh("cat /proc/1/comm; systemctl is-system-running --wait")).toBe("systemd\nrunning\n");
    expect(await vm.readFile("/sys/fs/cgroup/cgroup.controllers")).toMatch(/cpuset cpu io memory hugetlb pids/);
    expect(await vm.readFile("/sys/module/apparmor/parameters/enabled")).toBe("Y\n");
    expect(await vm.readFile("/proc/swaps")).not.toContain(SWAP_DEVICE);
    expect(await sh(`swapon ${SWAP_DEVICE}; cat /proc/swaps; swapoff ${SWAP_DEVICE}`)).toContain(SWAP_DEVICE);
  });

  test("has no network card, and cannot write to the checkout", async () => {
    const [, ...links] = JSON.parse(await sh("ip -json -details address"));
    expect(links).toMatchObject([{ ifname: "eth0", linkinfo: { info_kind: "dummy" } }]);
    expect(links[0].addr_info[0].local).toBe(vm.address);
    // PCI's class 02 is that of network cards.
    expect(await sh("cat /sys/bus/pci/devices/*/class")).not.toMatch(/^0x02/m);
    await expect(vm.writeFile(`${checkout}/.cache/written`, "")).rejects.toThrow("Read-only file system");
  });

  test("runs a program with its input, and tells how it failed", async () => {
    const stdin = "é\n".repeat(500_000);
    expect((await vm.run("cat", [], { stdin })).stdout === stdin).toBe(true);
    await expect(sh("echo bad >&2; exit 3")).rejects.toMatchObject({
      message: "sh on vm failed with exit code 3: bad",
      exitCode: 3,
      stderr: "bad\n",
    });
    await expect(vm.run("sleep", ["600"], { timeoutMs: 100 })).rejects.toMatchObject({ kind: "timeout" });

    const abort = new AbortController();
    const aborted = expect(vm.run("sleep", ["601"], { signal: abort.signal })).rejects.toThrow("enough");
    const sleepers = () => sh("pgrep -cfx '.*/sleep 601' || true");
    await expect.poll(sleepers).toBe("1\n");
    abort.abort(new Error("enough"));
    await aborted;
    await expect.poll(sleepers).toBe("0\n");
  });

  test("starts a program as a service, with its words unchanged", async () => {
    const word = `$HOME %n "it's" \\ ;`;
    const script = 'printf "%s\\n" "$1" "$WORD" "$PWD"; cat /proc/self/cgroup >&2; exit 7';
    const program = await vm.start("sh", ["-c", script, "sh", word], { env: { WORD: word }, cwd: "/var" });
    expect(await program.exited).toEqual({ exitCode: 7, signal: null });
    expect(program.log()).toBe(`${word}\n${word}\n/var\n0::/system.slice/${program.unit}\n`);
    expect(await vm.readFile("/var/log/sh.log")).toBe(program.log());
  });

  test("forwards a port of its loopback, where each side may finish first", async () => {
    const script = `net.createServer({ allowHalfOpen: true }, (socket) => socket.pipe(socket))
      .listen(7000, "127.0.0.1", () => console.log("listening"))`;
    const echo = await vm.start(process.execPath, ["-e", script]);
    await expect.poll(() => echo.log()).toContain("listening");
    const port = await vm.forward(7000);
    const sent = "x".repeat(3_000_000);
    expect((await text(connect(port, "127.0.0.1").end(sent))).length).toBe(sent.length);
    expect(await echo.stop()).toEqual({ exitCode: null, signal: "SIGTERM" });
    await once(connect(port, "127.0.0.1").resume(), "close");
  });

  test("the installed unit serves a pod, restarts no container, and brings the pod back after a cut", async ({
    onTestFailed,
  }) => {
    onTestFailed(async () => console.error(await sh("journalctl -u proa -n 40 -o cat")));
    // Debian's package starts this one, so it runs beside proa's own.
    await sh("systemctl start containerd");
    const proa = await prepareProa(vm);
    expect(await installer.runOn(vm)).toContain("The cluster is ready.");
    const pods = await Pods.open(proa);
    // The page tells one run of the container from another.
    const serve = "mkdir /www; cat /proc/sys/kernel/random/uuid >/www/index.html; exec httpd -f -h /www";
    await pods.create("web", { containers: [container("web", serve)] });
    const fetchPage = () =>
      eventually(async () => await sh(`curl -fsS -m 5 http://${(await pods.get("web")).status.podIP ?? ""}/`));
    await pods.until("web", { Ready: "True" });
    const page = await fetchPage();
    expect(page).toMatch(/^[\da-f-]{36}\n$/);

    const mainPid = () => sh("systemctl show --property=MainPID proa");
    const pidBefore = await mainPid();
    await sh("systemctl restart proa");
    expect(await mainPid()).not.toBe(pidBefore);
    await proa.untilReady();
    // Only a kubelet that has taken up its pods can serve this.
    expect(await eventually(() => pods.exec("web", "cat /www/index.html"))).toBe(page);
    await pods.until("web", { Ready: "True", containerStatuses: [{ restartCount: 0 }] });

    const sleeper = await vm.start("sleep", ["600"]);
    await sh("echo kept >/root/synced; sync /root/synced /root; echo lost >/root/unsynced");
    await vm.cut();
    expect(await sleeper.exited).toEqual({ exitCode: null, signal: "SIGKILL" });
    await vm.boot();
    expect(await sh("cat /root/*synced")).toBe("kept\n");
    await proa.untilReady();
    await pods.until("web", { Ready: "True", containerStatuses: [{ restartCount: 1 }] });
    expect(await fetchPage()).not.toBe(page);
  });
});
