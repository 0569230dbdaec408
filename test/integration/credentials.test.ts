import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { SECRETS, SERVICE_ACCOUNTS } from "../../internal/api/generated/core-v1.ts";
import { CLUSTER_ROLE_BINDINGS } from "../../internal/api/generated/rbac-v1.ts";
import { INVALID_SINCE_LABEL, LAST_USED_LABEL, LEGACY_ISSUER } from "../../internal/api/legacy-token.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { TokenKey } from "../../internal/control/apiserver/authn/service-account-token-key.ts";
import { openMemoryStore } from "../../internal/kine/sqlite/memory.ts";
import { generateKey } from "../../internal/pki/credential.ts";
import { issueLeaf } from "../../internal/pki/leaf.ts";
import { openTestApiServer } from "../support/api-server.ts";

/** What a comparison with upstream cannot reach: it needs the server's clock or its keys. */

const MINUTE_MS = 60_000;
// TLS checks certificates against the true time.
const clock = new FakeClock(Date.now());
let api;
beforeAll(async () => {
  api = await openTestApiServer({ clock });
});
afterAll(() => api[Symbol.asyncDispose]());

async function whoIs(options) {
  const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  const { status, json } = await api.request("POST", path, { body: {}, tls: {}, ...options });
  return status === 201 ? json.status.userInfo : status;
}

const withToken = (token) => ({ headers: { authorization: `Bearer ${token}` } });

async function later(deltaMs, check) {
  clock.step(deltaMs);
  try {
    return await check();
  } finally {
    clock.step(-deltaMs);
  }
}

describe("a client certificate", () => {
  const issue = async (authority, profile, lifeMs = 10 * MINUTE_MS) => {
    const whole = { usage: "client", commonName: "ann", organizations: ["a,b", "c"], ...profile };
    const { certificate, key } = await issueLeaf(api.certificates[authority], whole, Date.now() + lifeMs);
    return { tls: { cert: certificate, key } };
  };

  test("names its user and groups, until it expires on an open connection", async () => {
    const options = await issue("clientCa");
    expect(await whoIs(options)).toMatchObject({ username: "ann", groups: ["a,b", "c", "system:authenticated"] });
    expect(await later(11 * MINUTE_MS, () => whoIs(options))).toBe(401);
  });

  test.for([
    ["from the server CA", "serverCa", {}],
    ["from the request-header CA", "requestHeaderCa", {}],
    ["for a server", "clientCa", { usage: "server", names: ["ann"] }],
  ])("%s is refused, on a resumed session too", async ([, authority, profile]) => {
    const options = { ...(await issue(authority, profile)), headers: { connection: "close" } };
    expect([await whoIs(options), await whoIs(options)]).toEqual([401, 401]);
  });
});

