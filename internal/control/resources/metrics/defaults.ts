import { API_SERVICES, type APIService } from "../../../api/generated/apiregistration-v1.ts";
import { NODE_METRICS, POD_METRICS } from "../../../api/generated/metrics-v1beta1.ts";
import { CLUSTER_ROLES, type ClusterRole } from "../../../api/generated/rbac-v1.ts";
import { type DefaultSet, unstored } from "../../apiserver/bootstrap/default-set.ts";
import type { Cluster } from "../../apiserver/cluster.ts";
import { localStatus } from "../apiregistration/local.ts";

// Not metrics-server's name for it, which would stand in the way of installing that.
const READER = "proa:aggregated-metrics-reader";

/** What announces the metrics API, and lets all who may view pods use it. Both go when it is turned off. */
export function metricsDefaults({ served, clock }: Cluster): DefaultSet[] {
  const { group, version } = POD_METRICS;
  const isServed = served.some((resource) => resource.group === group);
  // By this label it is removed like any local APIService whose group is no longer served.
  const apiService = unstored<APIService>({
    metadata: { name: `${version}.${group}`, labels: { "kube-aggregator.kubernetes.io/automanaged": "onstart" } },
    spec: { group, version, groupPriorityMinimum: 100, versionPriority: 100 },
    status: localStatus(clock.nowMs()),
  });
  const labels = ["view", "edit", "admin"].map((role) => [`rbac.authorization.k8s.io/aggregate-to-${role}`, "true"]);
  const reader = unstored<ClusterRole>({
    metadata: { name: READER, labels: Object.fromEntries(labels) },
    rules: [
      { verbs: ["get", "list", "watch"], apiGroups: [group], resources: [POD_METRICS.plural, NODE_METRICS.plural] },
    ],
  });
  return [
    { resource: API_SERVICES, objects: isServed ? [apiService] : [] },
    {
      resource: CLUSTER_ROLES,
      objects: isServed ? [reader] : [],
      isObsolete: ({ metadata }) => !isServed && metadata.name === READER,
    },
  ];
}
