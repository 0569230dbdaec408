import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { findCondition } from "../../internal/api/conditions.ts";
import { DEPLOYMENTS } from "../../internal/api/generated/apps-v1.ts";
import { HORIZONTAL_POD_AUTOSCALERS } from "../../internal/api/generated/autoscaling-v2.ts";
import { LEASES } from "../../internal/api/generated/coordination-v1.ts";
import {
  CONFIG_MAPS,
  ENDPOINTS,
  EVENTS,
  NODES,
  PODS,
  RESOURCE_QUOTAS,
  SECRETS,
  SERVICE_ACCOUNTS,
  SERVICES,
} from "../../internal/api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../internal/api/generated/discovery-v1.ts";
import { SERVICE_CIDRS } from "../../internal/api/generated/networking-v1.ts";
import { POD_DISRUPTION_BUDGETS } from "../../internal/api/generated/policy-v1.ts";
import { formatMicroTime } from "../../internal/api/time.ts";
import { FakeClock } from "../../internal/clock/fake.ts";
import { openTestApiServer } from "../support/api-server.ts";
import { namesOf, podOf, Scenario, workloadOf } from "../support/scenario.ts";
import { intercepted, lagging, startControllers } from "../support/scenario-controllers.ts";
import { tokenSecretOf } from "./token.suite.ts";

const READS = ["get", "list", "watch", "discover"];
const UPSTREAM_GRACE = ["node-monitor-grace-period=50s", "node-monitor-period=12.5s"];

