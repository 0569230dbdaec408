import { test, vi } from "vitest";
import { SELF_SUBJECT_REVIEWS, TOKEN_REVIEWS } from "../../../internal/api/generated/authentication-v1.ts";
import { NODES, PODS, SECRETS, SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { hideWording } from "./masks.ts";
import { containers, make, until } from "./setup.ts";

const ISSUER = "https://kubernetes.default.svc.cluster.local";
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
const claimsOf = (token) => JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString());

/** Compares the answer, with the token's claims in place of the token. */
export async function requestToken(api, account, request, options?) {
  const mask = ({ body: { status } }) => {
    if (!status?.token) return;
    const { iat, nbf, exp, ...claims } = claimsOf(status.token);
    const bound = claims["kubernetes.io"];
    if (bound.warnafter) bound.warnafter -= iat;
    const text = JSON.stringify({ ...claims, nbf: nbf - iat, exp: exp - iat });
    Object.assign(status, { token: text.replaceAll(/[0-9a-f-]{36}/g, "(uid)"), expirationTimestamp: "(time)" });
  };
  return (await api.post(api.path(SERVICE_ACCOUNTS, `${account}/token`), request, { mask, ...options })).json.status
    ?.token;
}

async function tryToken(api, token, label, audiences?) {
  const mask = (outcome) => {
    hideWording(outcome);
    if (outcome.body.spec) outcome.body.spec.token = "(token)";
  };
  await api.post(api.path(TOKEN_REVIEWS), { spec: { token, audiences } }, { mask, label: `${label} ${audiences}` });
  await api.post(api.path(SELF_SUBJECT_REVIEWS), {}, { tls: {}, headers: { authorization: `Bearer ${token}` }, label });
}

