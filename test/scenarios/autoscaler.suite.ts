import { expect, test } from "vitest";
import { DEPLOYMENTS } from "../../internal/api/generated/apps-v1.ts";
import { HORIZONTAL_POD_AUTOSCALERS as AUTOSCALERS } from "../../internal/api/generated/autoscaling-v2.ts";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import { formatTime } from "../../internal/api/time.ts";
import { answerKey } from "../support/metrics-answers.ts";
import { podOf, workloadOf } from "../support/scenario.ts";

const SELECTOR = { labelSelector: "app=web" };
const SERIES = { matchLabels: { queue: "jobs" } };
const CPU = { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 50 } } };
const QUEUE = {
  type: "External",
  external: { metric: { name: "depth", selector: SERIES }, target: { type: "AverageValue", averageValue: "10" } },
};
const FROM = "the HPA was able to successfully calculate a replica count from";

/** A Deployment of two ready pods, and ways to set its metrics. The pods that come later have none. */
async function openWorkload({ open, setMetrics }) {
  const s = await open();
  const containers = ["main", "helper"].map((name) => ({
    name,
    image: "one",
    resources: { requests: { cpu: "100m", memory: "1Gi" } },
  }));
  await s.create(DEPLOYMENTS, "web", workloadOf(2, { template: podOf("one", { spec: { containers } }) }));
  await s.until(DEPLOYMENTS, "web", { status: { readyReplicas: 2 } });
  const pods = (await s.list(PODS)).map(({ metadata }) => ({ namespace: s.namespace, name: metadata.name }));
  for (const { name } of pods) await s.patch(PODS, name, { status: { startTime: formatTime(Date.now()) } }, "status");
  const timestamp = formatTime(Date.now() + 60_000);
  const answer = (group, kind, path, query, items) =>
    setMetrics({
      [answerKey(`/apis/${group}/v1beta1/namespaces/${s.namespace}/${path}`, query)]: {
        apiVersion: `${group}/v1beta1`,
        kind,
        metadata: {},
        items: items.map((item) => ({ timestamp, ...item })),
      },
    });
  return {
    s,
    pods,
    async autoscale(spec, name = "web") {
      const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
      await s.create(AUTOSCALERS, name, { spec: { scaleTargetRef, maxReplicas: 10, ...spec } });
    },
    setUsage(main, helper) {
      const used = Object.entries({ main, helper }).map(([name, usage]) => ({ name, usage }));
      const items = pods.map((metadata) => ({
        metadata: { ...metadata, labels: { app: "web" } },
        window: "15s",
        containers: used,
      }));
      return answer("metrics.k8s.io", "PodMetricsList", "pods", SELECTOR, items);
    },
    setCustom: (path, query, items) => answer("custom.metrics.k8s.io", "MetricValueList", path, query, items),
    setDepths(...values) {
      const items = values.map((value) => ({ metricName: "depth", value }));
      return answer(
        "external.metrics.k8s.io",
        "ExternalMetricValueList",
        "depth",
        { labelSelector: "queue=jobs" },
        items,
      );
    },
    until: (type, status, reason, message?) =>
      s.untilCondition(AUTOSCALERS, "web", type, { status, reason, ...(message && { message }) }),
    untilSize: (size) => s.until(AUTOSCALERS, "web", { status: { currentReplicas: size, desiredReplicas: size } }),
    async [Symbol.asyncDispose]() {
      await s.client.deleteCollection(AUTOSCALERS, { namespace: s.namespace });
    },
  };
}

