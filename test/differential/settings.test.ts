import { test } from "vitest";
import { DEPLOYMENTS } from "../../internal/api/generated/apps-v1.ts";
import { CRON_JOBS, JOBS } from "../../internal/api/generated/batch-v1.ts";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import { usePair } from "./support/pair.ts";

const OFF = ["JobManagedBy", "PodLevelResources", "SELinuxChangePolicy", "UserNamespacesSupport", "WatchList"];
const pair = usePair({
  "feature-gates": [...OFF.map((name) => `${name}=false`), "ProcMountType=true"].join(),
  "runtime-config": "batch/v1/cronjobs=false,autoscaling/v2=false,node.k8s.io/v1=false",
  "disable-admission-plugins": "RuntimeClass",
});

test("the fields of a feature that is off are dropped", () =>
  pair.agree(async (api) => {
    const metadata = { name: "a", labels: { app: "a" } };
    const spec = {
      containers: [{ name: "a", image: "a" }],
      hostUsers: false,
      resources: { limits: { cpu: "1" }, requests: { cpu: "1" } },
      securityContext: { seLinuxChangePolicy: "Recursive" },
    };
    await api.post(api.path(PODS), { metadata, spec });
    await api.patch(api.path(PODS, "a"), "merge", { spec: { hostUsers: false } });
    const selector = { matchLabels: metadata.labels };
    await api.post(api.path(DEPLOYMENTS), { metadata, spec: { selector, template: { metadata, spec } } });
    const template = { spec: { ...spec, restartPolicy: "Never" } };
    await api.post(api.path(JOBS), { metadata, spec: { managedBy: "example.com/queue", template } });
    await api.get(`${api.path(PODS)}?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan`);
  }));

test("a version or a resource that is off is neither listed nor served", () =>
  pair.agree(async (api) => {
    for (const path of ["/apis", "/apis/batch/v1", "/apis/autoscaling"]) await api.get(path);
    for (const path of [api.path(CRON_JOBS), "/apis/autoscaling/v2", "/apis/node.k8s.io/v1/runtimeclasses"]) {
      api.note(path, (await api.quiet.get(path)).status);
    }
    const spec = { scaleTargetRef: { kind: "Deployment", name: "a", apiVersion: "apps/v1" }, maxReplicas: 2 };
    const autoscalers = `/apis/autoscaling/v1/namespaces/${api.namespace}/horizontalpodautoscalers`;
    await api.post(autoscalers, { metadata: { name: "a" }, spec });
    await api.get(autoscalers);
  }));
