import { test } from "vitest";
import {
  SELF_SUBJECT_RULES_REVIEWS,
  SUBJECT_ACCESS_REVIEWS,
} from "../../../internal/api/generated/authorization-v1.ts";
import { CONFIG_MAPS, PODS } from "../../../internal/api/generated/core-v1.ts";
import { containers, dryCreate, grant, ruleOf } from "../access/setup.ts";
import { callsTo } from "./setup.ts";

async function verdictOf(api, spec) {
  const { allowed, denied, evaluationError } = (await api.quiet.post(api.path(SUBJECT_ACCESS_REVIEWS), { spec })).json
    .status;
  return { allowed, denied, hasFailed: Boolean(evaluationError) };
}

export function authorizationSuite(pair) {
  test("ABAC allows by user, group, namespace, resource and path", () =>
    pair.agree(async (api) => {
      const users = ["abac-reader", "abac-both", "other"].flatMap((user) =>
        [[], ["system:authenticated"], ["abac-apps"]].map((groups) => ({ user, groups })),
      );
      const resources = [
        { resource: "configmaps", namespace: "x" },
        { resource: "configmaps" },
        { resource: "nodes", subresource: "status" },
        { group: "apps", resource: "deployments", namespace: "default" },
        { group: "apps", resource: "deployments", namespace: "x" },
      ];
      for (const who of users) {
        for (const verb of ["get", "delete"]) {
          const questions = [
            ...resources.map((it) => ({ resourceAttributes: { verb, ...it } })),
            ...["/abac", "/abac/x"].map((path) => ({ nonResourceAttributes: { verb, path } })),
          ];
          for (const it of questions) api.note(JSON.stringify([who, it]), await verdictOf(api, { ...who, ...it }));
        }
      }
      const as = { user: "abac-reader" };
      const { status } = (
        await api.quiet.post(api.path(SELF_SUBJECT_RULES_REVIEWS), { spec: { namespace: "x" } }, { as })
      ).json;
      api.note("rules", [status.incomplete, status.resourceRules.filter((it) => it.resources.includes("configmaps"))]);
    }));

  test("a webhook allows, denies what RBAC would allow, passes on, or fails", () =>
    pair.agree(async (api) => {
      const reading = [ruleOf("list", "configmaps")];
      await grant(api, "silent", reading, { user: "hook-silent" });
      const binding = api.path({
        group: "rbac.authorization.k8s.io",
        version: "v1",
        plural: "rolebindings",
        namespaced: true,
      });
      const subjects = ["hook-silent", "hook-denied"].map((name) => ({ kind: "User", name }));
      await api.quiet.patch(`${binding}/${api.namespace}-silent`, "merge", { subjects });
      for (const user of ["hook-allowed", "hook-denied", "hook-silent", "hook-unbound", "hook-broken"]) {
        const path = `${api.path(CONFIG_MAPS)}?labelSelector=a+in+(b,c)&fieldSelector=metadata.name!%3Dx`;
        const answer = await api.quiet.get(path, { as: { user, groups: ["team"] } });
        api.note(user, [answer.status, answer.status === 403 && answer.json.message.split(": ").at(-1)]);
        api.note(user, await verdictOf(api, { user, nonResourceAttributes: { verb: "get", path: "/x" } }));
      }
      const calls = await callsTo(api, "/authorize");
      api.note(
        "reviews",
        calls.filter(({ body }) => body.spec.user === "hook-allowed"),
      );
      api.note(
        "asked of others",
        calls.filter(({ body }) => !body.spec.user.startsWith("hook-")),
      );
    }));

  test("Pod Security has defaults and exemptions", () =>
    pair.agree(async (api) => {
      const pod = { spec: { containers, hostPID: true } };
      const as = await grant(api, "exempted", [ruleOf("create", "pods")], { user: "exempted" });
      for (const options of [{}, { as }]) api.note("created", (await dryCreate(api.quiet, PODS, pod, options)).status);
    }));
}
