import { expect, test } from "vitest";
import { NODES } from "../../internal/api/generated/core-v1.ts";
import { CLUSTER_ROLES } from "../../internal/api/generated/rbac-v1.ts";

export function clusterScenarios(open) {
  test("each node gets a /24 of its own", async () => {
    const s = await open();
    const names = [1, 2, 3, 4].map((index) => `${s.namespace}-${index}`);
    await Promise.all(names.map((name) => s.create(NODES, name)));
    const range = expect.stringMatching(/^10\.42\.\d+\.0\/24$/);
    for (const name of names) await s.until(NODES, name, { spec: { podCIDR: range, podCIDRs: [range] } });
    const ranges = (await s.list(NODES)).map(({ spec }) => spec.podCIDR);
    expect(new Set(ranges).size).toBe(ranges.length);
    for (const name of names) await s.delete(NODES, name);
  });

  test("a node's taints follow its conditions and its cordon", async () => {
    const s = await open();
    const name = s.namespace;
    const conditions = (Ready, DiskPressure) => ({
      status: { conditions: Object.entries({ Ready, DiskPressure }).map(([type, status]) => ({ type, status })) },
    });
    const taints = async () =>
      (await s.get(NODES, name)).spec.taints
        .filter(({ effect }) => effect === "NoSchedule")
        .map(({ key }) => key.replace("node.kubernetes.io/", ""))
        .sort();
    await s.create(NODES, name, {
      spec: { taints: [{ key: "mine", effect: "NoSchedule" }] },
      ...conditions("False", "False"),
    });
    await expect.poll(taints).toEqual(["mine", "not-ready"]);
    await s.patch(NODES, name, conditions("True", "True"), "status");
    await expect.poll(taints).toEqual(["disk-pressure", "mine"]);
    await s.patch(NODES, name, conditions("True", "False"), "status");
    await s.patch(NODES, name, { spec: { unschedulable: true } });
    await expect.poll(taints).toEqual(["mine", "unschedulable"]);
    await s.delete(NODES, name);
  });

  test("a role that aggregates to view reaches admin, and leaves it again", async () => {
    const s = await open();
    const rule = { apiGroups: [`${s.namespace}.example`], resources: ["widgets"], verbs: ["get"] };
    const labels = { "rbac.authorization.k8s.io/aggregate-to-view": "true" };
    const adminRules = async () => (await s.get(CLUSTER_ROLES, "admin")).rules;
    await s.create(CLUSTER_ROLES, s.namespace, { metadata: { labels }, rules: [rule] });
    await expect.poll(adminRules).toContainEqual(rule);
    await s.delete(CLUSTER_ROLES, s.namespace);
    await expect.poll(adminRules).not.toContainEqual(rule);
  });
}
