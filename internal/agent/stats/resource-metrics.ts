import { type Labels, type Metric, sampled } from "../../metrics/metrics.ts";
import type { GroupUsage } from "./pod-usage.ts";
import type { Snapshot } from "./snapshot.ts";

/** `/metrics/resource`, which metrics-server reads. It works out rates from the samples' own times. */
export function resourceMetrics({ atMs, node, pods }: Snapshot): Metric[] {
  const labelled = pods.map((usage) => ({
    labels: { namespace: usage.pod.metadata.namespace, pod: usage.pod.metadata.name },
    usage,
  }));
  const containers = labelled.flatMap(({ labels, usage }) =>
    usage.containers.map((container) => ({ labels: { container: container.name, ...labels }, usage: container })),
  );
  const of = (scope: string, groups: { labels: Labels; usage: GroupUsage }[]): Metric[] => {
    const metric = (
      type: "counter" | "gauge",
      name: string,
      help: string,
      read: (it: GroupUsage) => number | undefined,
    ) => sampled(type, `${scope}_${name}`, help, () => groups.map(({ labels, usage }) => [labels, read(usage), atMs]));
    return [
      metric("counter", "cpu_usage_seconds_total", "CPU time used.", ({ cpuNanos }) => cpuNanos / 1e9),
      metric("gauge", "memory_working_set_bytes", "The working set.", ({ memory }) => memory.workingSetBytes),
      metric("gauge", "swap_usage_bytes", "Swap in use.", ({ memory }) => memory.swapBytes),
    ];
  };
  return [
    ...of("container", containers),
    sampled("gauge", "container_start_time_seconds", "When it started.", () =>
      containers.map(({ labels, usage }) => [labels, usage.startedMs / 1000]),
    ),
    ...of("node", [{ labels: {}, usage: node }]),
    ...of("pod", labelled),
    ...["resource_scrape_error", "scrape_error"].map((name) =>
      sampled("gauge", name, "Always 0: a scrape that fails is answered with an error.", () => [[{}, 0]]),
    ),
  ];
}
