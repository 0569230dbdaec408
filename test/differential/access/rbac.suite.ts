import { test } from "vitest";
import {
  LOCAL_SUBJECT_ACCESS_REVIEWS,
  SELF_SUBJECT_ACCESS_REVIEWS,
  SELF_SUBJECT_RULES_REVIEWS,
  SUBJECT_ACCESS_REVIEWS,
} from "../../../internal/api/generated/authorization-v1.ts";
import { CONFIG_MAPS, NAMESPACES, PODS, SECRETS } from "../../../internal/api/generated/core-v1.ts";
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from "../../../internal/api/generated/rbac-v1.ts";
import { hideWording as mask } from "./masks.ts";
import { ask, grant, make, ruleOf, until } from "./setup.ts";

export function rbacSuite(pair) {
  test("a new cluster has upstream's roles and bindings", () =>
    pair.agree(async (api) => {
      for (const resource of [CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS, ROLES, ROLE_BINDINGS]) {
        const path = `${api.path({ ...resource, namespaced: false })}?labelSelector=kubernetes.io/bootstrapping`;
        const items = (await api.quiet.get(path)).json.items.filter(
          ({ metadata }) => !metadata.name.startsWith("proa:"),
        );
        api.note(resource.plural, items.map(({ metadata }) => metadata.name).join(" "));
        for (const item of items)
          api.note(item.metadata.name, { ...item, metadata: { ...item.metadata, managedFields: undefined } });
      }
    }));

  test("rules match by verb, group, resource, name and path", () =>
    pair.agree(async (api) => {
      const rules = [
        ruleOf("get", "pods"),
        ruleOf("*", "apps *"),
        ruleOf("update", "* */scale"),
        ruleOf("create", "pods/*"),
        ruleOf("get list create", "secrets", "one", "*"),
        ruleOf("delete", "secrets", ""),
      ];
      const paths = { verbs: ["get"], nonResourceURLs: ["/a", "/b/*", "/c**", "/d*e"] };
      const users = [await grant(api, "here", rules), await grant(api, "all", [...rules, paths], { everywhere: true })];
      const targets = ["pods", "pods log", "pods *", "pods/log", "*", "deployments scale", "secrets"];
      for (const who of users) {
        for (const verb of ["get", "create", "update", "delete", "*"]) {
          for (const [resource, subresource] of targets.map((target) => target.split(" "))) {
            for (const more of [{}, { group: "apps" }, { name: "one" }, { name: "two" }, { namespace: "" }]) {
              await ask(api, who, { verb, resource, subresource, namespace: api.namespace, ...more }, { mask });
            }
          }
          for (const path of ["/a", "/a/", "/b", "/b/", "/b/c/d", "/cd", "/de", "/d*e", "*", ""]) {
            await api.post(
              api.path(SUBJECT_ACCESS_REVIEWS),
              { spec: { ...who, nonResourceAttributes: { verb, path } } },
              { mask },
            );
          }
        }
      }
    }));

  test("a right to one name opens nothing else, however the URL is spelled", () =>
    pair.agree(async (api) => {
      for (const name of ["one", "two"]) await make(api, SECRETS, name);
      const as = await grant(api, "ann", [ruleOf("*", "secrets", "one"), ruleOf("get", "namespaces")]);
      const selectors = ["=one", "==one", "!=two", "=two", "=one,metadata.name=two", "=two,metadata.name=one"];
      const urls = [
        ..."/one /one/ /two /one/../two /one%2F..%2Ftwo /%6Fne /one?watch=1 /two?fieldSelector=metadata.name=one".split(
          " ",
        ),
        "",
        "?fieldSelector=metadata.name=one&fieldSelector=",
        "?fieldSelector=&fieldSelector=metadata.name=one",
        ...selectors.map((selector) => `?fieldSelector=metadata.name${selector}`),
      ];
      for (const url of urls) {
        const { json, status } = await api.quiet.get(api.path(SECRETS) + url, { as });
        api.note(url, status === 200 ? (json.items ?? [json]).map(({ metadata }) => metadata.name) : []);
      }
      await api.delete(`${api.path(SECRETS)}?fieldSelector=metadata.name=one`, undefined, { as });
      await api.post(api.path(SECRETS), { metadata: { name: "one" } }, { as });
      await api.put(api.path(SECRETS, "one"), { metadata: { name: "two" } }, { as });
      await api.put(api.path(SECRETS, "one"), { metadata: { name: "one", namespace: "default" } }, { as });
      await api.patch(api.path(SECRETS, "one"), "merge", { metadata: { name: "two" } }, { as });
      for (const rest of [api.namespace, `${api.namespace}/status`, "default", undefined]) {
        await api.get(api.path(NAMESPACES, rest), { as, message: /.*/ });
      }
    }));

  test("creating by apply or by update takes the right to create", () =>
    pair.agree(async (api) => {
      const leases = { group: "coordination.k8s.io", version: "v1", plural: "leases", namespaced: true };
      for (const verbs of ["patch update", "create", "patch update create"]) {
        const as = await grant(api, verbs.replaceAll(" ", "-"), [ruleOf(verbs, "* *")]);
        const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "new" } };
        await api.patch(api.path(CONFIG_MAPS, "new?fieldManager=a"), "apply", object, { as });
        await api.put(api.path(leases, "new"), { metadata: { name: "new" } }, { as });
      }
    }));

  test("bindings reach users, groups and accounts, until they or their roles go", () =>
    pair.agree(async (api) => {
      const { namespace } = api;
      const subjects = [
        { kind: "Group", name: "staff" },
        { kind: "ServiceAccount", name: "local" },
        { kind: "ServiceAccount", name: "far", namespace: "default" },
      ];
      await make(api, ROLES, "reader", { rules: [ruleOf("get", "pods")] });
      await make(api, ROLE_BINDINGS, "reader", { roleRef: { kind: "Role", name: "reader" }, subjects });
      await make(api, ROLE_BINDINGS, "wide", {
        roleRef: { kind: "ClusterRole", name: "cluster-admin" },
        subjects: [{ kind: "User", name: "boss" }],
      });
      await grant(api, "mark", []);
      const accounts = [`${namespace}:local`, "default:local", "default:far", `${namespace}:far`];
      const everyone = [
        ...["staff", "boss", ...accounts.map((name) => `system:serviceaccount:${name}`)].map((user) => ({ user })),
        ...["staff", "boss", "system:masters"].map((group) => ({ user: "x", groups: [group] })),
      ];
      const question = { verb: "get", resource: "pods", namespace };
      const askAll = async () => {
        for (const who of everyone) {
          for (const where of [namespace, "default", ""])
            await ask(api, who, { ...question, namespace: where }, { mask });
          const local = { spec: { ...who, resourceAttributes: question } };
          await api.post(api.path(LOCAL_SUBJECT_ACCESS_REVIEWS), local, { mask });
          await api.post(
            api.path(SELF_SUBJECT_ACCESS_REVIEWS),
            { spec: { resourceAttributes: question } },
            { as: who, mask },
          );
          await api.post(api.path(SELF_SUBJECT_RULES_REVIEWS), { spec: { namespace } }, { as: who, mask });
          await api.get(api.path(PODS, "none"), { as: who, message: /.*/ });
        }
      };
      await askAll();
      await api.delete(api.path(ROLES, "reader"));
      await api.patch(api.path(ROLE_BINDINGS, "wide"), "merge", { subjects: null });
      for (const who of [{ groups: ["staff"] }, { user: "boss" }]) {
        await until(
          () => ask(api.quiet, who, question),
          ({ json }) => !json.status.allowed,
        );
      }
      await askAll();
    }));
}
