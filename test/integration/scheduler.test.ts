import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { NAMESPACES, PODS } from "../../internal/api/generated/core-v1.ts";
import { unavailableError } from "../../internal/api/status.ts";
import { authenticatedUser } from "../../internal/api/user.ts";
import type { Client } from "../../internal/client/client.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { runScheduler } from "../../internal/control/scheduler/scheduler.ts";
import { silentLogger } from "../../internal/log/logger.ts";
import { openTestApiServer, type TestApiServer } from "../support/api-server.ts";
import { startPart } from "../support/running.ts";
import { SimulatedCluster } from "../support/simulated-cluster.ts";
import { schedulerSuite } from "./scheduler.suite.ts";

let api: TestApiServer, scheduler: AsyncDisposable, client: Client;
let c: SimulatedCluster;
// While this is set, the scheduler's watch of pods delivers only new pods, and keeps all else here.
let heldBack: (() => void)[] | undefined;

beforeAll(async () => {
  api = await openTestApiServer();
  client = api.clientFor(authenticatedUser("system:kube-scheduler"));
  const watch = client.watch.bind(client);
  client.watch = (resource, options, onEvent) =>
    watch(resource, options, (event) => {
      const isOfThisTest = resource === PODS && event.object.metadata.namespace === c?.namespace;
      if (isOfThisTest && event.type !== "ADDED" && heldBack) heldBack.push(() => onEvent(event));
      else onEvent(event);
    });
  scheduler = startPart((signal) => runScheduler({ client, clock: systemClock, log: silentLogger }, signal));
});
afterAll(async () => {
  await scheduler[Symbol.asyncDispose]();
  await api[Symbol.asyncDispose]();
});

describe("like upstream", () => schedulerSuite(() => api.client));

describe("on one node", () => {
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
  const expectFullFor = (name) => expect.poll(() => c.eventsOf(name)).toContain(`Warning FailedScheduling ${FULL}`);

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

  test.each([
    [
      'persistentVolumeClaim volumes ("data")',
      { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "x" } }] },
    ],
    ["resourceClaims", { resourceClaims: [{ name: "gpu", resourceClaimName: "x" }] }],
  ])("a pod with %s stays Pending, and is told why", async (what, spec) => {
    await c.addPod("p", spec);
    await c.expectRefused("p", `0/1 nodes are available: proa does not support scheduling pods with ${what}.`);
  });
});
