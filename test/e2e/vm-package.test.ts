import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildDeb } from "../../scripts/release/packages.ts";
import { checkout, fullRun, openVirtualMachine, prepareProa } from "../support/index.ts";
import { DATA_CLAIM, fileTraces, journalPod, liveTraces, writeNextRelease } from "../support/installer.ts";
import { eventually, Pods } from "../support/pods.ts";
import { proaPath } from "../support/proa.ts";
import { EMULATED_WAIT_SECONDS } from "../support/vm/patience.ts";

test.runIf(fullRun)(
  "the .deb runs a workload through a reboot, a power cut and an upgrade, and goes without a trace",
  { timeout: 3_600_000 },
  async () => {
    await using folder = await mkdtempDisposable(join(tmpdir(), "proa-deb-"));
    const contents = { processor: "x64", licences: join(checkout, "LICENSE"), output: folder.path, level: 0 };
    const first = await buildDeb({ ...contents, executable: proaPath(), version: "1" });
    const executable = await writeNextRelease(join(folder.path, "next"));
    const second = await buildDeb({ ...contents, executable, version: "2" });
    await using vm = await openVirtualMachine({ share: [folder.path], cpus: 1 });
    const sh = async (script) => (await vm.run("sh", ["-ec", script])).stdout;
    const install = (deb) => sh(`PROA_READY_SECONDS=${EMULATED_WAIT_SECONDS} dpkg -i ${deb}`);
    const journal = () => sh("cat /var/lib/proa/storage/*/journal");
    const step = async (name, run) => {
      console.log(`${new Date().toISOString()} ${name}`);
      await run().catch(async (error) => {
        console.error(await sh("journalctl -u proa -n 60 -o cat").catch(String));
        throw error;
      });
    };
    const proa = await prepareProa(vm);
    let pods;
    const untilRunning = async (restartCount) => {
      await proa.untilReady();
      pods = await Pods.open(proa);
      await pods.until("app", { Ready: "True", containerStatuses: [{ restartCount }] });
    };

    await step("install", async () => {
      expect(await install(first)).toContain("The cluster is ready.");
      expect(await sh("systemctl show --value -p Type -p ActiveState proa")).toBe("notify\nactive\n");
      pods = await Pods.open(proa);
      await pods.read("persistentvolumeclaims", "POST", DATA_CLAIM);
      const limited = journalPod({ resources: { limits: { memory: "64Mi", cpu: "500m" } } });
      await pods.start("app", { ...limited, terminationGracePeriodSeconds: 90 });
      const limits = await sh(`cd /sys/fs/cgroup$(cut -d: -f3 /proc/$(pgrep -x sleep)/cgroup); cat memory.max cpu.max`);
      expect.soft(limits).toBe("67108864\n50000 100000\n");
    });

    await step("reboot", async () => {
      await vm.reboot();
      await untilRunning(1);
      await eventually(async () => expect(await journal()).toMatch(/\nstart\n$/));
      expect.soft(await journal()).toBe("start\nhook\nend\nstart\n");
    });

    const acknowledged = [];
    const expectAllThere = async () =>
      expect((await pods.read("configmaps")).items.map(({ metadata }) => metadata.name)).toEqual(
        expect.arrayContaining(acknowledged),
      );
    await step("power cut", async () => {
      const writer = async (index) => {
        for (let count = 0; count < 10_000; count++) {
          const { metadata } = await pods.read("configmaps", "POST", { metadata: { name: `w-${index}-${count}` } });
          acknowledged.push(metadata.name);
        }
      };
      const writing = Promise.allSettled([1, 2, 3, 4].map(writer));
      await expect.poll(() => acknowledged.length).toBeGreaterThan(40);
      await vm.cut();
      await writing;
      await vm.boot();
      await untilRunning(2);
      await expectAllThere();
    });

    await step("upgrade", async () => {
      const processes = () => sh("systemctl show --value -p MainPID proa; pgrep -x sleep").then((it) => it.split("\n"));
      const [proaBefore, podBefore] = await processes();
      expect(await install(second)).toContain("Saving a snapshot");
      await untilRunning(2);
      expect.soft(await processes()).toEqual([expect.not.stringMatching(`^${proaBefore}$`), podBefore, ""]);
      expect.soft(await sh("ls /var/lib/proa/server/db/snapshots")).toContain("before-upgrade");
      await expectAllThere();
    });

    await step("uninstall", async () => {
      await sh("proa uninstall");
      expect.soft([await liveTraces(vm), await fileTraces(vm)]).toEqual(["", ["/var/lib/proa"]]);
      expect.soft(await sh("ls /var/lib/proa")).toBe("storage\n");
      expect(await journal()).toMatch(/start\nhook\nend\n$/);
    });
  },
);
