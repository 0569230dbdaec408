import { DEPLOYMENTS } from "../../../internal/api/generated/apps-v1.ts";
import { HORIZONTAL_POD_AUTOSCALERS as AUTOSCALERS_V1 } from "../../../internal/api/generated/autoscaling-v1.ts";
import { HORIZONTAL_POD_AUTOSCALERS as AUTOSCALERS_V2 } from "../../../internal/api/generated/autoscaling-v2.ts";
import { CONFIG_MAPS, EVENTS, NODES, SERVICE_ACCOUNTS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { EVENTS as NEW_EVENTS } from "../../../internal/api/generated/events-v1.ts";
import { CLUSTER_ROLES } from "../../../internal/api/generated/rbac-v1.ts";
import { deploymentOf } from "./samples.ts";

/** Draws from few values, so that managers often meet on one field. */
export function drawing(seed) {
  let state = Math.imul(seed, 2654435761);
  const below = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  const pick = (...choices) => choices[below(choices.length)];
  const maybe = (...choices) => (below(2) === 0 ? undefined : pick(...choices));
  const shuffled = (items) =>
    items
      .map((item) => [below(1000), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  const some = (keys, itemOf = (key) => key) => shuffled([...keys].filter(() => below(2) === 0)).map(itemOf);
  const map = () => maybe(Object.fromEntries(some("abc", (key) => [key, pick("1", "2")])));
  return { below, pick, maybe, shuffled, some, map };
}

export function metadataOf({ maybe, some, map, pick }) {
  const ownerOf = (uid) => ({ apiVersion: "v1", kind: "Node", name: pick("a", "b"), uid });
  return {
    labels: map(),
    annotations: maybe(map()),
    finalizers: maybe(some("abc", (key) => `x.io/${key}`)),
    ownerReferences: maybe(maybe(some("12", ownerOf))),
  };
}

const conditionsOf = ({ maybe, some, pick }) =>
  maybe(some("AB", (type) => ({ type, status: pick("True", "False"), reason: maybe("One", "Two") })));

function deployment(draw) {
  const { maybe, some, pick, map } = draw;
  const containerOf = (name) => ({
    name,
    image: pick("a:1", "a:1", "a:2"),
    args: maybe(some("12")),
    env: maybe(some(pick("ABC", "ABC", "AAB"), (key) => ({ name: key, value: maybe("1", "2") }))),
    ports: maybe(some([80, 443], (containerPort) => ({ containerPort, protocol: maybe("TCP", "UDP") }))),
    resources: maybe({ limits: maybe({ cpu: maybe("1", "2"), memory: maybe("1Gi") }) }),
    securityContext: maybe(maybe({ runAsUser: maybe(0, 1) })),
  });
  const pod = {
    containers: [...some("bc"), "a"].map(containerOf),
    volumes: maybe(some("ab", (name) => ({ name, emptyDir: maybe({ medium: maybe("Memory") }) }))),
    nodeSelector: map(),
  };
  const strategy = maybe({}, { type: "Recreate" }, { rollingUpdate: { maxSurge: maybe(1, "50%") } });
  return {
    ...deploymentOf(pod, { replicas: maybe(0, 1, 2), strategy }),
    status: { replicas: maybe(1, 2), conditions: conditionsOf(draw) },
  };
}

function service({ maybe, some, pick, map }) {
  const portOf = (port) => ({ name: `p${port}`, port, protocol: maybe("TCP"), targetPort: maybe(8080, "http") });
  const spec = {
    clusterIP: "None",
    selector: map(),
    ports: maybe(some([53, 80, 443], portOf)),
    publishNotReadyAddresses: maybe(pick(true, false)),
  };
  return { spec };
}

function node(draw) {
  const { maybe, some, pick } = draw;
  return {
    spec: { unschedulable: maybe(true, false), taints: maybe(some("ab", (key) => ({ key, effect: "NoSchedule" }))) },
    status: {
      capacity: maybe({ cpu: maybe("1", "2"), pods: maybe("10") }),
      conditions: conditionsOf(draw),
      addresses: maybe(some(["Hostname", "InternalDNS"], (type) => ({ type, address: pick("a", "b") }))),
    },
  };
}

const scaleTargetRef = { kind: "Deployment", name: "web", apiVersion: "apps/v1" };

function autoscalerV1({ maybe, pick }) {
  return {
    spec: {
      scaleTargetRef,
      minReplicas: maybe(1, 2),
      maxReplicas: pick(5, 5, 6),
      targetCPUUtilizationPercentage: maybe(50, 60),
    },
    status: { desiredReplicas: maybe(1, 2), currentCPUUtilizationPercentage: maybe(10, 20) },
  };
}

function autoscalerV2(draw) {
  const { maybe, pick, some } = draw;
  const metricOf = (name) => ({
    type: "Resource",
    resource: { name, target: { type: "Utilization", averageUtilization: pick(50, 60) } },
  });
  const behavior = maybe({ scaleDown: maybe({ stabilizationWindowSeconds: maybe(1, 2) }) });
  return {
    spec: {
      scaleTargetRef,
      minReplicas: maybe(1, 2),
      maxReplicas: pick(5, 5, 6),
      metrics: maybe(some(["cpu", "memory"], metricOf)),
      behavior,
    },
    status: { desiredReplicas: maybe(1, 2), conditions: conditionsOf(draw) },
  };
}

const TIME = "2001-02-03T04:05:06.000000Z";
const HAPPENING = { eventTime: TIME, action: "Act", reason: "Why", type: "Normal", reportingInstance: "a" };
const seriesOf = ({ maybe, pick }) => maybe({ count: pick(2, 3), lastObservedTime: TIME });

function event(draw, namespace) {
  return {
    ...HAPPENING,
    involvedObject: { namespace },
    reportingComponent: "a",
    message: draw.maybe("1", "1", "2"),
    series: seriesOf(draw),
  };
}

function newEvent(draw, namespace) {
  return {
    ...HAPPENING,
    regarding: { namespace },
    reportingController: "a",
    note: draw.maybe("1", "1", "2"),
    series: seriesOf(draw),
  };
}

function clusterRole({ maybe, some }) {
  return { rules: maybe(some(["get", "list"], (verb) => ({ verbs: [verb], nonResourceURLs: ["/a"] }))) };
}

function serviceAccount({ maybe, some }) {
  const references = () => maybe(some("abc", (name) => ({ name })));
  return { secrets: references(), imagePullSecrets: references(), automountServiceAccountToken: maybe(true, false) };
}

/** Each kind's versions, with what a manager might write in each, and the URLs below the object's. */
export const RANDOM_KINDS = {
  ConfigMap: { versions: [[CONFIG_MAPS, ({ map }) => ({ data: map() })]], parts: [] },
  Deployment: { versions: [[DEPLOYMENTS, deployment]], parts: ["status", "scale"] },
  Service: { versions: [[SERVICES, service]], parts: [] },
  Node: { versions: [[NODES, node]], parts: ["status"] },
  ServiceAccount: { versions: [[SERVICE_ACCOUNTS, serviceAccount]], parts: [] },
  ClusterRole: { versions: [[CLUSTER_ROLES, clusterRole]], parts: [] },
  HorizontalPodAutoscaler: {
    versions: [
      [AUTOSCALERS_V1, autoscalerV1],
      [AUTOSCALERS_V2, autoscalerV2],
    ],
    parts: ["status"],
  },
  Event: {
    versions: [
      [EVENTS, event],
      [NEW_EVENTS, newEvent],
    ],
    parts: [],
  },
};
