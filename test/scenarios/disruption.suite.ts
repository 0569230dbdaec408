import { expect, test } from "vitest";
import { DEPLOYMENTS, REPLICA_SETS } from "../../internal/api/generated/apps-v1.ts";
import { CONFIG_MAPS, EVENTS, PODS } from "../../internal/api/generated/core-v1.ts";
import { POD_DISRUPTION_BUDGETS as BUDGETS } from "../../internal/api/generated/policy-v1.ts";
import { controllerReference } from "../../internal/api/owners.ts";
import { podOf, workloadOf } from "../support/scenario.ts";
import { UNREADY_IMAGE } from "../support/simulated-nodes.ts";

const selector = { matchLabels: { app: "web" } };
const LONG_AGO = "2020-01-01T00:00:00Z";
const counts = (expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed) => ({
  status: { expectedPods, desiredHealthy, currentHealthy, disruptionsAllowed },
});

function evict(s, name) {
  const metadata = { namespace: s.namespace, name };
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata };
  return s.client.createOn(PODS, metadata, eviction, { subresource: "eviction" });
}

export function disruptionScenarios(open) {
  test("lets as many ready pods be evicted as it can spare", async () => {
    const s = await open();
    await s.create(BUDGETS, "web", { spec: { selector, minAvailable: 2 } });
    await s.untilEvent("web", "Normal NoPods No matching pods found");
    for (const name of ["a", "b", "c"]) await s.create(PODS, name, podOf());
    await s.create(PODS, "unready", podOf(UNREADY_IMAGE));
    await s.until(BUDGETS, "web", counts(4, 2, 3, 1));
    const condition = { status: "True", reason: "SufficientPods", message: "", observedGeneration: 1 };
    await s.untilCondition(BUDGETS, "web", "DisruptionAllowed", condition);
    await evict(s, "a");
    await expect(evict(s, "b")).rejects.toMatchObject({ code: 429 });
    expect((await s.until(BUDGETS, "web", counts(3, 2, 2, 0))).status.disruptedPods).toBeUndefined();
    await s.untilCondition(BUDGETS, "web", "DisruptionAllowed", { status: "False", reason: "InsufficientPods" });
  });

  test("measures percentages and maxUnavailable against the owners' replicas", async () => {
    const s = await open();
    await s.create(DEPLOYMENTS, "web", workloadOf(3));
    const labels = { app: "web", set: "other" };
    const template = podOf("one", { metadata: { labels } });
    await s.create(REPLICA_SETS, "other", workloadOf(2, { selector: { matchLabels: labels }, template }));
    await s.create(BUDGETS, "web", { spec: { selector, maxUnavailable: "30%" } });
    await s.until(BUDGETS, "web", counts(5, 3, 5, 2));
    await s.patch(BUDGETS, "web", { spec: { maxUnavailable: null, minAvailable: "70%" } });
    await s.until(BUDGETS, "web", counts(5, 4, 5, 1));
    // The new ReplicaSet's one pod never becomes ready, and adds nothing to what the Deployment asks for.
    await s.patch(DEPLOYMENTS, "web", { spec: { template: podOf(UNREADY_IMAGE) } });
    await s.untilCount(PODS, 6);
    await s.patch(BUDGETS, "web", { spec: { minAvailable: "100%" } });
    await s.until(BUDGETS, "web", counts(5, 5, 5, 0));
  });

  test("allows nothing when it cannot tell how many pods to expect", async () => {
    const s = await open();
    await s.create(PODS, "unmanaged", podOf());
    await s.create(BUDGETS, "web", { spec: { selector, maxUnavailable: 1 } });
    await s.until(BUDGETS, "web", counts(0, 0, 1, 0));
    await expect.poll(async () => (await s.list(EVENTS)).map(({ reason }) => reason)).toContain("UnmanagedPods");
    const ownerReferences = [controllerReference(CONFIG_MAPS, await s.create(CONFIG_MAPS, "owner"))];
    await s.patch(PODS, "unmanaged", { metadata: { ownerReferences } });
    const message = "configmaps does not implement the scale subresource";
    await s.untilCondition(BUDGETS, "web", "DisruptionAllowed", { status: "False", reason: "SyncFailed", message });
    await s.untilEvent(
      "web",
      `Warning CalculateExpectedPodCountFailed Failed to calculate the number of expected pods: ${message}`,
    );
  });

  test("takes back an eviction and a DisruptionTarget that no deletion followed", async () => {
    const s = await open();
    await s.create(PODS, "a", podOf());
    await s.create(BUDGETS, "web", { spec: { selector, minAvailable: 0 } });
    await s.until(BUDGETS, "web", counts(1, 0, 1, 1));
    await s.patch(BUDGETS, "web", { status: { disruptedPods: { a: LONG_AGO }, disruptionsAllowed: 0 } }, "status");
    // Upstream prints the namespace in place of the budget's name.
    await s.untilEvent("a", expect.stringMatching(/^Warning NotDeleted Pod was expected by PDB \S+ to be deleted/));
    await s.until(BUDGETS, "web", counts(1, 0, 1, 1));
    const mark = { type: "DisruptionTarget", status: "True", reason: "Test", lastTransitionTime: LONG_AGO };
    const conditions = [...(await s.get(PODS, "a")).status.conditions, mark];
    await s.patch(PODS, "a", { status: { conditions } }, "status");
    await s.untilCondition(PODS, "a", "DisruptionTarget", { status: "False" });
  });
}
