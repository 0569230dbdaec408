import { expect, onTestFinished, test } from "vitest";
import { CONTROLLER_REVISIONS, DAEMON_SETS } from "../../internal/api/generated/apps-v1.ts";
import { NODES, PODS } from "../../internal/api/generated/core-v1.ts";
import { ignoring } from "../../internal/api/status.ts";
import { comingsAndGoings, countOf, podOf } from "../support/scenario.ts";
import { UNREADY_IMAGE } from "../support/simulated-nodes.ts";

/** A DaemonSet for the nodes of one scenario alone. */
class Fleet {
  constructor(s) {
    this.s = s;
  }

  static async open(open, count, spec = {}) {
    const fleet = new Fleet(await open());
    for (let serial = 0; serial < count; serial++) await fleet.addNode(serial);
    const selector = { matchLabels: { app: "web" } };
    await fleet.s.create(DAEMON_SETS, "web", { spec: { selector, template: fleet.template("one"), ...spec } });
    await fleet.settled(count);
    return fleet;
  }

  node = (serial) => `${this.s.namespace}-${serial}`;
  template = (image) => podOf(image, { spec: { nodeSelector: { fleet: this.s.namespace } } });
  roll = (image) => this.s.patch(DAEMON_SETS, "web", { spec: { template: this.template(image) } });
  images = async () => (await this.s.list(PODS)).map(({ spec }) => spec.containers[0].image).sort();
  podOn = async (serial) => (await this.s.list(PODS)).find(({ spec }) => spec.nodeName === this.node(serial));
  until = (status) => this.s.until(DAEMON_SETS, "web", { status });

  async addNode(serial) {
    const status = { conditions: [{ type: "Ready", status: "True" }] };
    await this.s.create(NODES, this.node(serial), { metadata: { labels: { fleet: this.s.namespace } }, status });
    onTestFinished(() => ignoring("NotFound", this.s.delete(NODES, this.node(serial))));
  }

  async settled(count) {
    const observedGeneration = (await this.s.get(DAEMON_SETS, "web")).metadata.generation;
    const counts = { desiredNumberScheduled: count, updatedNumberScheduled: count, numberAvailable: count };
    const set = await this.until({ ...counts, observedGeneration, numberMisscheduled: 0 });
    await this.s.untilCount(PODS, count);
    return set;
  }
}

