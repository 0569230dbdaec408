import { conform } from "../../../api/codec/conform.ts";
import type { HorizontalPodAutoscaler as AutoscalerV1 } from "../../../api/generated/autoscaling-v1.ts";
import type * as v2 from "../../../api/generated/autoscaling-v2.ts";
import { goStructJson } from "../../../api/go-json.ts";
import { isRecord } from "../../../api/json.ts";
import type { NamespacedMeta } from "../../../api/object.ts";
import { structOf } from "../../../api/schema.ts";
import { cpuMetric } from "./defaults.ts";
import { flattenReading, flattenTarget, unflattenReading, unflattenTarget } from "./flat-metrics.ts";

/** autoscaling/v1 has fields for CPU alone. All else rides in these annotations, so that an old client loses nothing. */
const PREFIX = "autoscaling.alpha.kubernetes.io/";
const METRICS = `${PREFIX}metrics`;
export const BEHAVIOR = `${PREFIX}behavior`;
const CURRENT_METRICS = `${PREFIX}current-metrics`;
const CONDITIONS = `${PREFIX}conditions`;

export const SPEC_ANNOTATIONS = [METRICS, BEHAVIOR, `${PREFIX}scale-up-tolerance`, `${PREFIX}scale-down-tolerance`];
export const STATUS_ANNOTATIONS = [CURRENT_METRICS, CONDITIONS];
export const CARRYING_ANNOTATIONS = [...SPEC_ANNOTATIONS, ...STATUS_ANNOTATIONS];

/** The metadata with these annotations as `source` has them, which may be not at all. */
export function withAnnotations(
  metadata: NamespacedMeta,
  keys: readonly string[],
  source: Record<string, string | undefined> = {},
): NamespacedMeta {
  const kept = Object.entries(metadata.annotations ?? {}).filter(([key]) => !keys.includes(key));
  const entries = [...kept, ...keys.flatMap((key) => (source[key] === undefined ? [] : [[key, source[key]]]))];
  const { annotations: _, ...rest } = metadata;
  return entries.length === 0 ? rest : { ...rest, annotations: Object.fromEntries(entries) };
}

export function toV1({ metadata, spec, status }: v2.HorizontalPodAutoscaler): AutoscalerV1 {
  const { metrics = [], behavior, ...bounds } = spec;
  const { currentMetrics, conditions, ...counts } = status;
  const targetOf = (metric: v2.MetricSpec) => cpuSource(metric)?.target.averageUtilization;
  const listText = (items: unknown[] | undefined) => (items?.length ? goStructJson(items) : undefined);
  const carried = {
    [METRICS]: listText(metrics.filter((metric) => targetOf(metric) === undefined).map(flattenTarget)),
    [BEHAVIOR]:
      behavior && goStructJson({ ScaleUp: spellRules(behavior.scaleUp), ScaleDown: spellRules(behavior.scaleDown) }),
    [CURRENT_METRICS]: listText(currentMetrics?.map(flattenReading)),
    [CONDITIONS]: listText(conditions),
  };
  const readings = currentMetrics?.flatMap((metric) => cpuSource(metric)?.current.averageUtilization ?? []);
  return {
    metadata: withAnnotations(metadata, CARRYING_ANNOTATIONS, carried),
    spec: { ...bounds, targetCPUUtilizationPercentage: metrics.flatMap((metric) => targetOf(metric) ?? [])[0] },
    status: { currentReplicas: 0, ...counts, currentCPUUtilizationPercentage: readings?.at(-1) },
  };
}

export function toV2({ metadata, spec, status }: AutoscalerV1): v2.HorizontalPodAutoscaler {
  const { targetCPUUtilizationPercentage: target, ...bounds } = spec;
  const { currentCPUUtilizationPercentage: averageUtilization, ...counts } = status;
  const texts = metadata.annotations ?? {};
  const others = readField<Spec, "metrics">("Spec", "metrics", texts[METRICS], eachItem(unflattenTarget)) ?? [];
  const behavior = readField<Spec, "behavior">("Spec", "behavior", texts[BEHAVIOR], lowerKeys);
  const reading = { type: "Resource", resource: { name: "cpu", current: { averageUtilization } } };
  return {
    metadata: withAnnotations(metadata, CARRYING_ANNOTATIONS),
    spec: {
      ...bounds,
      metrics: target === undefined && others.length > 0 ? others : [...others, cpuMetric(target)],
      behavior: behavior?.scaleUp || behavior?.scaleDown ? behavior : undefined,
    },
    status: {
      ...counts,
      currentMetrics:
        readField<Status, "currentMetrics">(
          "Status",
          "currentMetrics",
          texts[CURRENT_METRICS],
          eachItem(unflattenReading),
        ) ?? (averageUtilization === undefined ? undefined : [reading]),
      conditions: readField<Status, "conditions">("Status", "conditions", texts[CONDITIONS], (value) => value),
    },
  };
}

type Spec = v2.HorizontalPodAutoscalerSpec;
type Status = v2.HorizontalPodAutoscalerStatus;

function cpuSource<Source extends { name: string }>({ type, resource }: { type: string; resource?: Source }) {
  return type === "Resource" && resource?.name === "cpu" ? resource : undefined;
}

/** As upstream, an annotation that cannot be read counts as absent. */
function readField<Part, Field extends keyof Part & string>(
  part: "Spec" | "Status",
  field: Field,
  text: string | undefined,
  reshape: (value: unknown) => unknown,
): Part[Field] | undefined {
  if (text === undefined) return undefined;
  const struct = structOf(`autoscaling.v2.HorizontalPodAutoscaler${part}`);
  try {
    return conform<Part>(struct, { [field]: reshape(JSON.parse(text)) })[field];
  } catch {
    return undefined;
  }
}

function eachItem(reshape: (item: unknown) => unknown): (value: unknown) => unknown {
  return (value) => (Array.isArray(value) ? value.map(reshape) : value);
}

// The annotation spells its keys with capitals, and shows unset ones as null.
function spellRules(rules: v2.HPAScalingRules | undefined): unknown {
  if (rules === undefined) return null;
  return {
    StabilizationWindowSeconds: rules.stabilizationWindowSeconds ?? null,
    SelectPolicy: rules.selectPolicy ?? null,
    Policies:
      rules.policies?.map((it) => ({ Type: it.type, Value: it.value, PeriodSeconds: it.periodSeconds })) ?? null,
    Tolerance: rules.tolerance ?? null,
  };
}

function lowerKeys(value: unknown): unknown {
  if (!isRecord(value)) return eachItem(lowerKeys)(value);
  const entries = Object.entries(value).map(([key, child]) => [
    key.replace(/^./, (it) => it.toLowerCase()),
    lowerKeys(child),
  ]);
  return Object.fromEntries(entries);
}
