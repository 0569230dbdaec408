import { randomInt } from "node:crypto";
import { expect } from "vitest";
import { CONTROLLER_REVISIONS, STATEFUL_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { comingsAndGoings, namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { BUSYBOX, container, NEXT_BUSYBOX, webContainer } from "../support/containers.ts";
import { createWorkload } from "../support/workloads.ts";
import { expectScales, expectTakesConditions, expectWorkloadVerbs } from "./subresources.ts";
import { imageOf, revisionHashOf, setImage, uidsOf } from "./templates.ts";

const readinessProbe = {
  httpGet: { path: "/index.html", port: 80 },
  periodSeconds: 1,
  timeoutSeconds: 10,
  failureThreshold: 1,
};
/** A pod whose readiness `setHealthy` turns. */
const PROBED = { containers: [webContainer("main", 80, { readinessProbe })] };

const create = (t, spec) => createWorkload(t, STATEFUL_SETS, "web", { serviceName: "peers", ...spec });
const change = (t, spec) => t.patch(STATEFUL_SETS, "web", { spec });

async function setHealthy(t, name, isHealthy) {
  await t.exec(name, isHealthy ? "hostname >/tmp/index.html" : "rm /tmp/index.html");
  await t.untilPod(name, { Ready: isHealthy ? "True" : "False" });
}

/** Waits until the controller has acted on the latest spec and reports so, and returns the status. */
async function untilStatus(t, expected) {
  const observedGeneration = (await t.get(STATEFUL_SETS, "web")).metadata.generation;
  return await t.eventually(async () => {
    const { status } = await t.get(STATEFUL_SETS, "web");
    const counts = { readyReplicas: 0, currentReplicas: 0, updatedReplicas: 0 };
    expect({ ...counts, ...status }).toMatchObject({ ...expected, observedGeneration });
    return status;
  });
}

const untilSettled = (t, count) =>
  untilStatus(t, { replicas: count, readyReplicas: count, currentReplicas: count, updatedReplicas: count });

/** Each pod's image and revision, by ordinal. A pod that is being deleted fails it. */
async function versionsOf(t) {
  const pods = await t.list(PODS);
  expect(namesOf(pods.filter(({ metadata }) => metadata.deletionTimestamp))).toEqual([]);
  return pods.map((pod) => [imageOf(pod), revisionHashOf(pod)]);
}

function untilOrder(t, record, expected) {
  return t.eventually(async () => expect(comingsAndGoings(await record.seen()).replaceAll("web-", "")).toBe(expected));
}

conforms("f559fa f890dd 5da5dd", "StatefulSets take every verb, a scale and a status", async (t) => {
  await expectWorkloadVerbs(
    t,
    STATEFUL_SETS,
    { replicas: 1, serviceName: "peers" },
    ["scale", "status"],
    async (name) => {
      await expectScales(t, STATEFUL_SETS, name);
      await setImage(t, STATEFUL_SETS, name, NEXT_BUSYBOX);
      await untilSettled(t, 1);
      expect(imageOf(await t.get(PODS, "web-0"))).toBe(NEXT_BUSYBOX);
      await expectTakesConditions(t, STATEFUL_SETS, name);
    },
  );
});

conforms("0645da", "a StatefulSet grows upwards and shrinks downwards, but not past an unready pod", async (t) => {
  await using pods = await t.record(PODS);
  await create(t, { replicas: 1, pod: PROBED });
  await untilSettled(t, 1);
  await setHealthy(t, "web-0", false);
  await untilStatus(t, { readyReplicas: 0 });
  await change(t, { replicas: 3 });
  await untilStatus(t, { replicas: 1, readyReplicas: 0 });
  expect(await versionsOf(t)).toHaveLength(1);
  await setHealthy(t, "web-0", true);
  await untilSettled(t, 3);

  await Promise.all(["web-0", "web-2"].map((name) => setHealthy(t, name, false)));
  await untilStatus(t, { readyReplicas: 1 });
  await change(t, { replicas: 0 });
  await untilStatus(t, { replicas: 3, readyReplicas: 1 });
  expect(await versionsOf(t)).toHaveLength(3);
  await t.exec("web-0", "hostname >/tmp/index.html");
  await untilSettled(t, 0);
  await untilOrder(t, pods, "+0 +1 +2 -2 -1 -0");
});

conforms("32cd3b", "a Parallel StatefulSet grows and shrinks while no pod is ready", async (t) => {
  const pod = { readinessGates: [{ conditionType: "conformance.proa.test/never" }] };
  await create(t, { replicas: 1, podManagementPolicy: "Parallel", pod });
  await t.untilPod("web-0", { phase: "Running", Ready: "False" });
  await change(t, { replicas: 3 });
  for (const name of ["web-1", "web-2"]) await t.untilPod(name, { phase: "Running", Ready: "False" });
  await untilStatus(t, { replicas: 3, readyReplicas: 0 });
  await change(t, { replicas: 0 });
  await untilSettled(t, 0);
  expect(await t.list(PODS)).toEqual([]);
});

conforms("677ab5", "a StatefulSet makes a pod again that its node has turned away", async (t) => {
  const [nodeName] = namesOf(await t.nodes());
  const ports = [{ containerPort: 80, hostPort: randomInt(21_000, 22_000) }];
  const pod = { nodeName, containers: [container("main", "", { ports })] };
  await t.startPod("holder", pod);
  await using pods = await t.record(PODS);
  await create(t, { replicas: 1, pod });
  const refused = await t.eventually(async () => {
    const deletion = (await pods.seen()).find(({ type }) => type === "DELETED");
    expect(deletion?.object).toMatchObject({ metadata: { name: "web-0" }, status: { phase: "Failed" } });
    return deletion.object;
  });
  await t.delete(PODS, "holder");
  expect((await t.untilPod("web-0", { Ready: "True" })).metadata.uid).not.toBe(refused.metadata.uid);
});

conforms(
  "a4280e",
  "a StatefulSet rolls from the top once its pods are ready, and back to its old revision",
  async (t) => {
    await create(t, { replicas: 2, pod: PROBED });
    const { currentRevision: first, updateRevision } = await untilSettled(t, 2);
    expect(updateRevision).toBe(first);
    await using pods = await t.record(PODS);
    await setHealthy(t, "web-0", false);
    await untilStatus(t, { readyReplicas: 1 });
    await setImage(t, STATEFUL_SETS, "web", NEXT_BUSYBOX);
    const { updateRevision: second } = await untilStatus(t, { currentRevision: first, updatedReplicas: 0 });
    expect(second).not.toBe(first);
    expect(await versionsOf(t)).toEqual(Array(2).fill([BUSYBOX, first]));

    await t.exec("web-0", "hostname >/tmp/index.html");
    expect(await untilSettled(t, 2)).toMatchObject({ currentRevision: second, updateRevision: second });
    expect(await versionsOf(t)).toEqual(Array(2).fill([NEXT_BUSYBOX, second]));
    await setImage(t, STATEFUL_SETS, "web", BUSYBOX);
    expect(await untilSettled(t, 2)).toMatchObject({ currentRevision: first, updateRevision: first });
    expect(await versionsOf(t)).toEqual(Array(2).fill([BUSYBOX, first]));
    expect(namesOf(await t.list(CONTROLLER_REVISIONS))).toEqual([first, second].sort());
    await untilOrder(t, pods, "-1 +1 -0 +0 -1 +1 -0 +0");
  },
);

conforms("6b615a", "a partition decides which pods are updated, also when they are made again", async (t) => {
  const from = (partition) => ({ updateStrategy: { rollingUpdate: { partition } } });
  await create(t, { replicas: 2, ...from(3) });
  const old = [BUSYBOX, (await untilSettled(t, 2)).currentRevision];
  await setImage(t, STATEFUL_SETS, "web", NEXT_BUSYBOX);
  const next = [NEXT_BUSYBOX, (await untilStatus(t, { currentReplicas: 2, updatedReplicas: 0 })).updateRevision];
  expect(await versionsOf(t)).toEqual([old, old]);

  await change(t, from(1));
  const halfway = { readyReplicas: 2, currentReplicas: 1, updatedReplicas: 1, currentRevision: old[1] };
  await untilStatus(t, halfway);
  expect(await versionsOf(t)).toEqual([old, next]);
  const deleted = uidsOf([await t.delete(PODS, "web-0"), await t.delete(PODS, "web-1")]);
  await t.eventually(async () => expect(new Set([...deleted, ...uidsOf(await t.list(PODS))]).size).toBe(4));
  await untilStatus(t, halfway);
  expect(await versionsOf(t)).toEqual([old, next]);

  await change(t, from(0));
  expect((await untilSettled(t, 2)).currentRevision).toBe(next[1]);
  expect(await versionsOf(t)).toEqual([next, next]);
});
