import { expect, test } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../internal/api/generated/apiextensions-v1.ts";
import { DEPLOYMENTS } from "../../internal/api/generated/apps-v1.ts";
import { PODS, RESOURCE_QUOTAS, SECRETS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import { podOf, workloadOf } from "../support/scenario.ts";

const asking = (requests, spec = {}) =>
  podOf("one", { spec: { containers: [{ name: "main", image: "one", resources: { requests } }], ...spec } });
const untilUsed = (s, used) =>
  expect.poll(async () => (await s.get(RESOURCE_QUOTAS, "quota")).status.used).toEqual(used);

export function resourceQuotaScenarios(open) {
  test("counts what was there before it, and what is given back", async () => {
    const s = await open();
    await s.create(PODS, "a", asking({ cpu: "250m", memory: "1Gi" }));
    await s.create(PODS, "b", asking({ cpu: "1", memory: "512Mi" }));
    await s.create(SERVICES, "web", { spec: { type: "NodePort", ports: [{ port: 80 }] } });
    await s.create(DEPLOYMENTS, "idle", workloadOf(0));
    await s.untilCondition(PODS, "a", "Ready", { status: "True" });
    const names = ["pods", "requests.cpu", "memory", "services.nodeports", "secrets", "count/deployments.apps"];
    const amounts = (...values) => Object.fromEntries(names.map((name, index) => [name, values[index]]));
    const hard = { ...amounts("9", "9", "9Gi", "9", "9", "9"), "count/unknown.example.com": "9" };
    await s.create(RESOURCE_QUOTAS, "quota", { spec: { hard } });
    await untilUsed(s, amounts("2", "1250m", "1536Mi", "1", "0", "1"));
    expect((await s.get(RESOURCE_QUOTAS, "quota")).status.hard).toEqual(hard);

    await s.patch(PODS, "a", { status: { phase: "Succeeded" } }, "status");
    await s.patch(SERVICES, "web", { spec: { type: "ClusterIP" } });
    await s.delete(DEPLOYMENTS, "idle");
    await untilUsed(s, amounts("1", "1", "512Mi", "0", "0", "0"));
    await s.patch(RESOURCE_QUOTAS, "quota", { spec: { hard: { ...amounts("1", null, null, null, null, null) } } });
    await untilUsed(s, { pods: "1" });
  });

  test("counts only the pods in its scopes", async () => {
    const s = await open();
    await s.create(PODS, "in", asking({}, { activeDeadlineSeconds: 3600 }));
    await s.create(PODS, "lasting", asking({}));
    await s.create(PODS, "demanding", asking({ cpu: "1" }, { activeDeadlineSeconds: 3600 }));
    await s.create(RESOURCE_QUOTAS, "quota", { spec: { hard: { pods: "5" }, scopes: ["BestEffort", "Terminating"] } });
    await untilUsed(s, { pods: "1" });
  });

  test("holds exactly under concurrent creates, also after room is freed", async () => {
    const s = await open();
    await s.create(RESOURCE_QUOTAS, "quota", { spec: { hard: { secrets: "7" } } });
    await untilUsed(s, { secrets: "0" });
    let serial = 0;
    // Upstream's admission follows the status through a cache, so a refusal may come early: such a round is repeated.
    const rush = async () => {
      const results = await Promise.allSettled(Array.from({ length: 30 }, () => s.create(SECRETS, `s${serial++}`)));
      for (const { reason } of results.filter(({ status }) => status === "rejected")) {
        expect(reason.message).toMatch(/exceeded quota|status unknown|Operation cannot be fulfilled/);
      }
      return (await s.list(SECRETS)).length;
    };
    await expect.poll(rush, { interval: 200 }).toBeGreaterThanOrEqual(7);
    expect(await rush()).toBe(7);
    for (const { metadata } of (await s.list(SECRETS)).slice(4)) await s.delete(SECRETS, metadata.name);
    await untilUsed(s, { secrets: "4" });
    await expect.poll(rush, { interval: 200 }).toBeGreaterThanOrEqual(7);
    expect(await rush()).toBe(7);
    await untilUsed(s, { secrets: "7" });
  });

  test("counts a kind that is defined later", async () => {
    const s = await open();
    const group = `${s.namespace}.example.com`;
    const widgets = { group, version: "v1", plural: "widgets", kind: "Widget", namespaced: true };
    await s.create(CUSTOM_RESOURCE_DEFINITIONS, `widgets.${group}`, {
      spec: {
        group,
        scope: "Namespaced",
        names: { plural: "widgets", kind: "Widget" },
        versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
      },
    });
    await expect.poll(() => s.create(widgets, "a")).toBeDefined();
    const name = `count/widgets.${group}`;
    await s.create(RESOURCE_QUOTAS, "quota");
    // Once upstream has found the kind, it takes a change of the quota to have it counted within five minutes.
    let limit = 5;
    const raise = async () =>
      (await s.patch(RESOURCE_QUOTAS, "quota", { spec: { hard: { [name]: `${limit++}` } } })).status;
    await expect.poll(raise, { interval: 250 }).toMatchObject({ used: { [name]: "1" } });
    await s.delete(widgets, "a");
    await untilUsed(s, { [name]: "0" });
  });
}
