import { setTimeout } from "node:timers/promises";
import { afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { NAMESPACES, PODS } from "../../internal/api/generated/core-v1.ts";
import { unavailableError } from "../../internal/api/status.ts";
import { authenticatedUser } from "../../internal/api/user.ts";
import type { Client } from "../../internal/client/client.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { SchedulerMetrics } from "../../internal/control/scheduler/metrics.ts";
import { runScheduler } from "../../internal/control/scheduler/scheduler.ts";
import { readSchedulerFile } from "../../internal/control/scheduler-file/read.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import { openTestApiServer, type TestApiServer } from "../support/api-server.ts";
import { startPart } from "../support/running.ts";
import { type ClientFor, lagging } from "../support/scenario-controllers.ts";
import { SimulatedCluster } from "../support/simulated-cluster.ts";
import { PROFILES_FILE, schedulerSuite } from "./scheduler.suite.ts";

let api: TestApiServer, client: Client, metrics: SchedulerMetrics;
let c: SimulatedCluster;
// While this is set, the scheduler's watch of pods delivers only new pods, and keeps all else here.
let heldBack: (() => void)[] | undefined;

function withScheduler(wrap: (clientFor: ClientFor) => ClientFor = (clientFor) => clientFor) {
  beforeAll(async () => {
    api = await openTestApiServer();
    client = wrap(api.clientFor)(authenticatedUser("system:kube-scheduler"));
    metrics = new SchedulerMetrics(systemClock);
    const { settings } = await readSchedulerFile(PROFILES_FILE);
    const options = { client, clock: systemClock, log: silentLogger, settings, metrics };
    const scheduler = startPart((signal) => runScheduler(options, signal));
    return async () => {
      await scheduler[Symbol.asyncDispose]();
      await api[Symbol.asyncDispose]();
    };
  });
}

describe("like upstream", () => {
  withScheduler();
  schedulerSuite(() => SimulatedCluster.open(api.client));
});

describe("like upstream, with caches that lag", () => {
  withScheduler(lagging);
  schedulerSuite(() => SimulatedCluster.open(api.client, () => setTimeout(150)));
});

function holdingBack(clientFor: ClientFor): ClientFor {
  return (user) => {
    const slow = clientFor(user);
    const watch = slow.watch.bind(slow);
    slow.watch = (resource, options, onEvent) =>
      watch(resource, options, (event) => {
        const isOfThisTest = resource === PODS && event.object.metadata.namespace === c?.namespace;
        if (isOfThisTest && event.type !== "ADDED" && heldBack) heldBack.push(() => onEvent(event));
        else onEvent(event);
      });
    return slow;
  };
}

describe("on one node", () => {
  withScheduler(holdingBack);
  const ALL_OF_IT = { requests: { cpu: "4" } };
  const FULL = "0/1 nodes are available: 1 Insufficient cpu.";
  beforeEach(async () => {
    c = await SimulatedCluster.open(api.client);
    await c.addNode("a");
  });
  afterEach(async () => {
    vi.restoreAllMocks();
    for (const deliver of heldBack ?? []) deliver();
    heldBack = undefined;
    await c[Symbol.asyncDispose]();
  });
  const expectFullFor = (name) => expect.poll(() => c.eventsOf(name)).toContainEqual(expect.stringContaining(FULL));

  test("a bound pod holds its room while the informer lags", async () => {
    heldBack = [];
    await c.addPod("first", ALL_OF_IT);
    await c.nodeOf("first");
    await c.addPod("second", ALL_OF_IT);
    await expectFullFor("second");
  });

  test("so does one whose binding went through but was not answered", async () => {
    heldBack = [];
    const bind = client.createOn.bind(client);
    vi.spyOn(client, "createOn").mockImplementationOnce(async (...args) => {
      await bind(...args);
      throw new Error("the connection broke");
    });
    await c.addPod("first", ALL_OF_IT);
    await expect.poll(() => c.eventsOf("first")).toContainEqual(expect.stringContaining("Normal Scheduled"));
    await c.addPod("second", ALL_OF_IT);
    await expectFullFor("second");
  });

  test("a slow binding holds up no other pod, and a failed one frees its room and is tried again", async () => {
    const answer = Promise.withResolvers();
    const bind = vi.spyOn(client, "createOn").mockReturnValueOnce(answer.promise);
    await c.addPod("first", ALL_OF_IT);
    await expect.poll(() => bind).toHaveBeenCalled();
    await c.addPod("second", ALL_OF_IT);
    await c.expectRefused("second", FULL);
    answer.reject(unavailableError("try later"));
    await expect.poll(() => c.eventsOf("first")).toContain("Warning FailedScheduling try later");
    expect(await c.nodeOf("second")).toBe("a");
    await c.deletePod("second");
    expect(await c.nodeOf("first")).toBe("a");
  });

  test("a pod that is woken before the informer shows its victim leaving takes no second one", async () => {
    await c.addPod("victim", { ...ALL_OF_IT, nodeName: "a" });
    heldBack = [];
    const deletions = vi.spyOn(client, "delete");
    await c.addPod("p", { ...ALL_OF_IT, priority: 9 });
    await expect.poll(() => c.terminatingPods()).toEqual(["victim"]);
    await c.patchNode("a", { metadata: { labels: { changed: "" } } });
    await expect.poll(() => c.eventsOf("p")).toContainEqual(expect.stringContaining("due to a terminating pod"));
    expect(deletions).toHaveBeenCalledOnce();
  });

  test("a preemption that fails is tried again", async () => {
    vi.spyOn(client, "delete").mockRejectedValueOnce(unavailableError("try later"));
    await c.addPod("victim", { ...ALL_OF_IT, nodeName: "a" });
    await c.addPod("p", { ...ALL_OF_IT, priority: 9 });
    await expect.poll(() => c.terminatingPods()).toEqual(["victim"]);
  });

  test("a pod that preemption could not help wakes when the obstacle that it met there goes", async () => {
    const containers = (cpu) => [
      { name: "main", image: "none", resources: { requests: { cpu } }, ports: [{ containerPort: 80, hostPort: 80 }] },
    ];
    await c.addPod("victim", { containers: containers("0"), nodeName: "a" });
    await c.addPod("greater", { ...ALL_OF_IT, nodeName: "a", priority: 9 });
    await c.addPod("p", { containers: containers("1"), priority: 5 });
    await c.expectRefused("p", "0/1 nodes are available: 1 node(s) didn't have free ports");
    await c.deletePod("greater");
    await expect.poll(() => c.terminatingPods()).toEqual(["victim"]);
  });

  test("changes that cannot help a pod cost no attempt, and the metrics count those that are made", async () => {
    const read = (series) => Number(metrics.render().split(`\n${series} `)[1]?.split("\n")[0] ?? 0);
    const attempts = (result) =>
      read(`scheduler_schedule_attempts_total{profile="default-scheduler",result="${result}"}`);
    await c.addNodes({ b: {} });
    await c.addPod("p", { nodeSelector: { disk: "ssd" } });
    await c.addPod("gated", { schedulingGates: [{ name: "example.test/wait" }] });
    await c.expectRefused("p", "0/2");
    const before = attempts("unschedulable");
    await c.patchNode("a", { metadata: { labels: { disk: "hdd" } } });
    await c.addNode("c");
    await c.addPod("other");
    await c.nodeOf("other");
    await c.deletePod("other");
    await c.addPod("last");
    await c.nodeOf("last");
    expect(attempts("unschedulable")).toBe(before);
    expect(
      ["active", "gated", "unschedulable"].map((queue) => read(`scheduler_pending_pods{queue="${queue}"}`)),
    ).toEqual([0, 1, 1]);
    expect(read('scheduler_unschedulable_pods{plugin="NodeAffinity",profile="default-scheduler"}')).toBe(1);
    const scheduled = attempts("scheduled");
    await c.patchNode("a", { metadata: { labels: { disk: "ssd" } } });
    await expect.poll(() => attempts("scheduled")).toBe(scheduled + 1);
  });

  test("pod affinity wakes on a namespace's labels, and anti-affinity when its owner goes", async () => {
    const labels = { picked: c.namespace };
    const term = {
      topologyKey: "kubernetes.io/hostname",
      labelSelector: {},
      namespaceSelector: { matchLabels: labels },
    };
    const terms = { requiredDuringSchedulingIgnoredDuringExecution: [term] };
    await c.addPod("plain", { nodeName: "a" });
    await c.addPod("loner", { nodeName: "a", affinity: { podAntiAffinity: terms } });
    await c.addPod("p", { affinity: { podAffinity: terms } });
    await c.expectRefused("p", "0/1 nodes are available: 1 node(s) didn't match pod affinity rules.");
    await c.client.patch(NAMESPACES, { name: c.namespace }, { type: "merge", body: { metadata: { labels } } });
    await c.expectRefused("p", "0/1 nodes are available: 1 node(s) didn't satisfy existing pods anti-affinity rules.");
    await c.deletePod("loner");
    expect(await c.nodeOf("p")).toBe("a");
  });
});
