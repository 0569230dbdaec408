import { setImmediate } from "node:timers/promises";
import { PAUSE_IMAGE_NAME } from "../../assets/pause-image-name.ts";
import { readKernelFile } from "../../files/kernel-files.ts";
import { type Labels, type Metric, type Sample, sampled } from "../../metrics/metrics.ts";
import type { Cri } from "../runtime/cri.ts";
import { type DiskTraffic, type GroupDetails, readDetails, readProcessIds, readTaskCount } from "./cgroup-usage.ts";
import { type InterfaceUsage, readInterfaces, type Traffic } from "./network-usage.ts";
import { containerIdOf, type GroupUsage, readGroup, readPodInterfaces } from "./pod-usage.ts";
import { type Snapshot, type SnapshotDeps, takeSnapshot } from "./snapshot.ts";

interface Group extends GroupUsage, GroupDetails {
  labels: Labels;
  processes: number;
  threads: number | undefined;
  interfaces: InterfaceUsage[];
}

type Read = (group: Group) => number | undefined;

const RUNTIME_TIMEOUT_MS = 5000;

// A group without a quota has no series of throttling, which the alert on throttling relies on.
const ifLimited =
  (read: Read): Read =>
  (group) =>
    group.cpuQuotaMicros === undefined ? undefined : read(group);

const COUNTERS: [name: string, help: string, read: Read][] = [
  ["cpu_user_seconds_total", "CPU time outside the kernel.", (it) => it.userSeconds],
  ["cpu_system_seconds_total", "CPU time in the kernel.", (it) => it.systemSeconds],
  ["cpu_cfs_periods_total", "Periods of the quota in which it ran.", ifLimited((it) => it.periods)],
  ["cpu_cfs_throttled_periods_total", "Periods in which it used up its quota.", ifLimited((it) => it.throttledPeriods)],
  ["cpu_cfs_throttled_seconds_total", "Time held back by its quota.", ifLimited((it) => it.throttledSeconds)],
  ["memory_failcnt", "How often it reached its limit of memory.", (it) => it.memoryLimitHits],
  ["oom_events_total", "Processes killed for lack of memory.", (it) => it.oomKills],
];

const GAUGES: typeof COUNTERS = [
  ["memory_usage_bytes", "All its memory, with the page cache.", (it) => it.memory.usageBytes],
  ["memory_working_set_bytes", "Its memory, less the idle page cache.", (it) => it.memory.workingSetBytes],
  ["memory_max_usage_bytes", "The most memory that it has had.", (it) => it.peakMemoryBytes],
  ["memory_rss", "Anonymous memory, in bytes.", (it) => it.memory.rssBytes],
  ["memory_cache", "Page cache, in bytes.", (it) => it.memory.cacheBytes],
  ["memory_mapped_file", "Mapped files, in bytes.", (it) => it.memory.mappedBytes],
  ["memory_swap", "Swap, in bytes.", (it) => it.memory.swapBytes ?? 0],
  ["processes", "Its processes.", (it) => it.processes],
  ["threads", "Its threads.", (it) => it.threads],
  ["spec_cpu_period", "The period of its quota, in microseconds.", (it) => it.cpuPeriodMicros],
  ["spec_cpu_quota", "Its CPU time in each period, in microseconds.", (it) => it.cpuQuotaMicros],
  ["spec_cpu_shares", "Its weight when CPUs are short.", (it) => it.cpuShares],
  ["spec_memory_limit_bytes", "Its limit of memory, or 0.", (it) => it.memory.limitBytes ?? 0],
  ["start_time_seconds", "When it started.", (it) => it.startedMs / 1000],
];

const DISK_COUNTERS: Record<keyof DiskTraffic, string> = {
  reads: "reads",
  writes: "writes",
  readBytes: "reads_bytes",
  writtenBytes: "writes_bytes",
};
const NETWORK_COUNTERS: Record<keyof Traffic, string> = {
  bytes: "bytes",
  packets: "packets",
  errors: "errors",
  dropped: "packets_dropped",
};

