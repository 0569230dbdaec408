import { test } from "vitest";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../../internal/api/generated/rbac-v1.ts";
import { dryCreate, grant, make, ruleOf } from "./setup.ts";

const RBAC = ROLES.group;
const WRITES = ["roles", "clusterroles", "rolebindings", "clusterrolebindings"].map((plural) =>
  ruleOf("get create update patch", `${RBAC} ${plural}`),
);
const message = /is attempting to grant RBAC permissions not currently held|not found$/;
const paths = (...nonResourceURLs) => ({ verbs: ["get"], nonResourceURLs });
const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { a: "b" } }] };

export function escalationSuite(pair) {
  test("a role may hold only what its writer holds", () =>
    pair.agree(async (api) => {
      const held = [
        ruleOf("get list", "pods"),
        ruleOf("*", "apps *"),
        ruleOf("get", "secrets", "one"),
        ruleOf("update", "* */scale"),
      ];
      const users = [
        await grant(api, "here", [...WRITES, ...held]),
        await grant(api, "all", [...WRITES, ...held, paths("/a", "/b/*")], { everywhere: true }),
      ];
      const wanted = [
        ...["get", "get list", "get watch", "*"].map((verbs) => ruleOf(verbs, "pods")),
        ...["pods/log", "* pods", "*", "apps *", "apps */status", "batch jobs"].map((resource) =>
          ruleOf("get", resource),
        ),
        ...[[], ["one"], ["one", "two"], [""], ["*"]].map((names) => ruleOf("get", "secrets", ...names)),
        ...["a/scale", "*/scale", "a/scale/b", "scale"].map((resource) => ruleOf("update", resource)),
        ...["/a", "/a*", "/b/c", "/b/*", "/b*", "*"].map((path) => paths(path)),
        { verbs: ["get"], resources: ["secrets"] },
      ];
      for (const as of users) {
        for (const resource of [ROLES, CLUSTER_ROLES]) {
          for (const rule of wanted) await dryCreate(api, resource, { rules: [rule] }, { as, message });
        }
        for (const rule of [aggregationRule, {}])
          await dryCreate(api, CLUSTER_ROLES, { aggregationRule: rule }, { as });
      }
    }));

  test("every way to write a role is checked, and `escalate` lifts the check", () =>
    pair.agree(async (api) => {
      const rules = [ruleOf("get", "secrets")];
      const [name, absent] = [`${api.namespace}-strong`, `${api.namespace}-absent`];
      const everywhere = { everywhere: true };
      const escalate = (...names) =>
        ["roles", "clusterroles"].map((plural) => ruleOf("escalate", `${RBAC} ${plural}`, ...names));
      for (const resource of [ROLES, CLUSTER_ROLES]) await make(api, resource, name, { rules });
      await make(api, CLUSTER_ROLES, `${name}-gathered`, { aggregationRule });
      const users = [
        await grant(api, "plain", WRITES, everywhere),
        await grant(api, "any", [...WRITES, ...escalate()], everywhere),
        await grant(api, "named", [...WRITES, ...escalate(name, absent)], everywhere),
        await grant(api, "local", [...WRITES, ...escalate()]),
      ];
      const changes = [
        {},
        { rules: [] },
        { rules: [ruleOf("list", "secrets")] },
        ...[
          { labels: { a: "b" } },
          { annotations: { a: "b" } },
          { generateName: "a" },
          { finalizers: ["example.com/a"] },
          { ownerReferences: [{ apiVersion: "v1", kind: "Node", name: "a", uid: "1" }] },
        ].map((metadata) => ({ metadata })),
      ];
      for (const as of users) {
        for (const resource of [ROLES, CLUSTER_ROLES]) {
          const path = (target) => api.path(resource, `${target}?dryRun=All&fieldManager=a`);
          const options = { as, message, label: as.user };
          for (const change of changes) await api.patch(path(name), "merge", change, { as, message });
          const object = { apiVersion: `${RBAC}/v1`, kind: resource.kind, metadata: { name: absent }, rules };
          await dryCreate(api, resource, object, options);
          await api.put(path(absent), object, options);
          await api.patch(path(absent), "apply", object, options);
        }
        for (const change of [{ aggregationRule: null }, { rules: [] }]) {
          await api.patch(api.path(CLUSTER_ROLES, `${name}-gathered?dryRun=All`), "merge", change, { as });
        }
      }
    }));

  test("a binding takes the role's rights, or `bind` on it", () =>
    pair.agree(async (api) => {
      const [weak, strong] = [`${api.namespace}-weak`, `${api.namespace}-strong`];
      const subjects = [{ kind: "User", name: "x" }];
      for (const resource of [ROLES, CLUSTER_ROLES]) {
        await make(api, resource, weak, { rules: [WRITES[0]] });
        await make(api, resource, strong, { rules: [ruleOf("get", "secrets")] });
      }
      for (const resource of [ROLE_BINDINGS, CLUSTER_ROLE_BINDINGS]) {
        await make(api, resource, strong, { roleRef: { kind: "ClusterRole", name: strong }, subjects });
      }
      const bind = (plural, ...names) => [...WRITES, ruleOf("bind", `${RBAC} ${plural}`, ...names)];
      const everywhere = { everywhere: true };
      const users = [
        await grant(api, "plain", WRITES, everywhere),
        await grant(api, "roles", bind("roles"), everywhere),
        await grant(api, "named", bind("clusterroles", strong, "absent"), everywhere),
        await grant(api, "local", bind("clusterroles")),
      ];
      for (const as of users) {
        for (const resource of [ROLE_BINDINGS, CLUSTER_ROLE_BINDINGS]) {
          for (const kind of ["Role", "ClusterRole", "Other"]) {
            for (const name of [weak, strong, "absent"]) {
              await dryCreate(api, resource, { roleRef: { kind, name }, subjects }, { as, message });
            }
          }
          const changes = [
            { subjects: [] },
            { roleRef: { name: weak } },
            { metadata: { finalizers: ["example.com/a"] } },
          ];
          for (const change of changes)
            await api.patch(api.path(resource, `${strong}?dryRun=All`), "merge", change, { as });
        }
      }
    }));
}
