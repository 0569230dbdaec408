import { test } from "vitest";
import { SELF_SUBJECT_REVIEWS } from "../../../internal/api/generated/authentication-v1.ts";
import { SELF_SUBJECT_ACCESS_REVIEWS } from "../../../internal/api/generated/authorization-v1.ts";
import { SECRETS, SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { grant, make, ruleOf } from "./setup.ts";

const PATHS = `/ /api /api/v1 /apis /apis/apps /apis/apps/v1 /apis/none/v1 /healthz /healthz/ping /livez /readyz
  /readyz/ping /version /version/ /metrics /openapi/v3 /logs /none /.well-known/openid-configuration
  /openid/v1/jwks /api/v1/pods /api/v1/none /api/v1/watch/pods /api/v1/namespaces/default /api/v1/namespaces/none/pods/a/log
  /api/v1/namespaces/kube-public/configmaps/cluster-info /apis/none/v1/things /api/v1/nodes/a/proxy/b`.split(/\s+/);
const codeOnly = (outcome) => {
  if (outcome.code === 200 || outcome.code === 404) outcome.body = undefined;
};

export function identitySuite(pair) {
  test("callers with no rights reach health, the version and, once known, discovery", () =>
    pair.agree(async (api) => {
      for (const caller of [{ tls: {} }, { as: { user: "nobody" } }]) {
        const options = { ...caller, message: /.*/s, mask: codeOnly };
        for (const path of PATHS) await api.get(path, options);
        for (const method of ["POST", "PUT", "PATCH", "DELETE", "OPTIONS"]) {
          for (const path of ["/healthz", api.path(SECRETS), api.path(SECRETS, "a")])
            await api.call(method, path, options);
        }
        await api.post(api.path(SELF_SUBJECT_REVIEWS), {}, options);
        await api.post(api.path(SELF_SUBJECT_ACCESS_REVIEWS), { spec: { resourceAttributes: {} } }, options);
      }
    }));

  test("a refusal comes before anything that is wrong with the request", () =>
    pair.agree(async (api) => {
      const path = api.path(SECRETS);
      for (const accept of ["text/none", "application/json;as=Table;v=v1;g=meta.k8s.io"]) {
        await api.get(`${path}?includeObject=Wrong`, { tls: {}, headers: { accept } });
      }
      for (const rest of ["/a/b/c/d", "?watch=1&timeoutSeconds=x", "?fieldSelector=%3D%3D%3D", "?limit=x"]) {
        await api.get(path + rest, { tls: {} });
      }
      await api.post(path, "{", { tls: {} });
    }));

  test("a bad token is a 401, unless a good certificate comes with it", () =>
    pair.agree(async (api) => {
      for (const authorization of ["Bearer none", "bearer a.b.c", "Bearer", "Basic YTpi", "Bearer a b"]) {
        const options = { headers: { authorization }, label: authorization, mask: codeOnly, message: /.*/ };
        for (const tls of [{ tls: {} }, {}]) await api.get("/version", { ...options, ...tls });
      }
    }));

  test("headers that name a user mean nothing by themselves", () =>
    pair.agree((api) =>
      api.get(api.path(SECRETS), { tls: {}, headers: { "x-remote-user": "ann", "x-remote-group": "system:masters" } }),
    ));

  test("impersonation gives the identity that was asked for", () =>
    pair.agree(async (api) => {
      const users = [
        "ann",
        "system:anonymous",
        "system:serviceaccount:a:b",
        "system:serviceaccount:A:b",
        "system:node:a",
      ];
      const groups = [[], ["a,b", "c"], ["system:unauthenticated"], ["system:authenticated", "c", "c"]];
      for (const user of users) {
        for (const some of groups) {
          await api.post(api.path(SELF_SUBJECT_REVIEWS), {}, { as: { user, groups: some }, label: `${user} ${some}` });
        }
      }
      const more = { "impersonate-uid": "7", "impersonate-extra-Example.com%2fScopes": ["a", "b"] };
      const odd = { "impersonate-extra-__proto__": "a", "impersonate-extra-%zz": "b", "impersonate-other": "c" };
      for (const headers of [more, odd])
        await api.post(api.path(SELF_SUBJECT_REVIEWS), {}, { as: { user: "ann" }, headers });
      for (const headers of [more, { "impersonate-group": "a" }]) await api.get(api.path(SECRETS), { headers });
    }));

  test("each part of an impersonated identity takes its own right", () =>
    pair.agree(async (api) => {
      const account = (name) => `system:serviceaccount:${api.namespace}:${name}`;
      const rules = [
        ruleOf("impersonate", "users", "ann", account("by-user")),
        ruleOf("impersonate", "groups", "staff"),
        ruleOf("impersonate", "serviceaccounts", "robot"),
        ruleOf("impersonate", "authentication.k8s.io uids", "7"),
        ruleOf("impersonate", "authentication.k8s.io userextras/scopes", "read"),
      ];
      const tokenOf = async (name, options) => {
        await make(api, SERVICE_ACCOUNTS, name);
        await grant(api, name, rules, { ...options, user: account(name) });
        const path = api.path(SERVICE_ACCOUNTS, `${name}/token`);
        return (await api.quiet.post(path, {})).json.status.token;
      };
      const wishes = [
        ...["ann", "bob", account("robot"), account("by-user"), "system:serviceaccount:default:robot"].map((user) => ({
          user,
        })),
        ...[["staff"], ["staff", "system:masters"], ["system:authenticated"]].map((group) => ({ user: "ann", group })),
        ...["7", "8"].map((uid) => ({ user: "ann", uid })),
        ...[["read"], ["read", "write"]].map((values) => ({ user: "ann", "extra-scopes": values })),
        { user: "ann", "extra-other": "read" },
      ];
      for (const token of [await tokenOf("wide", { everywhere: true }), await tokenOf("narrow"), undefined]) {
        for (const wish of wishes) {
          const headers = Object.fromEntries(Object.entries(wish).map(([key, value]) => [`impersonate-${key}`, value]));
          if (token) headers.authorization = `Bearer ${token}`;
          const options = { tls: {}, headers, label: JSON.stringify(wish), message: /.*/ };
          await api.post(api.path(SELF_SUBJECT_REVIEWS), {}, options);
        }
      }
    }));
}
