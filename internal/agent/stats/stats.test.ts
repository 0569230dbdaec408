import { randomBytes } from "node:crypto";
import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { UsageMeter } from "../volumes/storage/usage.ts";
import { cadvisorMetrics } from "./cadvisor-metrics.ts";
import { measureDirectories } from "./disk-usage.ts";
import { parseInterfaces } from "./network-usage.ts";
import { Summarizer } from "./summary.ts";

const ID = "a".repeat(64);
const { signal } = new AbortController();
const POD = {
  metadata: { namespace: "n", name: "p", uid: "12-34", creationTimestamp: "2030-01-01T00:00:00Z" },
  spec: { containers: [{ name: "c", resources: {} }] },
  status: {
    containerStatuses: [
      {
        name: "c",
        image: "i",
        containerID: `containerd://${ID}`,
        state: { running: { startedAt: "2030-01-01T00:00:00Z" } },
      },
    ],
  },
};

// The same use, as each version of cgroups shows it. The key is the hierarchy.
const filesOf = (version, cpuSeconds) =>
  version === 1
    ? {
        "cpu,cpuacct": {
          "cpuacct.usage": cpuSeconds * 1e9,
          "cpu.stat": "nr_periods 9\nnr_throttled 4\nthrottled_time 500000000\n",
          "cpu.cfs_quota_us": 20000,
          "cpu.cfs_period_us": 100000,
        },
        memory: {
          "memory.stat": "rss 1\ntotal_rss 3000\ntotal_cache 2000\ntotal_inactive_file 1500\n",
          "memory.usage_in_bytes": 5500,
          "memory.limit_in_bytes": 10000,
        },
        blkio: { "blkio.throttle.io_service_bytes_recursive": "999:0 Read 7\n999:0 Write 8\nTotal 15\n" },
      }
    : {
        "": {
          "cpu.stat": `usage_usec ${cpuSeconds * 1e6}\nnr_periods 9\nnr_throttled 4\nthrottled_usec 500000\n`,
          "cpu.max": "20000 100000\n",
          "memory.stat": "anon 3000\nfile 2000\ninactive_file 1500\n",
          "memory.current": 5500,
          "memory.max": 10000,
          "io.stat": "999:0 rbytes=7 wbytes=8 rios=1 wios=2 dbytes=0 dios=0\n",
        },
      };

async function newFolder() {
  const folder = await mkdtemp(join(tmpdir(), "proa-stats-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

async function write(path, content) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, String(content));
}

async function openNode(version, driver) {
  const root = await newFolder();
  const container =
    driver === "systemd"
      ? `/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod12_34.slice/cri-containerd-${ID}.scope`
      : `/kubepods/besteffort/pod12-34/${ID}`;
  const setCpuSeconds = async (seconds) => {
    for (const [hierarchy, files] of Object.entries(filesOf(version, seconds))) {
      for (const group of ["/", dirname(container), container]) {
        for (const [name, content] of Object.entries(files)) await write(join(root, hierarchy, group, name), content);
      }
    }
  };
  await setCpuSeconds(2);
  const roots = Object.keys(filesOf(version, 0)).map((hierarchy) => join(root, hierarchy));
  const cgroups = { version, driver, roots, cpuRoot: roots[0], memoryRoot: roots[1] ?? root };
  const host = { cgroups, machine: { cpus: 2, memoryBytes: 50000 } };
  const runtime = { cri: { listPodSandbox: () => Promise.reject(new Error("the runtime is away")) } };
  const deps = { nodeName: "node", host, runtime, clock: new FakeClock(), pods: { list: () => [POD] } };
  return { deps, container, setCpuSeconds };
}

const LAYOUTS = [1, 2].flatMap((version) => ["cgroupfs", "systemd"].map((driver) => ({ version, driver })));

test.each(LAYOUTS)("a summary on cgroup v$version with $driver", async ({ version, driver }) => {
  const { deps, setCpuSeconds } = await openNode(version, driver);
  const summarizer = new Summarizer({ ...deps, storageUsage: new UsageMeter(deps) });
  const ask = () => summarizer.summarize({ onlyCpuAndMemory: true }, signal);
  const first = ask();
  await expect.poll(() => deps.clock.pendingTimers).toBe(1);
  await setCpuSeconds(2.5005);
  await deps.clock.advance(1001);
  const { node, pods } = await first;
  expect(node.memory).toMatchObject({ workingSetBytes: 4000, availableBytes: 46000 });
  expect(pods[0].containers).toMatchObject([
    {
      name: "c",
      cpu: { usageNanoCores: 500_000_000, windowMs: 1001 },
      memory: { usageBytes: 5500, workingSetBytes: 4000, rssBytes: 3000, availableBytes: 6000 },
    },
  ]);

  // A later caller does not wait: the newest reading that is old enough is the baseline.
  await deps.clock.advance(15_000);
  await setCpuSeconds(17.5005);
  expect((await ask()).pods[0].cpu).toMatchObject({ usageNanoCores: 1e9, windowMs: 15_000 });
  expect(deps.clock.pendingTimers).toBe(0);
});

test.each(LAYOUTS)("cAdvisor's series on cgroup v$version with $driver", async ({ version, driver }) => {
  const { deps, container } = await openNode(version, driver);
  const lines = (await cadvisorMetrics(deps, signal)).flatMap((metric) => metric.render().split("\n"));
  const labels = `container="c",id="${container}",image="i",name="${ID}",namespace="n",pod="p"`;
  expect(lines).toEqual(
    expect.arrayContaining([
      `container_cpu_usage_seconds_total{${labels},cpu="total"} 2`,
      `container_cpu_cfs_throttled_periods_total{${labels}} 4`,
      `container_cpu_cfs_throttled_seconds_total{${labels}} 0.5`,
      `container_spec_cpu_quota{${labels}} 20000`,
      `container_memory_working_set_bytes{${labels}} 4000`,
      `container_memory_cache{${labels}} 2000`,
      `container_fs_writes_bytes_total{${labels},device="999:0"} 8`,
    ]),
  );
});

test("interfaces are read without loopback and pods' own ends", () => {
  const row = (name) => `${name}:1 2 3 4 0 0 0 0   5 6 7 8 0 0 0 0\n`;
  expect(parseInterfaces(`Inter-| Receive\n face |bytes\n${row("    lo")}${row("  eth0")}${row("veth12")}`)).toEqual([
    {
      name: "eth0",
      received: { bytes: 1, packets: 2, errors: 3, dropped: 4 },
      sent: { bytes: 5, packets: 6, errors: 7, dropped: 8 },
    },
  ]);
});

test("a long row that is no interface's is passed over at once", { timeout: 5000 }, () => {
  expect(parseInterfaces(`eth0:${" ".repeat(1e6)}!`)).toEqual([]);
});

test("a directory is measured without what its links lead to, and a missing one is left out", async () => {
  const folder = await newFolder();
  const [big, linking] = [join(folder, "big"), join(folder, "linking")];
  await write(join(big, "file"), randomBytes(2 ** 20).toString("hex"));
  await mkdir(linking);
  await symlink(big, join(linking, "link"));
  const question = { timeoutMs: 30_000, countsInodes: true, signal };
  const sizes = await measureDirectories([linking, join(folder, "missing"), big], question);
  expect([...sizes.keys()]).toEqual([linking, big]);
  expect(sizes.get(linking).bytes).toBeLessThan(2 ** 16);
  expect(sizes.get(big).bytes).toBeGreaterThanOrEqual(2 ** 20);
  expect(sizes.get(big).inodes).toBe(2);
});
