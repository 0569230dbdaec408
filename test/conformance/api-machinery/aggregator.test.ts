import { expect } from "vitest";
import { API_SERVICES } from "../../../internal/api/generated/apiregistration-v1.ts";
import { SUBJECT_ACCESS_REVIEWS } from "../../../internal/api/generated/authorization-v1.ts";
import { CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS, ROLES } from "../../../internal/api/generated/rbac-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { OWNER_LABEL } from "../support/owner.ts";
import { serveInPod } from "./serving.ts";

const RBAC = "rbac.authorization.k8s.io";

/** Gives the namespace's account the two built-in roles that an aggregated server needs. */
async function delegate(t) {
  const name = t.unique("aggregated");
  const subjects = [{ kind: "ServiceAccount", namespace: t.namespace, name: "default" }];
  await t.create(CLUSTER_ROLE_BINDINGS, name, {
    subjects,
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "system:auth-delegator" },
  });
  const metadata = { namespace: "kube-system", name };
  const roleRef = { kind: "Role", name: "extension-apiserver-authentication-reader" };
  await t.create(ROLE_BINDINGS, name, { metadata, subjects, roleRef });
  t.defer(() => t.client.delete(ROLE_BINDINGS, metadata));
  const resourceAttributes = {
    ...metadata,
    verb: "get",
    resource: "configmaps",
    name: "extension-apiserver-authentication",
  };
  const spec = { user: `system:serviceaccount:${t.namespace}:default`, resourceAttributes };
  await t.eventually(async () =>
    expect((await t.client.create(SUBJECT_ACCESS_REVIEWS, { spec })).status.allowed).toBe(true),
  );
}

async function expectServed(t, gadgets) {
  await t.eventually(async () => expect(await t.list(gadgets)).toEqual([]));
  await t.eventually(async () => expect(await t.client.discover()).toContainEqual(expect.objectContaining(gadgets)));
  expect(await t.create(gadgets, "one")).toMatchObject({ kind: "Gadget", metadata: { name: "one" } });
  expect(namesOf(await t.list(gadgets))).toEqual(["one"]);
  await t.delete(gadgets, "one");
  expect(await t.list(gadgets)).toEqual([]);

  const user = t.unique("maker");
  const body = { metadata: t.keyOf(gadgets, "two") };
  const createAsUser = () => t.send("POST", t.path(gadgets), { body, headers: { "impersonate-user": user } });
  expect((await createAsUser()).status).toBe(403);
  await t.create(ROLES, "maker", {
    rules: [{ apiGroups: [gadgets.group], resources: ["gadgets"], verbs: ["create"] }],
  });
  await t.create(ROLE_BINDINGS, "maker", {
    subjects: [{ kind: "User", name: user }],
    roleRef: { kind: "Role", name: "maker" },
  });
  await t.eventually(async () => expect((await createAsUser()).status).toBe(201));
  expect((await t.get(gadgets, "two")).status).toEqual({ creator: user });
}

async function expectWritable(t, name) {
  expect((await t.patch(API_SERVICES, name, { spec: { versionPriority: 400 } })).spec.versionPriority).toBe(400);
  const patch = { type: "strategic", body: { metadata: { labels: { step: "patched" } } } };
  expect((await t.client.patch(API_SERVICES, { name }, patch)).metadata.labels).toEqual({ step: "patched" });

  const conditions = async () =>
    (await t.client.get(API_SERVICES, { name }, { subresource: "status" })).status.conditions;
  const [updated, patched] = ["Updated", "Patched"].map((type) => ({ type, status: "True", reason: "Test" }));
  await t.update(API_SERVICES, name, ({ status }) => status.conditions.push(updated), "status");
  const labels = { [OWNER_LABEL]: t.namespace };
  await t.update(API_SERVICES, name, ({ metadata }) => Object.assign(metadata, { labels }));
  await t.patch(API_SERVICES, name, { status: { conditions: [...(await conditions()), patched] } }, "status");
  expect(await conditions()).toMatchObject([{ type: "Available" }, updated, patched]);
}

conforms("f87112", "a server in a pod serves a group through the cluster's API, as the calling user", async (t) => {
  await delegate(t);
  const backend = await serveInPod(t, new URL("aggregated-program.ts", import.meta.url));
  const [group, version] = [`${t.unique("gadgets")}.example.com`, "v1alpha1"];
  const gadgets = { group, version, plural: "gadgets", kind: "Gadget", namespaced: true };
  const name = `${version}.${group}`;
  await t.create(API_SERVICES, name, {
    spec: { group, version, groupPriorityMinimum: 2000, versionPriority: 200, ...backend },
  });
  await t.untilCondition(API_SERVICES, name, "Available", { status: "True", message: "all checks passed" });
  await expectServed(t, gadgets);
  await expectWritable(t, name);

  const labelSelector = `${OWNER_LABEL}=${t.namespace}`;
  expect(namesOf(await t.list(API_SERVICES, labelSelector))).toEqual([name]);
  await t.client.deleteCollection(API_SERVICES, { labelSelector });
  await t.untilGone(API_SERVICES, name);
  await t.eventually(async () => expect((await t.send("GET", t.path(gadgets))).status).toBe(404));
});