describe("a service-account token", () => {
  const namespace = "default";
  const createAccount = (name) => api.client.create(SERVICE_ACCOUNTS, { metadata: { namespace, name } });
  const requestToken = async (name) => {
    await createAccount(name);
    const body = { spec: { expirationSeconds: 600 } };
    return (await api.request("POST", `/api/v1/namespaces/default/serviceaccounts/${name}/token`, { body })).json.status
      .token;
  };

  test("holds from a minute before its start to a minute after its end", async () => {
    const options = withToken(await requestToken("timed"));
    const answers = [];
    for (const seconds of [-65, -55, 655, 665]) answers.push(await later(seconds * 1000, () => whoIs(options)));
    expect(answers.map((answer) => answer.username ?? answer)).toEqual([
      401,
      ...Array(2).fill("system:serviceaccount:default:timed"),
      401,
    ]);
  });

  test("needs this cluster's key and issuer", async () => {
    const claims = JSON.parse(Buffer.from((await requestToken("signed")).split(".")[1], "base64url").toString());
    const [own, other] = [api.certificates.serviceAccountKey, generateKey()].map((pem) => new TokenKey(pem));
    expect(await whoIs(withToken(await own.sign(claims)))).toHaveProperty("username", claims.sub);
    expect(await whoIs(withToken(await other.sign(claims)))).toBe(401);
    expect(await whoIs(withToken(await own.sign({ ...claims, iss: "https://other.example" })))).toBe(401);
  });

  test("from a Secret holds while the Secret holds it and is not marked invalid", async () => {
    const { uid } = (await createAccount("old")).metadata;
    const facts = { namespace, "secret.name": "old", "service-account.name": "old", "service-account.uid": uid };
    const sub = "system:serviceaccount:default:old";
    const claims = Object.fromEntries(
      Object.entries(facts).map(([name, value]) => [`kubernetes.io/serviceaccount/${name}`, value]),
    );
    const token = await new TokenKey(api.certificates.serviceAccountKey).sign({ iss: LEGACY_ISSUER, sub, ...claims });
    const key = { namespace, name: "old" };
    const change = (body) => api.client.patch(SECRETS, key, { type: "merge", body });
    expect(await whoIs(withToken(token))).toBe(401);

    await api.client.create(SECRETS, { metadata: key, stringData: { token } });
    expect(await whoIs(withToken(token))).toMatchObject({ username: sub, uid });
    await expect
      .poll(async () => (await api.client.get(SECRETS, key)).metadata.labels)
      .toHaveProperty([LAST_USED_LABEL]);

    await change({ metadata: { labels: { [INVALID_SINCE_LABEL]: "2020-01-01" } } });
    expect(await whoIs(withToken(token))).toBe(401);
    await change({ metadata: { labels: null }, stringData: { token: "other" } });
    expect(await whoIs(withToken(token))).toBe(401);
  });
});

test("a right to watch one Secret shows no other, by any URL", async () => {
  const create = (path, name, body) => api.request("POST", path, { body: { metadata: { name }, ...body } });
  const rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/default";
  for (const name of ["hidden", "shown"]) await create("/api/v1/namespaces/default/secrets", name);
  await create(`${rbac}/roles`, "one", {
    rules: [{ verbs: ["watch"], apiGroups: [""], resources: ["secrets"], resourceNames: ["shown"] }],
  });
  await create(`${rbac}/rolebindings`, "one", {
    roleRef: { kind: "Role", name: "one" },
    subjects: [{ kind: "User", name: "ann" }],
  });
  const seenAt = async (path) => {
    let answer;
    const pending = api.request("GET", `/api/v1/${path}&timeoutSeconds=1`, { headers: { "impersonate-user": "ann" } });
    const settled = pending.then((it) => (answer = it));
    await expect.poll(() => clock.advance(1000).then(() => answer)).toBeDefined();
    await settled;
    return answer.status === 200 ? answer.text.match(/"name":"\w+"/g) : answer.status;
  };
  const secrets = "namespaces/default/secrets";
  expect(await seenAt(`watch/${secrets}/shown?`)).toEqual(['"name":"shown"']);
  expect(await seenAt(`${secrets}?watch=1&fieldSelector=metadata.name=shown`)).toEqual(['"name":"shown"']);
  expect(await seenAt(`watch/${secrets}/shown?fieldSelector=metadata.name=hidden`)).toBeOneOf([null, 400]);
  expect(await seenAt(`watch/${secrets}?`)).toBe(403);
});

test("the binding that opens health to anonymous callers can be closed, and stays so after a start", async () => {
  await using store = openMemoryStore(clock);
  const anonymously = async (server) => (await server.request("GET", "/readyz", { tls: {} })).status;
  {
    await using first = await openTestApiServer({ store });
    expect(await anonymously(first)).toBe(200);
    const body = {
      metadata: { annotations: { "rbac.authorization.kubernetes.io/autoupdate": "false" } },
      subjects: [{ kind: "Group", name: "system:authenticated" }],
    };
    await first.client.patch(CLUSTER_ROLE_BINDINGS, { name: "system:public-info-viewer" }, { type: "merge", body });
    expect(await anonymously(first)).toBe(403);
  }
  await using second = await openTestApiServer({ store });
  expect(await anonymously(second)).toBe(403);
});
