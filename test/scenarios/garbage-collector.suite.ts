import { expect, test } from "vitest";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../internal/api/generated/apiextensions-v1.ts";
import { DEPLOYMENTS, REPLICA_SETS } from "../../internal/api/generated/apps-v1.ts";
import { CONFIG_MAPS, PODS, SECRETS } from "../../internal/api/generated/core-v1.ts";
import { CLUSTER_ROLES } from "../../internal/api/generated/rbac-v1.ts";
import { controllerReference } from "../../internal/api/owners.ts";
import { namesOf, podOf, workloadOf } from "../support/scenario.ts";
import { SLOW_TO_STOP } from "../support/simulated-nodes.ts";

const reference = (owner, resource = CONFIG_MAPS) => ({ ...controllerReference(resource, owner), controller: false });
const ownedBy = (...ownerReferences) => ({ metadata: { ownerReferences } });
const NO_SUCH_UID = "00000000-0000-4000-8000-000000000000";

export function garbageCollectorScenarios(open) {
  test("in the foreground, an owner outlasts its dependents' dependents", async () => {
    const s = await open();
    const template = podOf("one", { metadata: { annotations: { [SLOW_TO_STOP]: "yes" } } });
    await s.create(DEPLOYMENTS, "web", workloadOf(1, { template }));
    await s.until(DEPLOYMENTS, "web", { status: { readyReplicas: 1 } });
    const [name] = namesOf(await s.list(PODS));
    await s.delete(DEPLOYMENTS, "web", "Foreground");
    await s.until(PODS, name, { metadata: { deletionTimestamp: expect.any(String) } });
    const waiting = { metadata: { finalizers: ["foregroundDeletion"] } };
    expect([await s.get(DEPLOYMENTS, "web"), ...(await s.list(REPLICA_SETS))]).toMatchObject([waiting, waiting]);
    await s.patch(PODS, name, { metadata: { annotations: null } });
    await s.untilGone(DEPLOYMENTS, "web");
    expect([...(await s.list(REPLICA_SETS)), ...(await s.list(PODS))]).toEqual([]);
  });

  test("orphaned pods live on without an owner", async () => {
    const s = await open();
    await s.create(REPLICA_SETS, "web", workloadOf(2));
    await s.until(REPLICA_SETS, "web", { status: { readyReplicas: 2 } });
    await s.delete(REPLICA_SETS, "web", "Orphan");
    await s.untilGone(REPLICA_SETS, "web");
    const marks = (await s.list(PODS)).map(({ metadata }) => metadata.ownerReferences ?? metadata.deletionTimestamp);
    expect(marks).toEqual([undefined, undefined]);
  });

  test("an object stays until the last of its owners has gone", async () => {
    const s = await open();
    const [a, b] = [await s.create(CONFIG_MAPS, "a"), await s.create(CLUSTER_ROLES, s.namespace)];
    await s.create(SECRETS, "shared", ownedBy(reference(a), reference(b, CLUSTER_ROLES)));
    await s.delete(CONFIG_MAPS, "a");
    await s.until(SECRETS, "shared", ownedBy({ name: s.namespace }));
    await s.delete(CLUSTER_ROLES, s.namespace);
    await s.untilGone(SECRETS, "shared");
  });

  test("an owner is known by its uid, and one of an unknown kind is given the benefit of the doubt", async () => {
    const s = await open();
    const owner = reference(await s.create(CONFIG_MAPS, "owner"));
    await s.create(SECRETS, "owned", ownedBy(owner));
    await s.create(
      SECRETS,
      "doubtful",
      ownedBy({ ...owner, apiVersion: "none.example/v1", uid: NO_SUCH_UID.replace("4", "5") }),
    );
    await s.create(SECRETS, "namesake", ownedBy({ ...owner, uid: NO_SUCH_UID }));
    await s.untilGone(SECRETS, "namesake");
    expect(namesOf(await s.list(SECRETS))).toEqual(["doubtful", "owned"]);
  });

  test("collects for a kind that was defined after it started", async () => {
    const s = await open();
    const widgets = {
      group: `${s.namespace}.example`,
      version: "v1",
      plural: "widgets",
      kind: "Widget",
      namespaced: true,
    };
    const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
    const spec = { group: widgets.group, scope: "Namespaced", names: { plural: "widgets", kind: "Widget" }, versions };
    await s.create(CUSTOM_RESOURCE_DEFINITIONS, `widgets.${widgets.group}`, { spec });
    await s.untilCondition(CUSTOM_RESOURCE_DEFINITIONS, `widgets.${widgets.group}`, "Established", { status: "True" });
    const parent = await s.create(widgets, "parent");
    const child = await s.create(widgets, "child", ownedBy(reference(parent, widgets)));
    await s.create(SECRETS, "grandchild", ownedBy(reference(child, widgets)));
    await s.delete(widgets, "parent");
    await s.untilGone(SECRETS, "grandchild");
  });
}