export function autoscalerScenarios(cluster) {
  test("keeps still within its tolerance, scales up by CPU, and waits before scaling down", async () => {
    await using w = await openWorkload(cluster);
    await w.setUsage({ cpu: "70m" }, { cpu: "38000000n" });
    await w.autoscale({ metrics: [CPU] });
    const current = { averageUtilization: 54, averageValue: "108m" };
    const currentMetrics = [{ type: "Resource", resource: { name: "cpu", current } }];
    await w.s.until(AUTOSCALERS, "web", { status: { currentReplicas: 2, desiredReplicas: 2, currentMetrics } });
    const source = "cpu resource utilization (percentage of request)";
    await w.until("AbleToScale", "True", "ReadyForNewScale", "recommended size matches current size");
    await w.until("ScalingActive", "True", "ValidMetricFound", `${FROM} ${source}`);
    await w.until("ScalingLimited", "False", "DesiredWithinRange", "the desired count is within the acceptable range");

    await w.setUsage({ cpu: "150m" }, { cpu: "50m" });
    await w.s.untilEvent("web", `Normal SuccessfulRescale New size: 4; reason: ${source} above target`);
    expect((await w.untilSize(4)).status.lastScaleTime).toBeDefined();
    await w.s.patch(AUTOSCALERS, "web", { spec: { metrics: [QUEUE] } });
    await w.setDepths("1");
    await w.until("AbleToScale", "True", "ScaleDownStabilized");
    expect((await w.s.get(DEPLOYMENTS, "web")).spec.replicas).toBe(4);
  });

  test("follows one container's memory", async () => {
    await using w = await openWorkload(cluster);
    await w.setUsage({ memory: "150Mi" }, { memory: "1Gi" });
    const named = { name: "memory", container: "main" };
    const target = { type: "AverageValue", averageValue: "100Mi" };
    const whole = {
      type: "Resource",
      resource: { name: "memory", target: { type: "Utilization", averageUtilization: 90 } },
    };
    await w.autoscale({ metrics: [{ type: "ContainerResource", containerResource: { ...named, target } }, whole] });
    const { currentMetrics } = (await w.untilSize(3)).status;
    const containerResource = { ...named, current: { averageValue: "150Mi" } };
    expect(currentMetrics).toEqual([
      { type: "ContainerResource", containerResource },
      { type: "Resource", resource: { name: "memory", current: { averageValue: "1174Mi", averageUtilization: 57 } } },
    ]);
    await w.until("ScalingActive", "True", "ValidMetricFound", `${FROM} memory resource`);
  });

  test("follows the greatest of a metric of its pods and two of objects", async () => {
    await using w = await openWorkload(cluster);
    const metric = { name: "requests", selector: SERIES };
    const series = { metricLabelSelector: "queue=jobs" };
    const service = { apiVersion: "v1", kind: "Service", name: "web" };
    const namespace = { apiVersion: "v1", kind: "Namespace", name: w.s.namespace };
    const items = w.pods.map((pod) => ({ describedObject: { kind: "Pod", ...pod }, value: "15" }));
    await w.setCustom("pods/*/requests", { ...SELECTOR, ...series }, items);
    await w.setCustom("services/web/requests", series, [{ describedObject: service, value: "500m" }]);
    await w.setCustom("metrics/requests", series, [{ describedObject: namespace, value: "12" }]);
    const average = { type: "AverageValue", averageValue: "10" };
    await w.autoscale({
      metrics: [
        { type: "Object", object: { describedObject: service, metric, target: { type: "Value", value: "1" } } },
        { type: "Pods", pods: { metric, target: average } },
        { type: "Object", object: { describedObject: namespace, metric, target: average } },
      ],
    });
    await w.s.untilEvent("web", "Normal SuccessfulRescale New size: 3; reason: pods metric requests above target");
    const currentMetrics = [
      { type: "Object", object: { describedObject: service, metric, current: { value: "500m" } } },
      { type: "Pods", pods: { metric, current: { averageValue: "15" } } },
      { type: "Object", object: { metric, current: { averageValue: "4" } } },
    ];
    await w.s.until(AUTOSCALERS, "web", { status: { currentMetrics } });
    await w.setCustom("services/web/requests", series, [{ describedObject: service, value: "50" }]);
    await w.untilSize(10);
    await w.until("ScalingActive", "True", "ValidMetricFound", `${FROM} Service metric requests`);
    await w.until("ScalingLimited", "True", "TooManyReplicas");
  });

  test("moves no faster than its policies allow", async () => {
    await using w = await openWorkload(cluster);
    const policies = [
      { type: "Pods", value: 3, periodSeconds: 600 },
      { type: "Percent", value: 50, periodSeconds: 600 },
    ];
    await w.setDepths("50", "40");
    const scaleDown = { stabilizationWindowSeconds: 0, selectPolicy: "Disabled" };
    await w.autoscale({ metrics: [QUEUE], behavior: { scaleUp: { policies, selectPolicy: "Min" }, scaleDown } });
    await w.untilSize(3);
    await w.until("ScalingLimited", "True", "ScaleUpLimit");
    await w.s.patch(AUTOSCALERS, "web", { spec: { behavior: { scaleUp: { selectPolicy: "Max" } } } });
    await w.untilSize(5);
    await w.setDepths("0");
    await w.until("ScalingLimited", "True", "ScaleDownLimit");
    await w.s.patch(AUTOSCALERS, "web", { spec: { behavior: { scaleDown: { selectPolicy: "Max" } } } });
    await w.s.untilEvent("web", "Normal SuccessfulRescale New size: 1; reason: All metrics below target");
    await w.until("ScalingLimited", "True", "TooFewReplicas");
  });

  test("scales only up while one of its metrics is missing", async () => {
    await using w = await openWorkload(cluster);
    await w.setDepths("1");
    await w.autoscale({ metrics: [CPU, QUEUE], behavior: { scaleDown: { stabilizationWindowSeconds: 0 } } });
    const cause =
      "failed to get cpu utilization: unable to get metrics for resource cpu: unable to fetch metrics from resource metrics API: ";
    const message = expect.stringContaining(`the HPA was unable to compute the replica count: ${cause}`);
    await w.until("ScalingActive", "False", "FailedGetResourceMetric", message);
    await w.s.untilEvent("web", expect.stringContaining(`Warning FailedGetResourceMetric ${cause}`));
    const summary = "invalid metrics (1 invalid out of 2), first error is: failed to get cpu resource metric value";
    await w.s.untilEvent("web", expect.stringContaining(`Warning FailedComputeMetricsReplicas ${summary}: ${cause}`));
    const { status } = await w.s.get(AUTOSCALERS, "web");
    expect(status).toMatchObject({ currentReplicas: 2, desiredReplicas: 0 });
    expect(status.currentMetrics.map(({ type }) => type)).toEqual(["", "External"]);
    await w.setDepths("30");
    await w.untilSize(3);
  });

  test("keeps to its range without metrics, and leaves alone a target that is off, shared or gone", async () => {
    await using w = await openWorkload(cluster);
    await w.autoscale({ minReplicas: 3 });
    const why = "Current number of replicas below Spec.MinReplicas";
    await w.s.untilEvent("web", `Normal SuccessfulRescale New size: 3; reason: ${why}`);
    await w.autoscale({}, "rival");
    const shared = expect.stringContaining("pods by selector app=web are controlled by multiple HPAs: [");
    await w.until("ScalingActive", "False", "AmbiguousSelector", shared);
    await w.s.patch(DEPLOYMENTS, "web", { spec: { replicas: 0 } });
    await w.until("ScalingActive", "False", "ScalingDisabled");
    await w.s.delete(DEPLOYMENTS, "web");
    const gone = `the HPA controller was unable to get the target's current scale: `;
    await w.until("AbleToScale", "False", "FailedGetScale", expect.stringContaining(gone));
  });
}
