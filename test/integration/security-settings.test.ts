import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, expect, test } from "vitest";
import { CONFIG_MAPS } from "../../internal/api/generated/core-v1.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { RELOAD_PERIOD_MS } from "../../internal/config/follow-file.ts";
import { openTestApiServer } from "../support/api-server.ts";
import {
  bearing,
  configuration,
  newAuthority,
  newSigner,
  useFiles,
  webhookKubeconfig,
} from "../support/security-files.ts";
import { serveSecurity } from "../support/security-program.ts";

const write = useFiles();
const outside = await newAuthority("outside");
const signer = newSigner("one");
const provider = { tls: await outside.server(), keys: [signer.jwk] };
const calls = [];
const server = await serveSecurity(0, provider, calls);
afterAll(() => server.close().closeAllConnections());
const origin = `https://127.0.0.1:${server.address().port}`;
const hook = (path) => write(webhookKubeconfig(origin + path, outside.ca));
const auditAll = (level) =>
  write({
    apiVersion: "audit.k8s.io/v1",
    kind: "Policy",
    rules: [{ level, resources: [{ resources: ["configmaps"] }] }],
  });

const open = (settings, more = {}) =>
  openTestApiServer({
    flags: { "kube-apiserver-arg": Object.entries(settings).map((pair) => pair.join("=")) },
    ...more,
  });
async function whoIs(api, options) {
  const answer = await api.request("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {
    body: {},
    ...options,
  });
  return answer.json.status.userInfo ?? answer.status;
}

test("OIDC by flags prefixes names, takes up a provider's new key, and drops a withdrawn one", async () => {
  const clock = new FakeClock(Date.now());
  const oidc = {
    "issuer-url": origin,
    "client-id": "k8s",
    "ca-file": write(outside.ca),
    "signing-algs": "ES256",
    "groups-claim": "groups",
    "groups-prefix": "g:",
    "required-claim": "hd=shop",
  };
  await using api = await open(
    Object.fromEntries(Object.entries(oidc).map(([name, value]) => [`oidc-${name}`, value])),
    { clock },
  );
  const claims = { iss: origin, aud: "k8s", sub: "ann", groups: "dev", hd: "shop", exp: Date.now() / 1000 + 3600 };
  const token = await signer.sign(claims);
  expect(await whoIs(api, bearing(token))).toEqual({
    username: `${origin}#ann`,
    groups: ["g:dev", "system:authenticated"],
  });
  expect(await whoIs(api, bearing(await signer.sign({ ...claims, hd: "other" })))).toBe(401);
  const next = newSigner("two");
  provider.keys = [next.jwk];
  await clock.advance(2000);
  expect(await whoIs(api, bearing(await next.sign(claims)))).toMatchObject({ username: `${origin}#ann` });
  expect(await whoIs(api, bearing(token))).toBe(401);
  expect(api.logLines.join()).not.toContain(token.split(".")[2]);
});

test("a webhook by flags gets the older review, with `group`, and its failure lets nobody in", async () => {
  await using api = await open({
    "authorization-mode": "RBAC,Webhook",
    "authorization-webhook-config-file": hook("/authorize"),
  });
  const statusAs = async (user) =>
    (await api.request("GET", "/api/v1/pods", { headers: { "impersonate-user": user } })).status;
  expect([await statusAs("hook-allowed"), await statusAs("hook-silent"), await statusAs("hook-broken")]).toEqual([
    200, 403, 500,
  ]);
  const { body } = calls.findLast(({ path }) => path === "/authorize");
  expect(body).toMatchObject({ apiVersion: "authorization.k8s.io/v1beta1", spec: { group: ["system:authenticated"] } });
});

test.each([{ "anonymous-auth": false }, { "authorization-mode": "AlwaysAllow" }])(
  "with %j nobody is anonymous",
  async (settings) => {
    await using api = await open(settings);
    expect((await api.request("GET", "/readyz", { tls: {} })).status).toBe(401);
  },
);

test("a changed configuration file takes effect, and a broken one leaves the last", async () => {
  const clock = new FakeClock(Date.now());
  const allowing = (path) =>
    write(
      configuration("AuthenticationConfiguration", { anonymous: { enabled: true, conditions: [{ path }] } }),
      "changing",
    );
  await using api = await open({ "authentication-config": allowing("/livez") }, { clock });
  const status = async () => (await api.request("GET", "/readyz", { tls: {} })).status;
  expect(await status()).toBe(401);
  allowing("/readyz");
  await clock.advance(RELOAD_PERIOD_MS);
  await expect.poll(status).toBe(200);
  write("anonymous: [", "changing");
  await expect
    .poll(() => clock.advance(RELOAD_PERIOD_MS).then(() => api.logLines.join()))
    .toContain("the last ones stay");
  expect(await status()).toBe(200);
});

