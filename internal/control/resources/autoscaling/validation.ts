import { type FieldError, forbidden, invalid, notSupported, required } from "../../../api/field-error.ts";
import type * as v2 from "../../../api/generated/autoscaling-v2.ts";
import { dnsLabelErrors, pathSegmentErrors } from "../../../api/names.ts";
import { checkEach, checkNonNegative } from "../validation/basics.ts";
import {
  between,
  type Check,
  each,
  fields,
  ifSet,
  oneOf,
  positive,
  present,
  requiredName,
  when,
} from "../validation/combinators.ts";
import { checkAgainstOld, lateRule } from "../validation/late-rules.ts";
import {
  checkContainerResourceName,
  checkNonNegativeQuantity,
  checkPositiveQuantity,
} from "../validation/resources.ts";

type Spec = v2.HorizontalPodAutoscalerSpec;
type Source = Exclude<keyof v2.MetricSpec, "type">;

/** The field for each type of metric. Of several that are set, the first here is the one that is checked. */
export const METRIC_SOURCES = new Map<string, Source>([
  ["Object", "object"],
  ["External", "external"],
  ["Pods", "pods"],
  ["Resource", "resource"],
  ["ContainerResource", "containerResource"],
]);

export function checkAutoscalerSpec(spec: Spec, old: Spec | undefined): FieldError[] {
  return [
    ...checkBounds(spec, old),
    ...checkReference("spec.scaleTargetRef", spec.scaleTargetRef),
    ...checkTargetVersion(spec.scaleTargetRef, old?.scaleTargetRef),
    ...checkAgainstOld(spec, old, ({ metrics }) => checkEach("spec.metrics", metrics, checkMetric)),
    ...checkBehavior("spec.behavior", spec.behavior),
  ];
}

export const checkAutoscalerStatus = fields<v2.HorizontalPodAutoscalerStatus>({
  currentReplicas: checkNonNegative,
  desiredReplicas: checkNonNegative,
});

// Scaling to zero is a feature that is off, so only an autoscaler that does it already may go on.
function checkBounds({ minReplicas = 1, maxReplicas, metrics = [] }: Spec, old: Spec | undefined): FieldError[] {
  const least = old?.minReplicas === 0 ? 0 : 1;
  const worksWithoutPods = metrics.some(({ type }) => type === "Object" || type === "External");
  return [
    ...when(minReplicas < least, invalid("spec.minReplicas", minReplicas, `must be greater than or equal to ${least}`)),
    ...positive("spec.maxReplicas", maxReplicas),
    ...when(
      maxReplicas < minReplicas,
      invalid("spec.maxReplicas", maxReplicas, "must be greater than or equal to `minReplicas`"),
    ),
    ...when(
      minReplicas === 0 && !worksWithoutPods,
      forbidden("spec.metrics", "scaling to zero needs an Object or an External metric"),
    ),
  ];
}

const checkReference = fields<v2.CrossVersionObjectReference>({
  kind: requiredName(pathSegmentErrors),
  name: requiredName(pathSegmentErrors),
});

function checkTargetVersion(target: v2.CrossVersionObjectReference, old?: v2.CrossVersionObjectReference) {
  const { kind, apiVersion = "" } = target;
  if (kind === old?.kind && apiVersion === (old.apiVersion ?? "")) return [];
  const path = "spec.scaleTargetRef.apiVersion";
  if (kind === "ReplicationController" || apiVersion.indexOf("/") > 0) return checkApiVersion(path, apiVersion);
  return [invalid(path, apiVersion, "must name the API group, as in 'apps/v1'")];
}

function checkApiVersion(path: string, apiVersion = ""): FieldError[] {
  return when(apiVersion.split("/").length > 2, invalid(path, apiVersion, "must be a group and a version"));
}

function checkMetric(path: string, metric: v2.MetricSpec): FieldError[] {
  const wanted = METRIC_SOURCES.get(metric.type);
  const given = [...METRIC_SOURCES.values()].filter((source) => metric[source] !== undefined);
  const [first] = given;
  const strays = given.length > 1 ? given.filter((source) => source !== wanted) : [];
  return [
    ...present(`${path}.type`, metric.type),
    ...(wanted === undefined
      ? [notSupported(`${path}.type`, metric.type, [...METRIC_SOURCES.keys()].sort())]
      : when(!given.includes(wanted), required(`${path}.${wanted}`, `the type is ${metric.type}`))),
    ...(first === undefined ? [] : (SOURCE_CHECKS[first] as Check<unknown>)(`${path}.${first}`, metric[first])),
    ...strays.map((source) => forbidden(`${path}.${source}`, "a metric has one source, the one that its type names")),
  ];
}

type Goal = Exclude<keyof v2.MetricTarget, "type">;

/** A target must set one of `goals`, and a missing one is reported as the first. With `rival`, it may not set both. */
function target(goals: [Goal, ...Goal[]], rival?: Goal): Check<v2.MetricTarget> {
  return (path, value) => {
    const count = goals.filter((goal) => value[goal] !== undefined).length;
    const isKnown = ["Utilization", "Value", "AverageValue"].includes(value.type);
    return [
      ...present(`${path}.type`, value.type),
      ...when(!isKnown, invalid(`${path}.type`, value.type, "must be either Utilization, Value, or AverageValue")),
      ...checkGoals(path, value),
      ...when(count === 0, required(`${path}.${goals[0]}`, `set ${goals.join(" or ")}`)),
      ...when(count > 1 && rival, forbidden(`${path}.${rival}`, `set only one of ${goals.join(" and ")}`)),
    ];
  };
}

const checkGoals = fields<v2.MetricTarget>({
  value: ifSet(checkPositiveQuantity),
  averageValue: ifSet(checkPositiveQuantity),
  averageUtilization: positive,
});
const checkIdentifier = fields<v2.MetricIdentifier>({ name: requiredName(pathSegmentErrors) });
const resourceTarget = target(["averageUtilization", "averageValue"], "averageValue");

const SOURCE_CHECKS: { [Name in Source]: Check<v2.MetricSpec[Name]> } = {
  object: fields<v2.ObjectMetricSource>({
    describedObject: (path, object) => [
      ...checkReference(path, object),
      ...lateRule("object versions", checkApiVersion(`${path}.apiVersion`, object.apiVersion)),
    ],
    metric: checkIdentifier,
    target: target(["averageValue", "value"]),
  }),
  external: fields<v2.ExternalMetricSource>({
    metric: checkIdentifier,
    target: target(["averageValue", "value"], "value"),
  }),
  pods: fields<v2.PodsMetricSource>({ metric: checkIdentifier, target: target(["averageValue"]) }),
  resource: fields<v2.ResourceMetricSource>({ name: present, target: resourceTarget }),
  containerResource: fields<v2.ContainerResourceMetricSource>({
    name: (path, name) => (name ? checkContainerResourceName(path, name) : [required(path)]),
    container: requiredName(dnsLabelErrors),
    target: resourceTarget,
  }),
};

const checkPolicies = each(
  fields<v2.HPAScalingPolicy>({ type: oneOf("Percent", "Pods"), value: positive, periodSeconds: between(1, 1800) }),
);

const checkRules = fields<v2.HPAScalingRules>({
  stabilizationWindowSeconds: between(0, 3600),
  selectPolicy: oneOf("Disabled", "Max", "Min"),
  policies: (path, policies) => [...present(path, policies), ...checkPolicies(path, policies)],
  tolerance: ifSet(checkNonNegativeQuantity),
});

const checkBehavior = fields<v2.HorizontalPodAutoscalerBehavior>({ scaleUp: checkRules, scaleDown: checkRules });
