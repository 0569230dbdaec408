import { HORIZONTAL_POD_AUTOSCALERS as V1 } from "../../../internal/api/generated/autoscaling-v1.ts";
import { HORIZONTAL_POD_AUTOSCALERS as V2 } from "../../../internal/api/generated/autoscaling-v2.ts";
import { fullAutoscaler, METRICS, scaleTargetRef } from "../seeds/parts/autoscalers.ts";
import {
  annotated,
  create,
  crossed,
  inSpec,
  inStatus,
  merged,
  showStatuses,
  showTable,
  tryCreates,
  tryPatches,
} from "../support/variants.ts";

const minimal = inSpec({ scaleTargetRef, maxReplicas: 3 });
const carrying = (name, value) =>
  annotated({ [`autoscaling.alpha.kubernetes.io/${name}`]: typeof value === "string" ? value : JSON.stringify(value) });
const [cpu, ...others] = METRICS.map(({ spec }) => spec);

export const scripts = {
  async "an autoscaler's target, bounds and metrics"(api) {
    const targets = crossed({
      kind: ["Deployment", "ReplicationController"],
      apiVersion: ["", "v1", "apps/v1", "/v1", "apps/", "/", "a/b/c"],
    });
    const changes = [
      ...targets.map((target) => inSpec({ scaleTargetRef: target })),
      ...crossed({ minReplicas: [0, 4], metrics: [[cpu], others] }).map(inSpec),
      ...others.map((metric) =>
        inSpec({
          metrics: [
            { ...cpu, ...metric },
            { ...metric, type: "Resource" },
          ],
        }),
      ),
    ];
    await tryCreates(api, V2, minimal, changes);
    await tryPatches(api, await create(api, V2, "web", minimal), changes);
  },

  async "rows of autoscalers"(api) {
    for (const [index, { spec, status }] of METRICS.entries()) {
      const path = await create(api, V2, `web-${index}`, merged(minimal, inSpec({ metrics: [spec] })));
      const bare = JSON.parse(JSON.stringify(status, (key, value) => (key === "current" ? {} : value)));
      await showStatuses(
        api,
        path,
        [[], [status], [bare], [METRICS.at(index - 3).status]].map((currentMetrics) => ({ currentMetrics })),
      );
      await showTable(api, api.path(V1, `web-${index}`));
    }
  },

  async "an autoscaler keeps all of v2 through v1"(api) {
    // v1 reads an Object metric's unset total as zero, and then refuses it.
    const metrics = fullAutoscaler.spec.metrics.filter(({ object }) => !object?.target.averageValue);
    for (const [name, spec] of Object.entries({
      all: fullAutoscaler.spec,
      most: { ...fullAutoscaler.spec, metrics },
    })) {
      const [current, former] = [await create(api, V2, name, { spec }), api.path(V1, name)];
      await api.patch(`${current}/status`, "merge", inStatus(fullAutoscaler.status));
      await api.get(former);
      await api.patch(former, "merge", inSpec({ maxReplicas: 11 }));
      await api.get(current);
      await api.patch(current, "merge", { spec });
      await api.patch(`${former}/status`, "merge", merged(inStatus({ desiredReplicas: 5 }), carrying("metrics", [])));
      await api.get(current);
      await api.patch(former, "merge", { metadata: { labels: { a: "b" } } });
      await api.get(current);
    }
    await api.get(api.path(V1));
  },

  async "what v1 writes in annotations"(api) {
    const memory = { type: "Resource", resource: { name: "memory", targetAverageValue: "1.5Gi" } };
    const changes = [
      ...[[], "null", "{", [1], [{}], [null], [memory], [{ type: "Pods", pods: { metricName: "a" } }]].map((it) =>
        carrying("metrics", it),
      ),
      carrying("metrics", [{ type: "External", external: { metricName: "a", targetValue: 5, unknown: 1 } }]),
      carrying("metrics", [{ type: "Resource", resource: { name: "cpu", targetAverageUtilization: 10 } }, memory]),
      merged(carrying("metrics", [memory]), inSpec({ targetCPUUtilizationPercentage: 50 })),
      ...[{}, [], { ScaleUp: {} }, { ScaleUp: null }].map((it) => carrying("behavior", it)),
      carrying("behavior", { scaleDown: { policies: [{ type: "Pods", value: 1, periodSeconds: 60 }] } }),
      carrying("behavior", { ScaleUp: { Policies: [{ Type: "Pods", Value: 1, PeriodSeconds: 60 }], Tolerance: "1m" } }),
      carrying("conditions", [{ type: "AbleToScale", status: "True" }]),
      carrying("scale-up-tolerance", "1m"),
    ];
    await tryCreates(api, V1, minimal, changes);
    await tryCreates(api, V2, minimal, changes.slice(-4));
    const path = await create(api, V1, "web", minimal);
    await tryPatches(api, path, changes);
    await tryPatches(api, `${path}/status`, changes.slice(-4));
  },

  async "managers of both versions of an autoscaler"(api) {
    const apply = (resource, manager, spec, force = false) => {
      const body = {
        apiVersion: `autoscaling/${resource.version}`,
        kind: resource.kind,
        metadata: { name: "web" },
        spec,
      };
      return api.patch(`${api.path(resource, "web")}?fieldManager=${manager}&force=${force}`, "apply", body);
    };
    await apply(V1, "former", { ...minimal.spec, targetCPUUtilizationPercentage: 50 });
    await apply(V2, "current", { ...minimal.spec, metrics: [cpu] });
    await apply(V2, "current", { ...minimal.spec, metrics: [cpu, others[0]], behavior: {} }, true);
    await apply(V1, "former", { ...minimal.spec, minReplicas: 2 });
    await api.get(api.path(V2, "web"));
  },
};
