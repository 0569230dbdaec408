import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { EVENTS, NODES, PODS, SERVICES } from "../../internal/api/generated/core-v1.ts";
import type { SimulatedCluster } from "../support/simulated-cluster.ts";
import { preemptionSuite } from "./scheduler-preemption.suite.ts";

export const PROFILES_FILE = join(import.meta.dirname, "scheduler-profiles.yaml");

const HOST = "kubernetes.io/hostname";
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
const WEB = { matchLabels: { app: "web" } };
const TAINT = { key: "team", value: "a", effect: "NoSchedule" };
const withPort = (port) => ({ containers: [{ name: "main", image: "none", ports: [{ containerPort: 80, ...port }] }] });
const spread = (more) => [
  { maxSkew: 1, topologyKey: "zone", whenUnsatisfiable: "DoNotSchedule", labelSelector: WEB, ...more },
];

/** What any scheduler does, proa's or upstream's. `open` is on a cluster where one runs with `PROFILES_FILE`. */
export function schedulerSuite(open: () => Promise<SimulatedCluster>) {
  describe("placement", () => placementSuite(open));
  describe("preemption", () => preemptionSuite(open));
}

function placementSuite(open: () => Promise<SimulatedCluster>) {
  let c: SimulatedCluster;
  beforeEach(async () => {
    c = await open();
  });
  afterEach(() => c[Symbol.asyncDispose]());

  test("a pod waits for the first node, and Events and its condition tell the story", async () => {
    await c.addPod("p");
    await c.expectRefused("p", "no nodes available to schedule pods");
    await c.addNode("a");
    expect(await c.nodeOf("p")).toBe("a");
    await expect.poll(() => c.eventsOf("p")).toContain(`Normal Scheduled Successfully assigned ${c.namespace}/p to a`);
    expect(await c.eventsOf("p")).toContain("Warning FailedScheduling no nodes available to schedule pods");
    expect((await c.pod("p")).status.conditions).toMatchObject([{ type: "PodScheduled", status: "True" }]);
  });

  test("the message counts each node's reasons", async () => {
    const labels = { disk: "ssd" };
    await c.addNodes({
      a: { labels, unschedulable: true },
      b: { labels, taints: [TAINT] },
      c: {},
      d: { labels, allocatable: { cpu: "1" } },
      e: { labels, allocatable: { cpu: "1", memory: "1Gi" } },
    });
    await c.addPod("p", { nodeSelector: labels, requests: { cpu: "1001m", memory: "2Gi" } });
    await c.expectRefused(
      "p",
      "0/5 nodes are available: 1 Insufficient memory, 1 node(s) didn't match Pod's node affinity/selector, " +
        "1 node(s) had untolerated taint(s), 1 node(s) were unschedulable, 2 Insufficient cpu.",
    );
  });

  const named = (...values) => ({
    matchFields: values.map((name) => ({ key: "metadata.name", operator: "In", values: [name] })),
  });
  const onTerms = (...nodeSelectorTerms) => ({ affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms } } } });
  const away = { affinity: { podAntiAffinity: { [REQUIRED]: [{ topologyKey: HOST, labelSelector: WEB }] } } };
  const near = { affinity: { podAffinity: { [REQUIRED]: [{ topologyKey: HOST, labelSelector: WEB }] } } };
  const web = { labels: { app: "web" } };
  const running = (cpu) => ({
    containerStatuses: [{ name: "main", image: "none", resources: { requests: { cpu } }, allocatedResources: { cpu } }],
  });
  const dropFirst = () => c.deletePod("first");

  test.each([
    {
      why: "node(s) had untolerated taint(s)",
      node: { taints: [TAINT] },
      cure: () => c.patchNode("a", { spec: { taints: null } }),
    },
    {
      why: "node(s) had untolerated taint(s)",
      node: { taints: [TAINT] },
      cure: () =>
        c.client.patch(PODS, c.key("p"), {
          type: "json",
          body: [{ op: "add", path: "/spec/tolerations/-", value: TAINT }],
        }),
      pod: { tolerations: [{ key: "team", value: "b" }] },
    },
    {
      why: "node(s) were unschedulable",
      node: { unschedulable: true },
      cure: () => c.patchNode("a", { spec: { unschedulable: false } }),
    },
    {
      why: "node(s) didn't match Pod's node affinity/selector",
      node: { labels: { cores: "8" } },
      pod: onTerms({ matchExpressions: [{ key: "cores", operator: "Gt", values: ["9"] }] }),
      cure: () => c.patchNode("a", { metadata: { labels: { cores: "10" } } }),
    },
    {
      why: "Insufficient example.test/gpu",
      pod: { requests: { "example.test/gpu": "1" } },
      cure: () => c.patchNode("a", { status: { allocatable: { "example.test/gpu": "1" } } }, "status"),
    },
    {
      why: "Insufficient cpu",
      first: { initContainers: [{ name: "init", image: "none", resources: { requests: { cpu: "4" } } }] },
      pod: { requests: { cpu: "1m" } },
      cure: () =>
        c.client.patch(
          PODS,
          c.key("first"),
          { type: "merge", body: { status: { phase: "Succeeded" } } },
          { subresource: "status" },
        ),
    },
    {
      why: "Insufficient cpu",
      first: { resources: { requests: { cpu: "3" } }, requests: { cpu: "1m" } },
      pod: { requests: { cpu: "750m" }, overhead: { cpu: "251m" } },
      cure: dropFirst,
    },
    {
      why: "Insufficient cpu",
      first: { requests: { cpu: "1" }, status: running("4") },
      pod: { requests: { cpu: "1" } },
      cure: () => c.patchPod("first", { status: running("1") }, "status"),
    },
    {
      why: "Insufficient ephemeral-storage",
      node: { allocatable: { "ephemeral-storage": "1Gi" } },
      first: { requests: { "ephemeral-storage": "1Gi" } },
      pod: { requests: { "ephemeral-storage": "1" } },
      cure: dropFirst,
    },
    {
      why: "node(s) didn't match pod anti-affinity rules",
      first: web,
      pod: away,
      cure: () => c.patchPod("first", { metadata: { labels: { app: "db" } } }),
    },
    {
      why: "node(s) didn't match scheduler-enforced node affinity",
      node: { taints: [TAINT] },
      pod: { schedulerName: "confined" },
      // A new label would do for proa, but upstream takes five minutes to notice it.
      cure: () =>
        c.client.deleteCollection(NODES).then(() => c.addNode("a", { labels: { zone: "x" }, taints: [TAINT] })),
    },
    { why: "Too many pods", node: { allocatable: { pods: "1" } }, first: {}, cure: dropFirst },
    {
      why: "node(s) didn't have free ports for the requested pod ports",
      first: withPort({ hostPort: 8080 }),
      pod: withPort({ hostPort: 8080, hostIP: "192.0.2.9" }),
      cure: dropFirst,
    },
    { why: "node(s) didn't match pod anti-affinity rules", first: web, pod: away, cure: dropFirst },
    { why: "node(s) didn't match pod affinity rules", pod: near, cure: () => c.addPod("web", web) },
    {
      why: "node(s) didn't match pod topology spread constraints (missing required label)",
      pod: { topologySpreadConstraints: spread() },
      cure: () => c.patchNode("a", { metadata: { labels: { zone: "x" } } }),
    },
    {
      why: "node(s) didn't match pod topology spread constraints",
      node: { labels: { zone: "x" } },
      first: web,
      pod: { ...web, topologySpreadConstraints: spread({ minDomains: 2 }) },
      cure: dropFirst,
    },
  ])("waits while $why, and no longer (%#)", async ({ why, node = {}, first, pod, cure }) => {
    await c.addNodes({ a: node });
    if (first) await c.addPod("first", { ...first, nodeName: "a" });
    await c.addPod("p", pod);
    await c.expectRefused("p", `0/1 nodes are available: 1 ${why}.`);
    await cure();
    expect(await c.nodeOf("p")).toBe("a");
  });

  test("a running pod's anti-affinity keeps others away", async () => {
    await c.addNodes({ a: {} });
    await c.addPod("first", { ...away, nodeName: "a" });
    await c.addPod("p", web);
    await c.expectRefused("p", "0/1 nodes are available: 1 node(s) didn't satisfy existing pods anti-affinity rules.");
    await c.addNode("b");
    expect(await c.nodeOf("p")).toBe("b");
  });

  test("a pod that names its node rules the others out", async () => {
    await c.addNodes({ a: { taints: [TAINT] }, b: {} });
    await c.addPod("p", onTerms(named("a")));
    await c.expectRefused(
      "p",
      "0/2 nodes are available: 1 node(s) didn't satisfy plugin(s) [NodeAffinity], 1 node(s) had",
    );
    await c.addPod("q", onTerms(named("a", "b")));
    await c.expectRefused("q", "0/2 nodes are available: pod affinity terms conflict.");
  });

  test("one host port serves two protocols or two addresses", async () => {
    await c.addNodes({ a: {} });
    const ports = [{ hostIP: "192.0.2.8" }, { hostIP: "192.0.2.9" }, { protocol: "UDP" }];
    for (const [index, port] of ports.entries()) await c.addPod(`p${index}`, withPort({ hostPort: 53, ...port }));
    for (const index of ports.keys()) expect(await c.nodeOf(`p${index}`)).toBe("a");
  });

  test("gated pods, and those of another scheduler, are left alone", async () => {
    await c.addNodes({ a: {} });
    await c.addPod("gated", { schedulingGates: [{ name: "example.test/wait" }] });
    await c.addPod("foreign", { schedulerName: "other" });
    await c.addPod("later");
    await expect.poll(() => c.eventsOf("later")).not.toEqual([]);
    expect([...(await c.eventsOf("gated")), ...(await c.eventsOf("foreign"))]).toEqual([]);
    await c.client.patch(PODS, c.key("gated"), { type: "merge", body: { spec: { schedulingGates: null } } });
    expect(await c.nodeOf("gated")).toBe("a");
    expect((await c.pod("foreign")).spec.nodeName).toBeUndefined();
  });

  const prefer = (weight, key) => ({ weight, preference: { matchExpressions: [{ key, operator: "Exists" }] } });
  const lean = (kind) => ({
    affinity: { [kind]: { [PREFERRED]: [{ weight: 1, podAffinityTerm: { topologyKey: HOST, labelSelector: WEB } }] } },
  });
  const big = { allocatable: { cpu: "64", memory: "64Gi" } };
  const small = { cpu: "1", memory: "1Gi" };

  test.each([
    { name: "the emptier node", b: big, pod: { requests: small } },
    {
      name: "the node that stays balanced",
      a: { allocatable: { cpu: "2", memory: "64Gi" } },
      b: { allocatable: { cpu: "3500m", memory: "3584Mi" } },
      pod: { requests: small },
    },
    {
      name: "the node that has the image",
      a: big,
      b: { images: [{ names: ["none:latest"], sizeBytes: 2 ** 30 }] },
    },
    { name: "the fuller node, in a profile that packs", a: big, pod: { requests: small, schedulerName: "packing" } },
    { name: "the node without a soft taint", a: { ...big, taints: [{ key: "k", effect: "PreferNoSchedule" }] } },
    {
      name: "the node with the weightier preference",
      a: { ...big, labels: { x: "" } },
      b: { labels: { y: "" } },
      pod: { affinity: { nodeAffinity: { [PREFERRED]: [prefer(1, "x"), prefer(5, "y")] } } },
    },
    { name: "the node of a pod that it likes", a: big, webOn: "b", pod: lean("podAffinity") },
    { name: "the node without a pod that it dislikes", a: big, webOn: "a", pod: lean("podAntiAffinity") },
    {
      name: "the zone with fewer peers",
      a: { ...big, labels: { zone: "x" } },
      b: { labels: { zone: "y" } },
      webOn: "a",
      pod: { topologySpreadConstraints: spread({ whenUnsatisfiable: "ScheduleAnyway" }) },
    },
  ])("prefers $name", async ({ a = {}, b = {}, webOn, pod }) => {
    await c.addNodes({ a, b });
    if (webOn) await c.addPod("web", { ...web, nodeName: webOn });
    await c.addPod("p", pod);
    expect(await c.nodeOf("p")).toBe("b");
  });

  test("a profile signs its own Events, and can leave resources to others", async () => {
    await c.addNodes({ a: {} });
    await c.addPod("p", { schedulerName: "packing", requests: { "ignored.test/licence": "1" } });
    const signatures = async () =>
      (await c.client.list(EVENTS, { namespace: c.namespace })).items
        .filter(({ involvedObject }) => involvedObject.name === "p")
        .map(({ reason, reportingComponent }) => `${reason} ${reportingComponent}`);
    await expect.poll(signatures).toEqual(["Scheduled packing"]);
  });

  test("pods behind one Service spread over nodes unasked", async () => {
    await c.client.create(SERVICES, { metadata: c.key("web"), spec: { selector: web.labels, ports: [{ port: 80 }] } });
    await c.addNodes({ a: big, b: {} });
    await c.addPod("first", { ...web, nodeName: "a" });
    await c.addPod("p", web);
    expect(await c.nodeOf("p")).toBe("b");
  });

  test("the first of a group that wants to be together starts it", async () => {
    await c.addNodes({ a: {}, b: {}, c: {} });
    const names = ["p", "q", "r"];
    for (const name of names) await c.addPod(name, { ...web, ...near });
    expect(new Set(await Promise.all(names.map((name) => c.nodeOf(name)))).size).toBe(1);
  });

  test("affinity reaches into namespaces by their labels", async () => {
    await c.addNodes({ a: {} });
    await c.addPod("web", { ...web, nodeName: "a" });
    const within = (namespace) => {
      const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": namespace } };
      return {
        affinity: { podAffinity: { [REQUIRED]: [{ topologyKey: HOST, labelSelector: WEB, namespaceSelector }] } },
      };
    };
    await c.addPod("p", within("default"));
    await c.expectRefused("p", "0/1 nodes are available: 1 node(s) didn't match pod affinity rules.");
    await c.addPod("q", within(c.namespace));
    expect(await c.nodeOf("q")).toBe("a");
  });

  test("a burst of pods fills the nodes exactly", async () => {
    await c.addNodes({ a: {}, b: { allocatable: { cpu: "2" } } });
    await Promise.all(Array.from({ length: 16 }, (_, index) => c.addPod(`p${index}`, { requests: { cpu: "500m" } })));
    const outcomes = async () => {
      const { items } = await c.client.list(PODS, { namespace: c.namespace });
      return items
        .map(({ spec, status }) => spec.nodeName ?? status.conditions?.[0].reason[0] ?? "?")
        .sort()
        .join("");
    };
    await expect.poll(outcomes).toBe("UUUUaaaaaaaabbbb");
  });
}
