import {
  NODE_METRICS,
  type NodeMetrics,
  POD_METRICS,
  type PodMetrics,
} from "../../../api/generated/metrics-v1beta1.ts";
import { addQuantities, formatQuantity, quantityOf } from "../../../api/quantity.ts";
import type { Column, Strategy } from "../../apiserver/registry/strategy.ts";
import { nameColumn } from "../tables/common.ts";

const nodeMetricsStrategy: Strategy<NodeMetrics> = {
  resource: NODE_METRICS,
  compute: async (context) => (await import("./gather.ts")).gatherNodeMetrics(context),
  columns: usageColumns((node) => [node]),
};

const podMetricsStrategy: Strategy<PodMetrics> = {
  resource: POD_METRICS,
  compute: async (context) => (await import("./gather.ts")).gatherPodMetrics(context),
  columns: usageColumns(({ containers }) => containers ?? []),
};

export const metricsStrategies: Strategy[] = [nodeMetricsStrategy, podMetricsStrategy];

function usageColumns<T extends NodeMetrics | PodMetrics>(
  partsOf: (object: T) => Pick<NodeMetrics, "usage">[],
): Column<T>[] {
  const total = (object: T, name: string): string =>
    formatQuantity(
      partsOf(object)
        .map(({ usage }) => quantityOf(usage?.[name]))
        .reduce(addQuantities, quantityOf("0")),
    );
  return [
    nameColumn,
    { name: "cpu", description: "The cores in use.", cell: (object) => total(object, "cpu") },
    { name: "memory", description: "The working set.", cell: (object) => total(object, "memory") },
    { name: "Window", description: "The time that the CPU's use is averaged over.", cell: ({ window }) => window },
  ];
}
