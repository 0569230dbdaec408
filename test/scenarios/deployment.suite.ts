import { expect, test } from "vitest";
import { DEPLOYMENTS, REPLICA_SETS } from "../../internal/api/generated/apps-v1.ts";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import { countOf, namesOf, podOf, workloadOf } from "../support/scenario.ts";
import { SLOW_TO_STOP, UNREADY_IMAGE } from "../support/simulated-nodes.ts";

const REVISION = "deployment.kubernetes.io/revision";
const imageOf = (replicaSet) => replicaSet.spec.template.spec.containers[0].image;
const sizes = async (s) =>
  Object.fromEntries((await s.list(REPLICA_SETS)).map((set) => [imageOf(set), set.spec.replicas]));
const setOf = async (s, image) => (await s.list(REPLICA_SETS)).find((set) => imageOf(set) === image);
const change = (s, spec) => s.patch(DEPLOYMENTS, "web", { spec });

export async function rolledOut(s) {
  const { metadata, spec } = await s.get(DEPLOYMENTS, "web");
  const counts = { replicas: spec.replicas, updatedReplicas: spec.replicas, availableReplicas: spec.replicas };
  const done = expect.objectContaining({ type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" });
  const status = { ...counts, observedGeneration: metadata.generation, conditions: expect.arrayContaining([done]) };
  return await s.until(DEPLOYMENTS, "web", { status });
}

async function deploy(s, replicas, spec = {}) {
  await s.create(DEPLOYMENTS, "web", workloadOf(replicas, spec));
  return await rolledOut(s);
}

export function deploymentScenarios(open) {
  test("rolls out, with the status, annotations and Events that tools read", async () => {
    const s = await open();
    const annotations = { "kubernetes.io/change-cause": "first" };
    await s.create(DEPLOYMENTS, "web", { metadata: { annotations }, ...workloadOf(3) });
    const { metadata, status } = await rolledOut(s);
    const [set] = await s.untilCount(REPLICA_SETS, 1);
    const hash = set.metadata.labels["pod-template-hash"];
    expect(set.metadata.name).toBe(`web-${hash}`);
    expect(set.spec.selector.matchLabels).toEqual({ app: "web", "pod-template-hash": hash });
    expect(set.metadata.annotations).toEqual({
      ...annotations,
      [REVISION]: "1",
      "deployment.kubernetes.io/desired-replicas": "3",
      "deployment.kubernetes.io/max-replicas": "4",
    });
    expect(metadata).toMatchObject({ generation: 1, annotations: { [REVISION]: "1" } });
    expect(status.conditions).toMatchObject([
      { type: "Available", status: "True", reason: "MinimumReplicasAvailable" },
      { type: "Progressing", message: `ReplicaSet "web-${hash}" has successfully progressed.` },
    ]);
    await s.untilEvent("web", `Normal ScalingReplicaSet Scaled up replica set web-${hash} from 0 to 3`);
  });

  test("a rolling update stays within its surge and unavailability", async () => {
    const s = await open();
    await using sets = await s.record(REPLICA_SETS);
    await using pods = await s.record(PODS);
    await deploy(s, 4, { strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } });
    await change(s, { template: podOf("two") });
    await rolledOut(s);
    const changes = await sets.seen();
    const steps = changes.map(({ object }) => `${imageOf(object)}=${object.spec.replicas}`);
    expect([...new Set(steps)].join(" ")).toBe("one=4 two=1 one=3 two=2 one=2 two=3 one=1 two=4 one=0");
    expect(countOf(changes, "ADDED")).toBe(2);
    expect(countOf(await pods.seen(), "ADDED")).toBe(8);
  });

  test("Recreate starts no new pod while an old one is stopping", async () => {
    const s = await open();
    const template = podOf("one", { metadata: { annotations: { [SLOW_TO_STOP]: "yes" } } });
    await deploy(s, 1, { strategy: { type: "Recreate" }, template });
    const [name] = namesOf(await s.list(PODS));
    await using pods = await s.record(PODS);
    await change(s, { template: podOf("two") });
    await s.until(PODS, name, { metadata: { deletionTimestamp: expect.any(String) } });
    await expect.poll(async () => (await s.get(DEPLOYMENTS, "web")).status.replicas).toBeUndefined();
    await s.patch(PODS, name, { metadata: { annotations: null } });
    await rolledOut(s);
    const order = (await pods.seen()).map(({ type }) => type).filter((type) => type !== "MODIFIED");
    expect(order).toEqual(["DELETED", "ADDED"]);
  });

  test("scales a stuck rollout in proportion", async () => {
    const s = await open();
    await deploy(s, 10, { strategy: { rollingUpdate: { maxSurge: 3, maxUnavailable: 2 } } });
    await change(s, { template: podOf(UNREADY_IMAGE) });
    await expect.poll(() => sizes(s)).toEqual({ one: 8, unready: 5 });
    await s.until(DEPLOYMENTS, "web", { status: { replicas: 13, updatedReplicas: 5, availableReplicas: 8 } });
    await change(s, { replicas: 30 });
    await expect.poll(() => sizes(s)).toEqual({ one: 20, unready: 13 });
  });

  test("while paused it scales but does not roll", async () => {
    const s = await open();
    await deploy(s, 1);
    await change(s, { paused: true, replicas: 2, template: podOf("two") });
    await s.untilCondition(DEPLOYMENTS, "web", "Progressing", { status: "Unknown", reason: "DeploymentPaused" });
    await s.until(DEPLOYMENTS, "web", { status: { availableReplicas: 2 } });
    expect(await sizes(s)).toEqual({ one: 2 });
    await change(s, { paused: false });
    await rolledOut(s);
    expect(await sizes(s)).toEqual({ one: 0, two: 2 });
  });

  test("an undo brings the old ReplicaSet back under a new revision, and history is trimmed", async () => {
    const s = await open();
    await deploy(s, 1, { revisionHistoryLimit: 1 });
    const first = await setOf(s, "one");
    for (const image of ["two", "one"]) {
      await change(s, { template: podOf(image) });
      await rolledOut(s);
    }
    const annotations = { [REVISION]: "3", "deployment.kubernetes.io/revision-history": "1" };
    expect((await setOf(s, "one")).metadata).toMatchObject({ uid: first.metadata.uid, annotations });
    await s.until(DEPLOYMENTS, "web", { metadata: { annotations: { [REVISION]: "3" } } });
    await change(s, { template: podOf("three") });
    await expect.poll(() => sizes(s)).toEqual({ one: 0, three: 1 });
  });

  test("reports a rollout that passes its deadline, and recovers", async () => {
    const s = await open();
    await s.create(DEPLOYMENTS, "web", workloadOf(1, { progressDeadlineSeconds: 1, template: podOf(UNREADY_IMAGE) }));
    await s.untilCondition(DEPLOYMENTS, "web", "Progressing", { status: "False", reason: "ProgressDeadlineExceeded" });
    await s.untilCondition(DEPLOYMENTS, "web", "Available", { status: "False", reason: "MinimumReplicasUnavailable" });
    await change(s, { template: podOf("two") });
    await rolledOut(s);
  });

  test("shows its ReplicaSet's failure", async () => {
    const s = await open();
    await s.create(
      DEPLOYMENTS,
      "web",
      workloadOf(1, { template: podOf("one", { spec: { serviceAccountName: "none" } }) }),
    );
    await s.untilCondition(DEPLOYMENTS, "web", "ReplicaFailure", { status: "True", reason: "FailedCreate" });
    await s.delete(DEPLOYMENTS, "web");
  });

  test("adopts a ReplicaSet by its template, whatever its hash", async () => {
    const s = await open();
    const labels = { app: "web", "pod-template-hash": "elsewhere" };
    const spec = { selector: { matchLabels: labels }, template: podOf("one", { metadata: { labels } }) };
    await s.create(REPLICA_SETS, "web-elsewhere", { metadata: { labels }, ...workloadOf(2, spec) });
    await s.until(REPLICA_SETS, "web-elsewhere", { status: { readyReplicas: 2 } });
    await deploy(s, 2);
    expect(await s.list(REPLICA_SETS)).toMatchObject([
      { metadata: { name: "web-elsewhere", ownerReferences: [{ name: "web" }] } },
    ]);
  });

  test("takes another name when its ReplicaSet's is taken", async () => {
    const s = await open();
    await deploy(s, 1);
    const { name } = (await setOf(s, "one")).metadata;
    await s.patch(REPLICA_SETS, name, { metadata: { labels: { app: "other" } } });
    await s.until(DEPLOYMENTS, "web", { status: { collisionCount: 1 } });
    await s.untilCount(REPLICA_SETS, 1, "app=web");
    expect((await s.get(REPLICA_SETS, name)).metadata.ownerReferences).toBeUndefined();
  });
}
