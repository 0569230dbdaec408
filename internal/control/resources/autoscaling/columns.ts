import type * as v2 from "../../../api/generated/autoscaling-v2.ts";
import type { Column } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { METRIC_SOURCES } from "./validation.ts";

const SHOWN_METRICS = 2;
const UNKNOWN = "<unknown>";

export const AUTOSCALER_COLUMNS: Column<v2.HorizontalPodAutoscaler>[] = [
  nameColumn,
  {
    name: "Reference",
    description: "What it scales.",
    cell: ({ spec: { scaleTargetRef } }) => `${scaleTargetRef.kind}/${scaleTargetRef.name}`,
  },
  { name: "Targets", description: "Each metric's value now, and the value that it aims for.", cell: targetsText },
  { name: "MinPods", description: "The fewest replicas.", cell: ({ spec }) => `${spec.minReplicas ?? "<unset>"}` },
  { name: "MaxPods", description: "The most replicas.", cell: ({ spec }) => spec.maxReplicas },
  {
    name: "Replicas",
    description: "The replicas that it last saw.",
    cell: ({ status }) => status.currentReplicas ?? 0,
  },
  ageColumn,
];

function targetsText({ spec: { metrics = [] }, status }: v2.HorizontalPodAutoscaler): string {
  const shown = metrics.slice(0, SHOWN_METRICS).map((metric, at) => metricText(metric, status.currentMetrics?.[at]));
  const more = metrics.length > SHOWN_METRICS ? ` + ${metrics.length - SHOWN_METRICS} more...` : "";
  return shown.join(", ") + more || "<none>";
}

function metricText(metric: v2.MetricSpec, status: v2.MetricStatus | undefined): string {
  const field = METRIC_SOURCES.get(metric.type);
  const source = field && metric[field];
  if (field === undefined || source === undefined) return "<unknown type>";
  const current = status?.[field]?.current;
  const { target } = source;
  const ratio = (goal: "value" | "averageValue") => `${current ? (current[goal] ?? "<nil>") : UNKNOWN}/${target[goal]}`;
  if ("name" in source) {
    if (target.averageValue !== undefined) return `${source.name}: ${ratio("averageValue")}`;
    const used = percentage(current?.averageUtilization) ?? UNKNOWN;
    return `${source.name}: ${used}/${percentage(target.averageUtilization) ?? "<auto>"}`;
  }
  if (field === "pods") return ratio("averageValue");
  if (target.averageValue === undefined) return ratio("value");
  return `${current?.averageValue ?? UNKNOWN}/${target.averageValue} (avg)`;
}

function percentage(value: number | undefined): string | undefined {
  return value === undefined ? undefined : `${value}%`;
}