/** Controllers on a clock that the test moves. `around` sees their calls. */
async function openCluster(args: string[] = [], around = (_method, given, call) => call(...given)) {
  await using running = new AsyncDisposableStack();
  const api = running.use(await openTestApiServer());
  const clock = new FakeClock(Date.now());
  const writes = [];
  let [started, ended] = [0, 0];
  const clientFor = intercepted(api.clientFor, async (method, given, call) => {
    if (method === "watch") return await around(method, given, call);
    if (!READS.includes(method)) writes.push(`${method} ${given[0].plural}`);
    started++;
    return await around(method, given, call).finally(() => ended++);
  });
  const start = () => startControllers(clientFor, { clock, args, write() {} });
  let controllers = start();
  running.defer(() => controllers[Symbol.asyncDispose]());
  // The store is in memory, so when no call has been made for many turns of the event loop, none will be.
  const settle = async () => {
    for (let quiet = 0, seen = started; quiet < 30; quiet = seen === started && started === ended ? quiet + 1 : 0) {
      seen = started;
      if (quiet % 15 === 0) await vi.dynamicImportSettled();
      await setImmediate();
    }
  };
  const s = await Scenario.open(api.client);
  const renew = (name) => {
    const metadata = { namespace: "kube-node-lease", name };
    const spec = { renewTime: formatMicroTime(clock.nowMs()) };
    const body = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata, spec };
    return api.client.patch(LEASES, metadata, { type: "apply", body }, { fieldManager: "kubelet" });
  };
  const owned = running.move();
  return {
    s,
    clock,
    writes,
    settle,
    async restart() {
      await controllers[Symbol.asyncDispose]();
      controllers = start();
    },
    /** In steps of five seconds, at each of which these nodes renew their leases. */
    async pass(seconds, beating = []) {
      await settle();
      for (let passed = 0; passed < seconds; passed += 5) {
        await clock.advance(5000);
        for (const name of beating) await renew(name);
        await settle();
      }
    },
    async addNodes(...names) {
      for (const name of names) {
        await s.create(NODES, name, { status: { conditions: [{ type: "Ready", status: "True" }] } });
        await s.create(PODS, name, podOf("one", { spec: { nodeName: name } }));
      }
    },
    /** The nodes that are Unknown, those with a NoExecute taint, and the pods that are being evicted. */
    async damage() {
      const nodes = await s.list(NODES);
      return [
        nodes.filter(({ status }) => findCondition(status.conditions, "Ready").status === "Unknown"),
        nodes.filter(({ spec }) => spec.taints?.some(({ effect }) => effect === "NoExecute")),
        (await s.list(PODS)).filter(({ metadata }) => metadata.deletionTimestamp),
      ].map((objects) => namesOf(objects).join(""));
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

test("lost nodes are tainted ten seconds apart, and their pods evicted five minutes later", async () => {
  await using c = await openCluster(UPSTREAM_GRACE);
  await c.addNodes("a", "b", "c");
  await c.pass(45, ["c"]);
  expect(await c.damage()).toEqual(["", "", ""]);
  await c.pass(10, ["c"]);
  expect(await c.damage()).toEqual(["ab", "a", ""]);
  await c.pass(290, ["c"]);
  expect(await c.damage()).toEqual(["ab", "ab", ""]);
  await c.pass(5, ["c"]);
  expect(await c.damage()).toEqual(["ab", "ab", "a"]);
  // A server that was down for a day starts b's five minutes again.
  c.clock.step(86_400_000);
  await c.restart();
  await c.pass(295, ["c"]);
  expect(await c.damage()).toEqual(["ab", "ab", "a"]);
  await c.pass(5, ["c"]);
  expect(await c.damage()).toEqual(["ab", "ab", "ab"]);
});

test("nodes that fall silent one after another lose no pod, nor when the first comes back", async () => {
  await using c = await openCluster(UPSTREAM_GRACE);
  await c.addNodes("a", "b");
  await c.s.create(
    PODS,
    "hasty",
    podOf("one", {
      spec: { nodeName: "a", tolerations: [{ operator: "Exists", effect: "NoExecute", tolerationSeconds: 0 }] },
    }),
  );
  await c.pass(10, ["b"]);
  await c.pass(400);
  expect(await c.damage()).toEqual(["ab", "", ""]);
  await c.s.patch(NODES, "b", { status: { conditions: [{ type: "Ready", status: "True" }] } }, "status");
  await c.pass(45, ["b"]);
  expect(await c.damage()).toEqual(["a", "", ""]);
  await c.pass(5, ["b"]);
  expect(await c.damage()).toEqual(["a", "a", "hasty"]);
});

test("no node is given up while the controllers' cache is cut off, or the API server is away", async () => {
  let isAway = false;
  await using c = await openCluster(UPSTREAM_GRACE, async (method, args, call) => {
    if (method === "watch" && args[0].plural === "leases") return await call(args[0], args[1], () => {});
    if (isAway && method === "list") throw new Error("no answer");
    return await call(...args);
  });
  await c.addNodes("a");
  await c.pass(120, ["a"]);
  await c.s.client.delete(LEASES, { namespace: "kube-node-lease", name: "a" });
  isAway = true;
  await c.pass(120);
  expect(await c.damage()).toEqual(["", "", ""]);
  isAway = false;
  await c.pass(50);
  expect(await c.damage()).toEqual(["a", "", ""]);
});

test("a deleted node's pods go after forty seconds, unless it registers again", async () => {
  await using c = await openCluster();
  await c.addNodes("back", "gone");
  await c.settle();
  for (const name of ["back", "gone"]) await c.s.delete(NODES, name);
  await c.pass(35);
  await c.s.create(NODES, "back");
  expect(namesOf(await c.s.list(PODS))).toEqual(["back", "gone"]);
  await c.pass(5);
  expect(namesOf(await c.s.list(PODS))).toEqual(["back"]);
});

test("a deleted ServiceCIDR goes once another holds its addresses, and no sooner than ten seconds", async () => {
  await using c = await openCluster();
  const addRange = async (name, cidr) => {
    await c.s.create(SERVICE_CIDRS, name, { spec: { cidrs: [cidr] } });
    await c.s.untilCondition(SERVICE_CIDRS, name, "Ready", { status: "True" });
  };
  await addRange("used", "10.99.0.0/24");
  await addRange("empty", "10.98.0.0/24");
  await c.s.create(SERVICES, "web", { spec: { clusterIP: "10.99.0.7", ports: [{ port: 80 }] } });
  for (const name of ["used", "empty"]) await c.s.delete(SERVICE_CIDRS, name);
  await c.pass(5);
  expect(namesOf(await c.s.list(SERVICE_CIDRS))).toEqual(["empty", "kubernetes", "used"]);
  await c.pass(5);
  expect(namesOf(await c.s.list(SERVICE_CIDRS))).toEqual(["kubernetes", "used"]);
  await addRange("wider", "10.99.0.0/20");
  await c.s.untilGone(SERVICE_CIDRS, "used");
});

test("an unused token that its account lists is made invalid, then deleted, unless a pod needs it", async () => {
  await using c = await openCluster(["legacy-service-account-token-clean-up-period=24h"]);
  await c.s.create(SERVICE_ACCOUNTS, "robot", { secrets: [{ name: "listed" }, { name: "mounted" }] });
  await c.s.create(
    PODS,
    "user",
    podOf("one", { spec: { volumes: [{ name: "token", secret: { secretName: "mounted" } }] } }),
  );
  for (const name of ["listed", "mounted", "by-hand"]) await c.s.create(SECRETS, name, tokenSecretOf("robot"));
  const afterDays = async (days) => {
    for (let day = 0; day < days; day++) await c.settle().then(() => c.clock.advance(86_400_000));
    await c.settle();
    return (await c.s.list(SECRETS)).map(({ metadata }) => `${metadata.name} ${Object.keys(metadata.labels ?? {})}`);
  };
  expect(await afterDays(1)).toEqual(["by-hand ", "listed ", "mounted "]);
  expect(await afterDays(2)).toEqual(["by-hand ", "listed kubernetes.io/legacy-token-invalid-since", "mounted "]);
  expect(await afterDays(2)).toEqual(["by-hand ", "mounted "]);
});

test("a quota keeps a charge whose object may be on its way, and gives back one whose object never came", async () => {
  await using c = await openCluster();
  const used = async () => (await c.s.get(RESOURCE_QUOTAS, "quota")).status.used?.secrets;
  await c.s.create(RESOURCE_QUOTAS, "quota", { spec: { hard: { secrets: "3" } } });
  await expect.poll(used).toBe("0");
  for (const name of ["kept", "deleted"]) await c.s.create(SECRETS, name);
  await c.pass(5);
  await expect(c.s.create(SECRETS, "kept")).rejects.toMatchObject({ reason: "AlreadyExists" });
  await c.s.delete(SECRETS, "deleted");
  await c.settle();
  expect(await used()).toBe("3");
  await c.pass(5);
  expect(await used()).toBe("1");
});

test("a quota is never exceeded while objects come and go and the controller's caches lag", async () => {
  await using api = await openTestApiServer();
  await using _ = startControllers(lagging(api.clientFor));
  const s = await Scenario.open(api.client);
  await s.create(RESOURCE_QUOTAS, "quota", { spec: { hard: { secrets: "5" } } });
  await s.until(RESOURCE_QUOTAS, "quota", { status: { used: { secrets: "0" } } });
  await using secrets = await s.record(SECRETS);
  const visit = async (index) => {
    await expect.poll(() => s.create(SECRETS, `s${index}`)).toBeDefined();
    if (index % 4 > 0) await s.delete(SECRETS, `s${index}`);
  };
  await Promise.all(Array.from({ length: 12 }, (_, index) => visit(index)));
  await s.until(RESOURCE_QUOTAS, "quota", { status: { used: { secrets: "3" } } });
  let count = 0;
  const counts = (await secrets.seen()).map(({ type }) => (type === "ADDED" ? ++count : --count));
  expect(Math.max(...counts)).toBeLessThanOrEqual(5);
});

test("an autoscaler says so when its pods have no metrics", async () => {
  await using c = await openCluster();
  await c.s.create(DEPLOYMENTS, "web", workloadOf(1));
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  await c.s.create(HORIZONTAL_POD_AUTOSCALERS, "web", { spec: { scaleTargetRef, maxReplicas: 3 } });
  const inactive = { status: "False", reason: "FailedGetResourceMetric" };
  await c.s.untilCondition(HORIZONTAL_POD_AUTOSCALERS, "web", "ScalingActive", inactive);
});

test("a settled cluster writes nothing, even on a new start, and holds a timer only for an autoscaler", async () => {
  const depth = { items: [{ value: "10" }] };
  await using c = await openCluster([], async (_method, args, call) =>
    args[0]?.group === "external.metrics.k8s.io" ? depth : await call(...args),
  );
  const { s } = c;
  const ports = [{ port: 80 }];
  const metric = { metric: { name: "depth" }, target: { type: "AverageValue", averageValue: "10" } };
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name: "web" };
  await s.create(DEPLOYMENTS, "web", workloadOf(1, { progressDeadlineSeconds: 10 }));
  await s.create(SERVICES, "web", { spec: { selector: { app: "web" }, ports } });
  await s.create(SERVICES, "db", { spec: { ports } });
  await s.create(ENDPOINTS, "db", { subsets: [{ addresses: [{ ip: "192.0.2.1" }], ports }] });
  await s.create(RESOURCE_QUOTAS, "quota", { spec: { hard: { pods: "9", configmaps: "9" } } });
  await s.create(POD_DISRUPTION_BUDGETS, "web", { spec: { selector: {}, maxUnavailable: 1 } });
  await s.create(SECRETS, "token", tokenSecretOf("default"));
  const metrics = [{ type: "External", external: metric }];
  await s.create(HORIZONTAL_POD_AUTOSCALERS, "web", { spec: { scaleTargetRef, maxReplicas: 3, metrics } });
  await c.pass(60);
  await s.untilCondition(HORIZONTAL_POD_AUTOSCALERS, "web", "ScalingActive", { status: "True" });
  await s.until(POD_DISRUPTION_BUDGETS, "web", { status: { expectedPods: 1 } });
  c.writes.length = 0;
  await c.pass(60);
  await c.restart();
  await c.pass(60);
  expect([c.writes, c.clock.pendingTimers]).toEqual([[], 1]);
  await s.delete(HORIZONTAL_POD_AUTOSCALERS, "web");
  await expect.poll(() => c.clock.pendingTimers).toBe(0);
});

test("a controller can be switched off, and one that proa lacks cannot be switched on", async () => {
  await using c = await openCluster(["controllers=*,-endpoint,-route"]);
  await c.s.create(SERVICES, "web", { spec: { selector: { app: "web" }, ports: [{ port: 80 }] } });
  await c.s.untilCount(ENDPOINT_SLICES, 1);
  await c.settle();
  expect(await c.s.list(ENDPOINTS)).toEqual([]);
  const refused = startControllers(() => c.s.client, { args: ["controllers=*,route"] });
  await expect(refused[Symbol.asyncDispose]()).rejects.toThrow("controllers=node-route-controller is not supported");
});

test("an Event expires an hour after its last write", async () => {
  const clock = new FakeClock();
  await using api = await openTestApiServer({ clock });
  const namespace = "default";
  const names = async () => namesOf((await api.client.list(EVENTS, { namespace })).items);
  const involvedObject = { kind: CONFIG_MAPS.kind, namespace, name: "any" };
  for (const name of ["once", "repeated"])
    await api.client.create(EVENTS, { metadata: { namespace, name }, involvedObject });
  await clock.advance(59 * 60_000);
  await api.client.patch(EVENTS, { namespace, name: "repeated" }, { type: "merge", body: { count: 2 } });
  expect(await names()).toEqual(["once", "repeated"]);
  await clock.advance(3 * 60_000);
  await expect.poll(names).toEqual(["repeated"]);
  await clock.advance(60 * 60_000);
  await expect.poll(names).toEqual([]);
});