export function daemonSetScenarios(open) {
  test("puts a pod on each node, with the status, revision and Events that tools read", async () => {
    const fleet = await Fleet.open(open, 2);
    const { s } = fleet;
    expect((await s.get(DAEMON_SETS, "web")).status).toEqual({
      observedGeneration: 1,
      desiredNumberScheduled: 2,
      currentNumberScheduled: 2,
      updatedNumberScheduled: 2,
      numberReady: 2,
      numberAvailable: 2,
      numberMisscheduled: 0,
    });
    const { metadata, spec } = await fleet.podOn(1);
    const hash = metadata.labels["controller-revision-hash"];
    expect(metadata).toMatchObject({ generateName: "web-", labels: { "pod-template-generation": "1" } });
    expect(spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms).toEqual([
      { matchFields: [{ key: "metadata.name", operator: "In", values: [fleet.node(1)] }] },
    ]);
    expect(spec.tolerations.map((it) => Object.values(it).join(" ").replace("node.kubernetes.io/", ""))).toEqual([
      "not-ready Exists NoExecute",
      "unreachable Exists NoExecute",
      ...["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"].map((key) => `${key} Exists NoSchedule`),
    ]);
    expect(await s.list(CONTROLLER_REVISIONS)).toMatchObject([
      {
        metadata: {
          name: `web-${hash}`,
          labels: { app: "web", "controller-revision-hash": hash },
          annotations: { "deprecated.daemonset.template.generation": "1" },
        },
        data: { spec: { template: { $patch: "replace", ...fleet.template("one") } } },
        revision: 1,
      },
    ]);
    await s.untilEvent("web", `Normal SuccessfulCreate Created pod: ${metadata.name}`);
  });

  test("follows nodes as they come, and as their labels and taints change", async () => {
    const fleet = await Fleet.open(open, 2);
    const { s } = fleet;
    await fleet.addNode(2);
    await fleet.settled(3);
    await s.patch(NODES, fleet.node(0), { metadata: { labels: { fleet: null } } });
    await fleet.settled(2);
    await s.patch(NODES, fleet.node(1), { spec: { taints: [{ key: "busy", effect: "NoSchedule" }] } });
    // Upstream counts again only when something else wakes it.
    const nudged = async () =>
      (await s.patch(DAEMON_SETS, "web", { metadata: { labels: { at: `${Date.now()}` } } })).status;
    await expect.poll(nudged, { interval: 500 }).toMatchObject({ desiredNumberScheduled: 1, numberMisscheduled: 1 });
    expect(await s.list(PODS)).toHaveLength(2);
    await s.patch(NODES, fleet.node(1), { spec: { taints: [{ key: "busy", effect: "NoExecute" }] } });
    await fleet.settled(1);
    expect(await fleet.podOn(2)).toBeDefined();
  });

  test.each([
    { rollingUpdate: { maxUnavailable: 1 }, steps: "-one +two -one +two -one +two" },
    { rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }, steps: expect.stringMatching(/^\+two/) },
  ])("rolls within $rollingUpdate", async ({ rollingUpdate, steps }) => {
    const fleet = await Fleet.open(open, 3, { updateStrategy: { rollingUpdate } });
    await using pods = await fleet.s.record(PODS);
    await fleet.roll("two");
    await fleet.settled(3);
    await expect.poll(async () => countOf(await pods.seen(), "DELETED")).toBe(3);
    const changes = await pods.seen();
    expect(comingsAndGoings(changes, ({ spec }) => spec.containers[0].image)).toEqual(steps);
    expect(countOf(changes, "ADDED")).toBe(3);
  });

  test.each([
    { rollingUpdate: { maxUnavailable: "34%" }, stuck: ["one", "unready", "unready"] },
    { rollingUpdate: { maxUnavailable: 0, maxSurge: 2 }, stuck: ["one", "one", "one", "unready", "unready"] },
  ])("a broken template stops at $rollingUpdate, and the next mends it", async ({ rollingUpdate, stuck }) => {
    const fleet = await Fleet.open(open, 3, { updateStrategy: { rollingUpdate } });
    await fleet.roll(UNREADY_IMAGE);
    await expect.poll(fleet.images).toEqual(stuck);
    await fleet.s.patch(DAEMON_SETS, "web", { spec: { revisionHistoryLimit: 5 } });
    await fleet.until({ observedGeneration: 3, numberAvailable: stuck.length - 2 });
    expect(await fleet.images()).toEqual(stuck);
    await fleet.roll("two");
    await expect.poll(fleet.images).toEqual(["two", "two", "two"]);
  });

  test("OnDelete updates only the pods that are deleted, and an undo keeps the others", async () => {
    const fleet = await Fleet.open(open, 2, { updateStrategy: { type: "OnDelete" }, revisionHistoryLimit: 0 });
    const history = async () => (await fleet.s.list(CONTROLLER_REVISIONS)).map(({ revision }) => revision).sort();
    await fleet.roll("two");
    await fleet.until({ observedGeneration: 2 });
    await fleet.s.delete(PODS, (await fleet.podOn(0)).metadata.name);
    await fleet.until({ updatedNumberScheduled: 1, numberAvailable: 2 });
    expect([await fleet.images(), await history()]).toEqual([
      ["one", "two"],
      [1, 2],
    ]);
    await fleet.roll("one");
    await fleet.until({ observedGeneration: 3, updatedNumberScheduled: 1 });
    await fleet.s.delete(PODS, (await fleet.podOn(0)).metadata.name);
    await fleet.settled(2);
    await expect.poll(history).toEqual([3]);
  });

  test("replaces a pod that has failed, and removes a second one from a node", async () => {
    const fleet = await Fleet.open(open, 1);
    const { s } = fleet;
    const { name } = (await fleet.podOn(0)).metadata;
    await s.patch(PODS, name, { status: { phase: "Failed" } }, "status");
    const found = `Found failed daemon pod ${s.namespace}/${name} on node ${fleet.node(0)}, will try to kill it`;
    await s.untilEvent("web", `Warning FailedDaemonPod ${found}`);
    await s.untilGone(PODS, name);
    await expect.poll(() => fleet.podOn(0)).toBeDefined();
    await s.create(PODS, "zzz", podOf("one", { spec: { nodeName: fleet.node(0) } }));
    await s.untilEvent("web", "Normal SuccessfulDelete Deleted pod: zzz");
    await fleet.settled(1);
  });

  test("counts a pod as available only after minReadySeconds", async () => {
    const fleet = await Fleet.open(open, 1);
    await fleet.s.patch(DAEMON_SETS, "web", { spec: { minReadySeconds: 3600 } });
    await fleet.until({ numberReady: 1, numberUnavailable: 1 });
    await fleet.s.patch(DAEMON_SETS, "web", { spec: { minReadySeconds: 1 } });
    await fleet.settled(1);
  });
}
