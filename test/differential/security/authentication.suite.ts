import { createLocalJWKSet, jwtVerify } from "jose";
import { expect, test } from "vitest";
import { SELF_SUBJECT_REVIEWS, TOKEN_REVIEWS } from "../../../internal/api/generated/authentication-v1.ts";
import { SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { bearing, newSigner } from "../../support/security-files.ts";
import { until } from "../access/setup.ts";
import { callsTo, ISSUER } from "./setup.ts";

const whoAmI = (api, options) => api.post(api.path(SELF_SUBJECT_REVIEWS), {}, options);
const review = (api, token, audiences?) =>
  api.post(api.path(TOKEN_REVIEWS), { spec: { token, audiences } }, { mask: ({ body }) => delete body.status.error });

export function authenticationSuite(pair, { signer, proxies, outside }) {
  test("a token file names users, for this server's audiences", () =>
    pair.agree(async (api) => {
      for (const token of ["plain", "grouped", "plai", "pat"]) await whoAmI(api, bearing(token));
      for (const audiences of [undefined, ["second", "other"], ["other"]]) await review(api, "grouped", audiences);
    }));

  test("an OIDC token holds by its signature, issuer, audience, times and rules", async () => {
    const now = Math.floor(Date.now() / 1000);
    const claims = { iss: ISSUER, aud: "b", exp: now + 3600, sub: "42", email: "ann@example.com", tenant: "shop" };
    const changes = [
      {},
      { roles: ["x", "", "y"], team: ["red", ""], jti: "one", email_verified: true, aud: ["z", "a"] },
      { team: "blue", nbf: now + 30 },
      { email_verified: false },
      { email_verified: "true" },
      { email: 7 },
      { email: undefined },
      { sub: undefined },
      { aud: "c" },
      { iss: `${ISSUER}/` },
      { exp: now - 10 },
      { exp: undefined },
      { nbf: now + 3000 },
      { tenant: "other" },
      { tenant: undefined },
      { banned: true },
      { roles: "system:masters" },
      { roles: 3 },
      { team: 3 },
    ];
    const tokens = await Promise.all(changes.map((change) => signer.sign({ ...claims, ...change })));
    const unsigned = `${Buffer.from('{"alg":"none"}').toString("base64url")}.${tokens[0].split(".")[1]}.`;
    const forged = [unsigned, await newSigner("one").sign(claims), await newSigner("two").sign(claims)];
    const steps = await pair.agree(async (api) => {
      await until(
        () => whoAmI(api.quiet, bearing(tokens[0])),
        ({ status }) => status === 201,
      );
      for (const [index, token] of [...tokens, ...forged].entries()) {
        await whoAmI(api, { ...bearing(token), label: JSON.stringify(changes[index] ?? "forged") });
      }
    });
    expect(steps.filter(({ outcome }) => outcome.code === 201)).toHaveLength(3);
  });

  test("a webhook is asked once about each token that nothing else knows", () =>
    pair.agree(async (api) => {
      for (const token of ["hook:hana", "hook:hana", "hook:hugo:second", "hook:hal:other", "nohook:nina"]) {
        await whoAmI(api, bearing(token));
      }
      for (const audiences of [["other"], ["first"]]) await review(api, "hook:hal:other", audiences);
      const calls = (await callsTo(api, "/authenticate")).filter(({ body }) => body.spec.token === "hook:hana");
      api.note("calls", calls);
    }));

  test("a front proxy is believed by its CA and its name, and nobody else's headers are", async () => {
    const callers = [
      await proxies.client("proxy"),
      await proxies.client("other", "system:masters"),
      await outside.client("proxy"),
    ];
    const headers = {
      "x-remote-user": "frida",
      "x-remote-uid": "9",
      "x-remote-group": ["a,b", "c"],
      "x-remote-extra-Example.com%2Fkey": ["1", "2"],
    };
    await pair.agree(async (api) => {
      for (const tls of [...callers, {}]) {
        await whoAmI(api, { tls, headers });
        await whoAmI(api, { tls });
      }
      const { json } = await whoAmI(api.quiet, { headers });
      api.note("the administrator stays who they are", json.status.userInfo.username !== "frida");
    });
  });

  test("anonymous callers get only the paths that are named", () =>
    pair.agree(async (api) => {
      for (const path of ["/readyz", "/readyz?exclude=none", "/livez", "/metrics", "/api"]) {
        api.note(path, (await api.quiet.get(path, { tls: {} })).status);
      }
    }));

  test("service-account tokens can be verified by the published keys, and are cut to the longest life", () =>
    pair.agree(async (api) => {
      const discovery = await api.quiet.get("/.well-known/openid-configuration");
      const keys = await api.quiet.get("/openid/v1/jwks");
      api.note("discovery", { ...discovery.json, id_token_signing_alg_values_supported: "by the key" });
      api.note(
        "headers",
        [discovery, keys].map(({ headers }) => [headers["content-type"], headers["cache-control"]]),
      );
      const spec = { expirationSeconds: 86_400 };
      const { json } = await api.quiet.post(api.path(SERVICE_ACCOUNTS, "default/token"), { spec });
      const { payload } = await jwtVerify(json.status.token, createLocalJWKSet(keys.json));
      api.note("token", [json.spec, payload.aud, payload.exp - payload.iat]);
      api.note("for pods", (await api.quiet.get("/openid/v1/jwks", bearing(json.status.token))).status);
      api.note("for others", (await api.quiet.get("/openid/v1/jwks", bearing("plain"))).status);
    }));
}
