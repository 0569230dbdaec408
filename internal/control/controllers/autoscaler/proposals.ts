import type {
  ExternalMetricSource,
  MetricIdentifier,
  MetricSpec,
  MetricStatus,
  MetricTarget,
  MetricValueStatus,
  ObjectMetricSource,
  PodsMetricSource,
  ResourceMetricSource,
} from "../../../api/generated/autoscaling-v2.ts";
import { formatSelector } from "../../../api/labels.ts";
import { formatMillis, millisOf, type QuantityFormat } from "../../../api/quantity.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { explaining, type MetricsApi } from "./metrics-api.ts";
import { planByAverage, planByShare, planByUtilization, planByValue, type Workload } from "./replicas.ts";

/** What one metric asks for. `source` names it in conditions and Events. */
export interface Proposal {
  replicas: number;
  source: string;
  status: MetricStatus;
}

/** Why one metric could not be used. `summary` is the message with the metric named in front. */
export interface MetricFailure {
  reason: string;
  message: string;
  summary: string;
}

export interface Survey {
  api: MetricsApi;
  workload: Workload;
  /** Of the workload's pods. */
  selector: string;
}

export async function propose(metric: MetricSpec, survey: Survey): Promise<Proposal | MetricFailure> {
  const { type, resource, containerResource, pods, object, external } = metric;
  const attempt = (what: string, work: Promise<Proposal>): Promise<Proposal | MetricFailure> =>
    work.catch((error: unknown) => {
      const message = messageOf(error);
      return { reason: `FailedGet${type}Metric`, message, summary: `failed to get ${what} metric value: ${message}` };
    });
  if (resource) return await attempt(`${resource.name} resource`, byResource(resource, undefined, survey));
  if (containerResource) {
    const { container } = containerResource;
    return await attempt(`${container} container`, byResource(containerResource, container, survey));
  }
  if (pods) return await attempt("pods", byPods(pods, survey));
  if (object) return await attempt("object", byObject(object, survey));
  if (external) return await attempt(`${external.metric.name} external`, byExternal(external, survey));
  const message = `unknown metric source type "${type}"`;
  return { reason: "InvalidMetricSourceType", message, summary: message };
}

function byResource(
  { name, target }: ResourceMetricSource,
  container: string | undefined,
  { api, workload, selector }: Survey,
): Promise<Proposal> {
  const isAverage = target.averageValue !== undefined;
  const format = name === "memory" ? "binary" : "decimal";
  const statusOf = (current: MetricValueStatus): MetricStatus =>
    container === undefined
      ? { type: "Resource", resource: { name, current } }
      : { type: "ContainerResource", containerResource: { name, current, container } };
  const what = `${name} ${container === undefined ? "resource" : "container resource"}`;
  return explaining(`failed to get ${name} ${isAverage ? "usage" : "utilization"}: `, async () => {
    const samples = await api.resource(name, selector, container);
    if (isAverage) {
      const plan = planByAverage(workload, samples, { resource: name, millis: targetMillis(target.averageValue) });
      return { replicas: plan.replicas, source: `${name} resource`, status: statusOf(averageOf(plan, format)) };
    }
    if (!target.averageUtilization) throw new Error("the target has neither averageUtilization nor averageValue");
    const plan = planByUtilization(workload, samples, {
      resource: name,
      container,
      percent: target.averageUtilization,
    });
    return {
      replicas: plan.replicas,
      source: `${what} utilization (percentage of request)`,
      status: statusOf({ ...averageOf(plan, format), averageUtilization: Math.min(plan.percent, 2 ** 31 - 1) }),
    };
  });
}

async function byPods({ metric, target }: PodsMetricSource, { api, workload, selector }: Survey): Promise<Proposal> {
  const samples = await api.pods(metric, selector);
  const plan = planByAverage(workload, samples, { millis: targetMillis(target.averageValue) });
  const status = { type: "Pods", pods: { metric, current: averageOf(plan) } };
  return { replicas: plan.replicas, source: `pods metric ${metric.name}`, status };
}

async function byObject(source: ObjectMetricSource, { api, workload }: Survey): Promise<Proposal> {
  const { metric, target, describedObject } = source;
  const isShared = target.type === "AverageValue";
  const { replicas, current } = bySingleValue(workload, await api.object(metric, describedObject), target, isShared);
  return {
    replicas,
    // Upstream calls a shared one external.
    source: isShared ? externalName(metric) : `${describedObject.kind} metric ${metric.name}`,
    status: { type: "Object", object: { metric, current, describedObject } },
  };
}

function byExternal({ metric, target }: ExternalMetricSource, { api, workload }: Survey): Promise<Proposal> {
  const isShared = target.averageValue !== undefined;
  const what = isShared ? `${metric.name} external metric` : `external metric ${metric.name}`;
  return explaining(`failed to get ${what}: `, async () => {
    const { replicas, current } = bySingleValue(workload, await api.external(metric), target, isShared);
    return { replicas, source: externalName(metric), status: { type: "External", external: { metric, current } } };
  });
}

function bySingleValue(
  workload: Workload,
  millis: number,
  target: MetricTarget,
  isShared: boolean,
): { replicas: number; current: MetricValueStatus } {
  if (isShared) {
    const plan = planByShare(workload, millis, targetMillis(target.averageValue));
    return { replicas: plan.replicas, current: averageOf(plan) };
  }
  return {
    replicas: planByValue(workload, millis, targetMillis(target.value)),
    current: { value: formatMillis(millis) },
  };
}

function targetMillis(quantity: string | undefined): number {
  if (quantity === undefined) throw new Error("the target lacks the value that its type asks for");
  return Number(millisOf(quantity));
}

function averageOf({ averageMillis }: { averageMillis: number }, format?: QuantityFormat): MetricValueStatus {
  return { averageValue: formatMillis(averageMillis, format) };
}

function externalName({ name, selector }: MetricIdentifier): string {
  return `external metric ${name}(${selector ? formatSelector(selector) : "nil"})`;
}
