import type * as v2 from "../../../api/generated/autoscaling-v2.ts";
import { isRecord, type JsonObject, own } from "../../../api/json.ts";

/** In the annotations of autoscaling/v1, a metric's source is one flat object. These tables give its fields in order. */
type Layout = Record<string, Record<string, string>>;

const METRIC = { metricName: "metric.name" };

// Each field's path in v2. A `!` marks a quantity that is written as "0" when unset.
const TARGETS: Layout = {
  object: {
    target: "describedObject",
    ...METRIC,
    targetValue: "target.value!",
    selector: "metric.selector",
    averageValue: "target.averageValue",
  },
  pods: { ...METRIC, targetAverageValue: "target.averageValue!", selector: "metric.selector" },
  ...resourceLayouts({
    targetAverageUtilization: "target.averageUtilization",
    targetAverageValue: "target.averageValue",
  }),
  external: {
    ...METRIC,
    metricSelector: "metric.selector",
    targetValue: "target.value",
    targetAverageValue: "target.averageValue",
  },
};

const READINGS: Layout = {
  object: {
    target: "describedObject",
    ...METRIC,
    currentValue: "current.value!",
    selector: "metric.selector",
    averageValue: "current.averageValue",
  },
  pods: { ...METRIC, currentAverageValue: "current.averageValue!", selector: "metric.selector" },
  ...resourceLayouts({
    currentAverageUtilization: "current.averageUtilization",
    currentAverageValue: "current.averageValue!",
  }),
  external: {
    ...METRIC,
    metricSelector: "metric.selector",
    currentValue: "current.value!",
    currentAverageValue: "current.averageValue",
  },
};

function resourceLayouts(amounts: Record<string, string>): Layout {
  const resource = { name: "name", ...amounts };
  return { resource, containerResource: { ...resource, container: "container" } };
}

export const flattenTarget = (metric: v2.MetricSpec): JsonObject => flatten(metric, TARGETS);
export const flattenReading = (metric: v2.MetricStatus): JsonObject => flatten(metric, READINGS);

/** Both take what a user wrote, so their results must still be checked against the schema. */
export const unflattenReading = (flat: unknown): unknown => unflatten(flat, READINGS);

export function unflattenTarget(flat: unknown): unknown {
  const metric = unflatten(flat, TARGETS);
  for (const field of Object.keys(TARGETS)) {
    const target = child(child(metric, field), "target");
    if (isRecord(target)) target.type = targetType(field, target);
  }
  return metric;
}

function targetType(field: string, { value, averageValue, averageUtilization }: JsonObject): string {
  if (averageUtilization !== undefined) return "Utilization";
  const isTotal = field === "object" ? averageValue === undefined : value !== undefined;
  return isTotal ? "Value" : "AverageValue";
}

function flatten(metric: { type: string }, layout: Layout): JsonObject {
  const flat: JsonObject = { type: metric.type };
  for (const [field, paths] of Object.entries(layout)) {
    const source = child(metric, field);
    if (source === undefined) continue;
    const entries = Object.entries(paths).map(([name, path]) => [
      name,
      steps(path).reduce(child, source) ?? zero(path),
    ]);
    flat[field] = Object.fromEntries(entries);
  }
  return flat;
}

function unflatten(flat: unknown, layout: Layout): unknown {
  if (!isRecord(flat)) return flat;
  const metric: JsonObject = { type: flat.type };
  for (const [field, paths] of Object.entries(layout)) {
    const source = flat[field];
    metric[field] = isRecord(source) ? nest(source, paths) : source;
  }
  return metric;
}

function nest(source: JsonObject, paths: Record<string, string>): JsonObject {
  const nested: JsonObject = {};
  for (const [name, path] of Object.entries(paths)) {
    const [outer = "", inner] = steps(path);
    const value = source[name] ?? zero(path);
    nested[outer] = inner === undefined ? value : { ...(nested[outer] as JsonObject | undefined), [inner]: value };
  }
  return nested;
}

const steps = (path: string): string[] => path.replace("!", "").split(".");
const zero = (path: string): string | undefined => (path.endsWith("!") ? "0" : undefined);
const child = (parent: unknown, key: string): unknown => (isRecord(parent) ? own(parent, key) : undefined);
