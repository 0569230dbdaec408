import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { POD_DISRUPTION_BUDGETS } from "../../../internal/api/generated/policy-v1.ts";
import { create, crossed, inSpec, inStatus, tryCreates } from "../support/variants.ts";

async function createPod(api, name, app, { phase = "Running", ready = "True" } = {}) {
  const spec = { nodeName: "node-1", containers: [{ name: "app", image: "app:1" }] };
  const path = await create(api.quiet, PODS, name, { metadata: { labels: { app } }, spec });
  await api.quiet.patch(`${path}/status`, "merge", inStatus({ phase, conditions: [{ type: "Ready", status: ready }] }));
}

async function createBudget(api, name, spec, status) {
  const path = await create(
    api.quiet,
    POD_DISRUPTION_BUDGETS,
    name,
    inSpec({ selector: { matchLabels: { app: name } }, ...spec }),
  );
  await api.quiet.patch(`${path}/status`, "merge", inStatus({ observedGeneration: 1, ...status }));
  return path;
}

function evict(api, name, query = "") {
  const body = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
  return api.post(`${api.path(PODS, `${name}/eviction`)}${query}`, body, { message: /^Cannot evict.*/ });
}

export const scripts = {
  "a budget's two bounds": (api) =>
    tryCreates(
      api,
      POD_DISRUPTION_BUDGETS,
      {},
      crossed({ minAvailable: [undefined, 0, "100%", "1"], maxUnavailable: [undefined, 0, "0%", "-1%"] }).map(inSpec),
    ),

  async "evictions spend a budget, and then are refused"(api) {
    const budget = await createBudget(
      api,
      "web",
      { minAvailable: 1 },
      { disruptionsAllowed: 2, currentHealthy: 3, desiredHealthy: 1 },
    );
    const names = ["web-1", "web-2", "web-3"];
    for (const name of names) await createPod(api, name, "web");
    await evict(api, "web-1", "?dryRun=All");
    for (const name of [...names, "web-1"]) {
      await evict(api, name);
      await api.get(budget);
      await api.get(api.path(PODS, name));
    }
  },

  async "which pods a spent budget lets go"(api) {
    const cases = crossed({
      policy: [undefined, "AlwaysAllow"],
      currentHealthy: [1, 2],
      pod: [{}, { ready: "False" }, { phase: "Pending" }, { phase: "Failed" }],
    });
    for (const [index, { policy, currentHealthy, pod }] of cases.entries()) {
      const name = `web-${index}`;
      await createBudget(api, name, { unhealthyPodEvictionPolicy: policy }, { currentHealthy, desiredHealthy: 2 });
      await createPod(api, name, name, pod);
      await evict(api, name);
    }
  },

  async "budgets that are stale, select nothing, or overlap"(api) {
    for (const name of ["stale", "free"]) await createPod(api, name, name);
    await createBudget(api, "stale", {}, { observedGeneration: 0, disruptionsAllowed: 1 });
    await createBudget(api, "none", { selector: null }, {});
    for (const name of ["stale", "free"]) await evict(api, name, "?dryRun=All");
    await createBudget(api, "all", { selector: {} }, {});
    for (const name of ["stale", "free"]) await evict(api, name, "?dryRun=All");
  },
};