/** `/metrics/cadvisor`: the part of cAdvisor's metrics that dashboards and alerts use, with its labels. */
export async function cadvisorMetrics(
  deps: SnapshotDeps & { runtime: { cri: Cri } },
  signal: AbortSignal,
): Promise<Metric[]> {
  const { cpus, memoryBytes, swapBytes, bootId, machineId, systemUuid } = deps.host.machine;
  const snapshot = await takeSnapshot(deps);
  const groups = await readGroups(deps, snapshot, await listSandboxIds(deps.runtime.cri, signal));
  const metric = (type: "counter" | "gauge", name: string, help: string, read: (group: Group) => Sample[]): Metric =>
    sampled(type, `container_${name}`, help, () =>
      groups.flatMap((group) => read(group).map(([more, value]): Sample => [{ ...group.labels, ...more }, value])),
    );
  const machine = { boot_id: bootId, machine_id: machineId, system_uuid: systemUuid };
  const devices = readDeviceNames();
  return [
    metric("counter", "cpu_usage_seconds_total", "CPU time used.", (it) => [[{ cpu: "total" }, it.cpuNanos / 1e9]]),
    ...COUNTERS.map(([name, help, read]) => metric("counter", name, help, (it) => [[{}, read(it)]])),
    ...GAUGES.map(([name, help, read]) => metric("gauge", name, help, (it) => [[{}, read(it)]])),
    metric("gauge", "last_seen", "When it was read.", () => [[{}, Math.floor(snapshot.atMs / 1000)]]),
    metric("counter", "memory_failures_total", "Page faults.", ({ memory }) => [
      [{ failure_type: "pgfault", scope: "container" }, memory.pageFaults],
      [{ failure_type: "pgmajfault", scope: "container" }, memory.majorPageFaults],
    ]),
    ...entriesOf(DISK_COUNTERS).map(([field, name]) =>
      metric("counter", `fs_${name}_total`, "Its traffic with a disk.", ({ disks }) =>
        Array.from(disks, ([number, traffic]) => [{ device: devices.get(number) ?? number }, traffic[field]]),
      ),
    ),
    ...entriesOf({ received: "receive", sent: "transmit" }).flatMap(([way, verb]) =>
      entriesOf(NETWORK_COUNTERS).map(([field, name]) =>
        metric("counter", `network_${verb}_${name}_total`, "Its traffic on an interface.", ({ interfaces }) =>
          interfaces.map((it) => [{ interface: it.name }, it[way][field]]),
        ),
      ),
    ),
    sampled("gauge", "machine_cpu_cores", "The host's logical CPUs.", () => [[machine, cpus]]),
    sampled("gauge", "machine_memory_bytes", "The host's memory.", () => [[machine, memoryBytes]]),
    sampled("gauge", "machine_swap_bytes", "The host's swap.", () => [[machine, swapBytes]]),
  ];
}

// Queries tell these apart by what is empty: a pod's group has no image, and its sandbox no container.
async function readGroups({ host: { cgroups } }: SnapshotDeps, snapshot: Snapshot, sandboxIds: Set<string>) {
  const groups: Group[] = [];
  const add = (usage: GroupUsage | undefined, labels: Labels, interfaces: InterfaceUsage[] = []): void => {
    if (usage === undefined) return;
    const { path } = usage;
    groups.push({
      ...usage,
      ...readDetails(cgroups, path),
      labels: { container: "", id: path, image: "", name: "", namespace: "", pod: "", ...labels },
      processes: readProcessIds(cgroups, path).length,
      threads: readTaskCount(cgroups, path),
      interfaces,
    });
  };
  add(snapshot.node, {}, readInterfaces("self"));
  add(snapshot.allPods, {});
  for (const usage of snapshot.pods) {
    const pod = { namespace: usage.pod.metadata.namespace, pod: usage.pod.metadata.name };
    add(usage, pod);
    for (const it of usage.containers) add(it, { ...pod, container: it.name, image: it.image, name: it.id });
    for (const path of usage.otherPaths) {
      const name = containerIdOf(path) ?? "";
      if (!sandboxIds.has(name)) continue;
      const sandbox = readGroup(cgroups, path, usage.startedMs);
      add(sandbox, { ...pod, image: PAUSE_IMAGE_NAME, name }, readPodInterfaces(cgroups, usage));
    }
    await setImmediate();
  }
  return groups;
}

// While the runtime is away, the containers' own series go on.
async function listSandboxIds(cri: Cri, signal: AbortSignal): Promise<Set<string>> {
  const listed = await cri.listPodSandbox({}, { signal, timeoutMs: RUNTIME_TIMEOUT_MS }).catch(() => undefined);
  return new Set(listed?.items.filter(({ state }) => state === "SANDBOX_READY").map(({ id }) => id));
}

function readDeviceNames(): Map<string, string> {
  const rows = readKernelFile("/proc/diskstats").matchAll(/^ *(\d+) +(\d+) (\S+)/gm);
  return new Map(Array.from(rows, ([, major, minor, name]) => [`${major}:${minor}`, `/dev/${name}`]));
}

function entriesOf<Key extends string>(names: Record<Key, string>): [Key, string][] {
  return Object.entries(names) as [Key, string][];
}