test("the audit log rotates, keeps so many old files, compressed, and holds the calls of this process's own parts", async () => {
  const directory = join(write.directory, "audit");
  const log = { path: join(directory, "audit.log"), maxsize: 1, maxbackup: 2, compress: true };
  const settings = Object.fromEntries(Object.entries(log).map(([name, value]) => [`audit-log-${name}`, value]));
  {
    await using api = await open({ ...settings, "audit-policy-file": auditAll("Request") });
    for (const name of "abcde") {
      await api.client.create(CONFIG_MAPS, {
        metadata: { namespace: "default", name },
        data: { a: "x".repeat(600_000) },
      });
    }
  }
  const names = readdirSync(directory).sort();
  expect(names.map((name) => name.replace(/\d{4}-[\dT.-]+\d/, "TIME"))).toEqual([
    "audit-TIME.log.gz",
    "audit-TIME.log.gz",
    "audit.log",
  ]);
  expect(names.map((name) => statSync(join(directory, name)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  const events = names.flatMap((name) => {
    const bytes = readFileSync(join(directory, name));
    return String(name.endsWith(".gz") ? gunzipSync(bytes) : bytes)
      .trim()
      .split("\n")
      .map((it) => JSON.parse(it));
  });
  expect(events.flatMap(({ requestObject }) => requestObject?.metadata.name ?? [])).toEqual(["c", "d", "e"]);
  expect(events.at(-1)).toMatchObject({
    user: { username: "system:admin" },
    requestURI: "/api/v1/namespaces/default/configmaps",
    responseStatus: { code: 201 },
  });
});

test("a stop sends the audit events that are waiting, cut to size", async () => {
  {
    await using api = await open({
      "audit-policy-file": auditAll("Request"),
      "audit-webhook-config-file": hook("/audit"),
      "audit-webhook-truncate-enabled": true,
    });
    await api.client.create(CONFIG_MAPS, {
      metadata: { namespace: "default", name: "a" },
      data: { a: "x".repeat(200_000) },
    });
  }
  const event = calls.findLast(({ path }) => path === "/audit").body.items.at(-1);
  expect(event).toMatchObject({ stage: "ResponseComplete", annotations: { "audit.k8s.io/truncated": "true" } });
  expect(event.requestObject).toBeUndefined();
});

test.each([
  ["blocking", 200],
  ["blocking-strict", 500],
])("in the mode %s, a request whose event is lost gets %d", async (mode, status) => {
  const policy = write({
    apiVersion: "audit.k8s.io/v1",
    kind: "Policy",
    rules: [{ level: "Metadata", nonResourceURLs: ["/version"] }],
  });
  await using api = await open({
    "audit-policy-file": policy,
    "audit-webhook-config-file": hook("/absent"),
    "audit-webhook-mode": mode,
  });
  expect((await api.request("GET", "/version")).status).toBe(status);
  expect((await api.request("GET", "/metrics")).text).toMatch(
    /^apiserver_audit_error_total\{plugin="webhook"\} [12]$/m,
  );
});

const jwt = (more) =>
  write(
    configuration("AuthenticationConfiguration", { jwt: [{ issuer: { url: origin, audiences: ["a"] }, ...more }] }),
  );
test.each([
  [{ "oidc-client-id": "a" }, /oidc-client-id needs oidc-issuer-url/],
  [{ "oidc-issuer-url": "http://a" }, /give an https:\/\/ URL/],
  [{ "authorization-mode": "Node,Rbac" }, /give one of Node, RBAC/],
  [{ "authorization-mode": "ABAC" }, /needs authorization-policy-file/],
  [{ "audit-log-path": "-" }, /needs audit-policy-file/],
  [{ "tls-cipher-suites": "TLS_NONE" }, /give names such as/],
  [{ "token-auth-file": "/absent" }, /cannot read the configuration in \/absent/],
  [
    { "token-auth-file": write("a,b,1\nsecret-token,b") },
    /^line 2 of \S+ lacks a token, a user or a UID\n(?!.*secret-token)/,
  ],
  [{ "authorization-mode": "ABAC", "authorization-policy-file": write("\n{") }, /line 2 of .* it is not JSON/],
  [{ "authentication-config": jwt({ claimMapings: {} }) }, /jwt\[0\]\.claimMapings is not supported/],
  [{ "authentication-config": jwt({ claimMappings: { username: { claim: "sub" } } }) }, /username\.prefix is required/],
  [{ "authentication-config": jwt({ claimMappings: { username: { expression: "claims." } } }) }, /does not compile/],
  [{ "audit-log-path": "-", "audit-policy-file": auditAll("All") }, /rules\[0\]\.level must be one of/],
])("%j stops the start, with the cause", async (settings, message) => {
  await expect(open(settings)).rejects.toThrow(message);
});

test("the usual hardening settings are taken", async () => {
  const ciphers = ["ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", "ECDHE_RSA_WITH_CHACHA20_POLY1305", "AES_128_GCM_SHA256"];
  await using api = await open({
    profiling: false,
    "service-account-lookup": true,
    "tls-min-version": "VersionTLS12",
    "tls-cipher-suites": ciphers.map((it) => `TLS_${it}`),
  });
  const over = (cipher) => api.request("GET", "/readyz", { tls: { maxVersion: "TLSv1.2", ciphers: cipher } });
  expect((await over("ECDHE-ECDSA-AES256-GCM-SHA384")).status).toBe(200);
  await expect(over("ECDHE-ECDSA-AES128-GCM-SHA256")).rejects.toThrow();
});