export function tokensSuite(pair) {
  test("a bootstrap token holds only while its Secret is in order", () =>
    pair.agree(async (api) => {
      const secret = "0123456789abcdef";
      const changes = [
        { "auth-extra-groups": "system:masters" },
        { "usage-bootstrap-authentication": "yes" },
        { expiration: "2020-01-01T00:00:00Z" },
        { expiration: "soon" },
        { "token-id": "zzzzzz" },
        { "token-secret": "fedcba9876543210" },
        { "auth-extra-groups": "system:bootstrappers:b,system:bootstrappers:a", expiration: "2999-01-01T00:00:00Z" },
        {},
      ];
      const tokens = changes.map((_, index) => `token${index}.${secret}`);
      for (const [index, change] of changes.entries()) {
        await api.quiet.post("/api/v1/namespaces/kube-system/secrets", {
          metadata: { name: `bootstrap-token-token${index}` },
          type: "bootstrap.kubernetes.io/token",
          stringData: {
            "token-id": `token${index}`,
            "token-secret": secret,
            "usage-bootstrap-authentication": "true",
            ...change,
          },
        });
      }
      const review = () => api.quiet.post(api.path(TOKEN_REVIEWS), { spec: { token: tokens.at(-1) } });
      await vi.waitUntil(async () => (await review()).json.status.authenticated, 60_000);
      for (const token of tokens) await tryToken(api, token, token);
      await tryToken(api, tokens.at(-1), "for another audience", ["other"]);
    }));

  test("a token request is checked and answered", () =>
    pair.agree(async (api) => {
      const node = `${api.namespace}-node`;
      await make(api, NODES, node);
      await make(api, SECRETS, "one");
      await make(api, SERVICE_ACCOUNTS, "other");
      const pods = {
        idle: {},
        placed: { nodeName: node },
        lost: { nodeName: "none" },
        other: { serviceAccountName: "other" },
      };
      for (const [name, spec] of Object.entries(pods)) await make(api, PODS, name, { spec: { containers, ...spec } });
      const references = [
        ...[...Object.keys(pods), "none", "", "a/b"].map((name) => ({ kind: "Pod", name })),
        ...[{ uid: "1" }, { apiVersion: "v2" }, { apiVersion: "apps/v1" }, { apiVersion: "v1" }].map((more) => ({
          kind: "Pod",
          name: "idle",
          ...more,
        })),
        ...["Secret", "Node", "ConfigMap", ""].flatMap((kind) => ["one", node].map((name) => ({ kind, name }))),
      ];
      const specs = [
        ...[undefined, 0, -1, 599, 600, 3607, 2 ** 32, 2 ** 32 + 1].map((expirationSeconds) => ({ expirationSeconds })),
        ...[[], ["vault"], ["vault", ISSUER], [""]].map((audiences) => ({ audiences })),
        ...references.map((boundObjectRef) => ({ boundObjectRef })),
        ...[[], ["vault"], ["vault", ISSUER]].map((audiences) => ({
          audiences,
          expirationSeconds: 3607,
          boundObjectRef: references[0],
        })),
      ];
      for (const spec of specs) await requestToken(api, "default", { spec });
      for (const metadata of [
        { name: "other" },
        { name: "default" },
        { uid: "1" },
        { namespace: "default" },
        { labels: { a: "b" } },
      ]) {
        await requestToken(api, "default", { metadata });
      }
      await requestToken(api, "none", {});
      await api.get(api.path(SERVICE_ACCOUNTS, "default/token"));
    }));

  test("a token holds only for its audiences, and only as it was signed", () =>
    pair.agree(async (api) => {
      for (const audiences of [[], ["vault"], ["vault", ISSUER]]) {
        const token = await requestToken(api, "default", { spec: { audiences } });
        for (const asked of [undefined, ["vault"], ["other"], [ISSUER, "other", "vault"]])
          await tryToken(api, token, `for ${audiences}`, asked);
      }
      const token = await requestToken(api, "default", {});
      const [header, payload, signature] = token.split(".");
      const altered = {
        "other claims": [header, encode({ ...claimsOf(token), jti: "other" }), signature],
        "no algorithm": [encode({ alg: "none" }), payload, ""],
        "shared secret": [encode({ alg: "HS256" }), payload, signature],
        "no signature": [header, payload],
        "a part more": [header, payload, signature, signature],
      };
      for (const [label, parts] of Object.entries(altered)) await tryToken(api, parts.join("."), label);
    }));

  test("a token ends with what it is bound to", () =>
    pair.agree(async (api) => {
      const node = `${api.namespace}-node`;
      const held = { metadata: { finalizers: ["example.com/hold"] } };
      const objects = [
        [NODES, node, {}],
        [PODS, "gone", { spec: { containers } }],
        [PODS, "going", { ...held, spec: { containers } }],
        [PODS, "nodeless", { spec: { containers, nodeName: node } }],
        [SECRETS, "gone", {}],
        [SECRETS, "going", held],
        [SECRETS, "anew", {}],
        [SERVICE_ACCOUNTS, "gone", {}],
        [SERVICE_ACCOUNTS, "anew", {}],
      ];
      const bound = [];
      for (const [resource, name, object] of objects) {
        await make(api, resource, name, object);
        const [account, boundObjectRef] =
          resource === SERVICE_ACCOUNTS ? [name] : ["default", { kind: resource.kind, name }];
        const issue = () => requestToken(api.quiet, account, { spec: { boundObjectRef } });
        // Upstream remembers a good token for ten seconds, so each is used once.
        bound.push({ resource, name, token: await issue(), probe: await issue() });
        await tryToken(api, await issue(), `${resource.kind} ${name}`);
      }
      for (const { resource, name } of bound) {
        if (name !== "nodeless") await api.quiet.delete(api.path(resource, name));
        if (name === "anew") await make(api, resource, name);
      }
      for (const { resource, name, token, probe } of bound) {
        const review = () => api.quiet.post(api.path(TOKEN_REVIEWS), { spec: { token: probe } });
        if (name !== "going" && name !== "nodeless") await until(review, ({ json }) => !json.status.authenticated);
        await tryToken(api, token, `${resource.kind} ${name}, after the deletion`);
      }
    }));
}
