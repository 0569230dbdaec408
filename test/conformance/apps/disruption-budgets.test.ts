import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { POD_DISRUPTION_BUDGETS as BUDGETS } from "../../../internal/api/generated/policy-v1.ts";
import { formatTime } from "../../../internal/api/time.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { Trial } from "../support/trial.ts";
import { expectEveryVerb } from "../support/verbs.ts";
import { evict } from "./evictions.ts";
import { readSubresource } from "./subresources.ts";

const labels = { app: "web" };
const keeping = (minAvailable) => ({ spec: { selector: { matchLabels: labels }, minAvailable } });
const startPod = (t, name) => t.startPod(name, { containers: [container("main")] }, { labels });

conforms("235e86 d2ba15", "budgets take every verb, and are listed across namespaces", async (t) => {
  await using other = await Trial.open();
  const metadata = { labels: { listed: t.namespace } };
  await other.create(BUDGETS, "elsewhere", { metadata, ...keeping(1) });
  await expectEveryVerb(t, BUDGETS, () => ({ metadata, ...keeping("1%") }), {
    subresources: ["status"],
    async between(name) {
      await t.update(BUDGETS, name, (budget) => Object.assign(budget, keeping("2%")));
      await t.until(BUDGETS, name, { ...keeping("2%"), status: { observedGeneration: 2 } });
      await t.patch(BUDGETS, name, keeping("3%"));
      await t.until(BUDGETS, name, { ...keeping("3%"), status: { observedGeneration: 3 } });
      expect((await t.client.list(BUDGETS, { labelSelector: `listed=${t.namespace}` })).items).toHaveLength(4);
    },
  });
  expect(await other.list(BUDGETS)).toHaveLength(1);
});

conforms("905af1 38a9b9 aef708", "a budget counts what it can spare, and refuses any eviction past that", async (t) => {
  const untilAllowed = (currentHealthy, disruptionsAllowed, observedGeneration) =>
    t.until(BUDGETS, "web", { status: { currentHealthy, disruptionsAllowed, observedGeneration } });
  const expectRefused = async (name) => {
    const refusal = await evict(t, name).catch((error) => error);
    expect(refusal).toMatchObject({ code: 429, details: { causes: [{ reason: "DisruptionBudget" }] } });
    expect((await t.get(PODS, name)).metadata.deletionTimestamp).toBeUndefined();
  };
  await t.create(BUDGETS, "web", keeping(2));
  await Promise.all([startPod(t, "a"), startPod(t, "b")]);
  await untilAllowed(2, 0, 1);
  await expectRefused("a");
  await t.update(BUDGETS, "web", (budget) => Object.assign(budget, keeping(1)));
  await untilAllowed(2, 1, 2);

  const disruptedPods = { a: formatTime(Date.now()) };
  await t.update(BUDGETS, "web", ({ status }) => Object.assign(status, { disruptedPods }), "status");
  await untilAllowed(1, 0, 2);
  expect((await readSubresource(t, BUDGETS, "web", "status")).status.disruptedPods).toEqual(disruptedPods);
  await t.patch(BUDGETS, "web", { status: { disruptedPods: null } }, "status");
  expect((await untilAllowed(2, 1, 2)).status.disruptedPods).toBeUndefined();

  await evict(t, "a");
  await t.untilGone(PODS, "a");
  await untilAllowed(1, 0, 2);
  await expectRefused("b");
  await t.delete(BUDGETS, "web");
  await evict(t, "b");
  await t.untilGone(PODS, "b");
});
