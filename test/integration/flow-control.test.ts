import { once } from "node:events";
import { request } from "node:https";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { LEASES } from "../../internal/api/generated/coordination-v1.ts";
import { CONFIG_MAPS } from "../../internal/api/generated/core-v1.ts";
import { FLOW_SCHEMAS, PRIORITY_LEVEL_CONFIGURATIONS } from "../../internal/api/generated/flowcontrol-v1.ts";
import { CLUSTER_ROLE_BINDINGS } from "../../internal/api/generated/rbac-v1.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { tlsOf } from "../../internal/pki/credential.ts";
import { openTestApiServer } from "../support/api-server.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";
const clock = new FakeClock(Date.now());
let api;
let levels = 0;

beforeAll(async () => {
  const limits = ["max-requests-inflight=20", "max-mutating-requests-inflight=0"];
  api = await openTestApiServer({ clock, flags: { "kube-apiserver-arg": limits } });
  await api.client.create(CLUSTER_ROLE_BINDINGS, {
    metadata: { name: "all" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "Group", name: "system:authenticated" }],
  });
});
afterAll(() => api[Symbol.asyncDispose]());

const as = (user, group = []) => ({ headers: { "impersonate-user": user, "impersonate-group": group } });

async function metric(name, level) {
  const lines = (await api.request("GET", "/metrics")).text.split("\n");
  const own = lines.filter(
    (it) => it.startsWith(`apiserver_flowcontrol_${name}{`) && it.includes(`priority_level="${level}"`),
  );
  return own.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

/** A level of one seat for the group of its name. */
async function addLevel(queuing, more = { borrowingLimitPercent: 0 }) {
  const name = `level-${++levels}`;
  const limited = { nominalConcurrencyShares: 1, limitResponse: { type: "Queue", queuing }, ...more };
  await api.client.create(PRIORITY_LEVEL_CONFIGURATIONS, { metadata: { name }, spec: { type: "Limited", limited } });
  const resourceRules = [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"] }];
  const rules = [{ subjects: [{ kind: "Group", group: { name } }], resourceRules }];
  const spec = { priorityLevelConfiguration: { name }, distinguisherMethod: { type: "ByUser" }, rules };
  await api.client.create(FLOW_SCHEMAS, { metadata: { name }, spec });
  return name;
}

/** A creation that keeps its seat until it is finished. */
function hold(user, group?) {
  const headers = { ...as(user, group).headers, "content-type": "application/json" };
  const tls = { ...tlsOf(api.certificates.admin), ca: api.certificates.serverCa.certificate };
  const sent = request(api.url + MAPS, { ...tls, agent: false, method: "POST", headers }).on("error", () => {});
  onTestFinished(() => sent.destroy());
  sent.write('{"metadata": {"generateName": "a"');
  const answer = once(sent, "response").then(
    ([response]) => response.resume(),
    () => undefined,
  );
  return { answer, finish: () => sent.end("}}") && answer, leave: () => sent.destroy() };
}

test("requests wait in their queue for the seat, and past its length or their time get a 429", async () => {
  const level = await addLevel({ queues: 1, handSize: 1, queueLengthLimit: 2 });
  const list = (query = "") => api.request("GET", MAPS + query, as("ann", level));
  const holder = hold("ann", level);
  await expect.poll(() => metric("current_executing_requests", level)).toBe(1);
  const [patient, hasty] = [list(), list("?timeout=4s")];
  await expect.poll(() => metric("current_inqueue_requests", level)).toBe(2);
  expect(await list()).toMatchObject({
    status: 429,
    headers: { "retry-after": "1" },
    json: { reason: "TooManyRequests" },
  });
  await clock.advance(1000);
  expect((await hasty).status).toBe(429);
  expect((await holder.finish()).statusCode).toBe(201);
  expect((await patient).status).toBe(200);
  expect(await metric("rejected_requests_total", level)).toBe(2);
  await expect.poll(() => metric("current_executing_seats", level)).toBe(0);
});

test("a client that leaves gives back its place or its seat, and a watch holds none", async () => {
  const level = await addLevel({ queues: 1, handSize: 1, queueLengthLimit: 5 });
  const watch = api.request("GET", `${MAPS}?watch&timeoutSeconds=5`, as("ann", level));
  await expect.poll(() => metric("dispatched_requests_total", level)).toBe(1);
  const holders = [hold("ann", level), hold("ann", level)];
  await expect.poll(() => metric("current_inqueue_requests", level)).toBe(1);
  for (const holder of holders) holder.leave();
  await expect.poll(() => metric("current_inqueue_requests", level)).toBe(0);
  expect((await api.request("GET", MAPS, as("ann", level))).status).toBe(200);
  await clock.advance(5000);
  expect((await watch).status).toBe(200);
});

test("a user with one request goes ahead of another's backlog", async () => {
  const level = await addLevel({ queues: 64, handSize: 2, queueLengthLimit: 10 });
  const first = hold("heavy", level);
  await expect.poll(() => metric("current_executing_requests", level)).toBe(1);
  for (let count = 0; count < 10; count++) hold("heavy", level);
  await expect.poll(() => metric("current_inqueue_requests", level)).toBe(10);
  const light = api.request("GET", MAPS, as("light", level));
  await expect.poll(() => metric("current_inqueue_requests", level)).toBe(11);
  await first.finish();
  expect((await light).status).toBe(200);
});

test("a level borrows the seats that others lend, up to its limit", async () => {
  const level = await addLevel({ queues: 1, handSize: 1, queueLengthLimit: 9 }, { borrowingLimitPercent: 200 });
  for (let count = 0; count < 5; count++) hold("ann", level);
  await expect.poll(() => metric("current_inqueue_requests", level)).toBe(2);
  expect(await metric("current_executing_requests", level)).toBe(3);
});

test("a default that is deleted comes back", async () => {
  await api.client.delete(FLOW_SCHEMAS, { name: "catch-all" });
  await clock.advance(60_000);
  await expect
    .poll(() => api.client.get(FLOW_SCHEMAS, { name: "catch-all" }))
    .toMatchObject({ spec: { matchingPrecedence: 10_000 } });
});

test("while one user floods the server with lists, a node renews its lease and the administrator is served", async () => {
  const data = { text: "x".repeat(1000) };
  const metadata = { namespace: "default", generateName: "filler" };
  await Promise.all(Array.from({ length: 300 }, () => api.client.create(CONFIG_MAPS, { metadata, data })));
  const lease = { namespace: "kube-node-lease", name: "a" };
  await api.client.create(LEASES, { metadata: lease });
  let isFlooding = true;
  const flood = Array.from({ length: 60 }, async () => {
    while (isFlooding) await api.request("GET", MAPS, as("flooder"));
  });
  await expect.poll(() => metric("current_inqueue_requests", "global-default")).toBeGreaterThan(10);
  for (let renewal = 0; renewal < 5; renewal++) {
    const body = { metadata: lease, spec: { holderIdentity: String(renewal) } };
    const path = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/a";
    body.metadata = (await api.request("GET", path)).json.metadata;
    expect((await api.request("PUT", path, { body, ...as("system:node:a", "system:nodes") })).status).toBe(200);
  }
  const waits = (await api.request("GET", "/metrics")).text;
  isFlooding = false;
  await Promise.all(flood);
  expect(waits).not.toMatch(/current_inqueue_requests\{.*"(node-high|exempt)"/);
  expect(await metric("dispatched_requests_total", "node-high")).toBe(5);
});
