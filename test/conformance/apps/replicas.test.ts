import { expect } from "vitest";
import { REPLICA_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { PODS, REPLICATION_CONTROLLERS, RESOURCE_QUOTAS } from "../../../internal/api/generated/core-v1.ts";
import { answerer, asker, untilAnswers } from "../network/peers.ts";
import { patchStrategically } from "../node/parts.ts";
import { conforms } from "../support/conforms.ts";
import { container, NEXT_BUSYBOX, webContainer } from "../support/containers.ts";
import { createWorkload, NO_NODE, ownersOf } from "../support/workloads.ts";
import { expectRecounts, expectScales, expectTakesConditions, expectWorkloadVerbs } from "./subresources.ts";

async function expectEachAnswersThroughProxy(t, pods) {
  for (const { name } of pods.map(({ metadata }) => metadata)) {
    await t.eventually(async () => expect((await t.send("GET", t.path(PODS, name, "proxy/"))).text.trim()).toBe(name));
  }
}

for (const [ids, resource] of [
  ["6ff800 d83483 6331ce", REPLICA_SETS],
  ["d2356a d14bbf", REPLICATION_CONTROLLERS],
]) {
  conforms(ids, `${resource.kind}s take every verb, a scale and a status`, (t) =>
    expectWorkloadVerbs(t, resource, { replicas: 1 }, ["scale", "status"], async (name) => {
      await expectScales(t, resource, name);
      await expectRecounts(t, resource, name);
      await expectTakesConditions(t, resource, name);
    }),
  );
}

conforms("480688 9c96cc", "a ReplicaSet's pods answer, and a new template is for new pods alone", async (t) => {
  await createWorkload(t, REPLICA_SETS, "web", { replicas: 1, pod: { containers: [webContainer()] } });
  await t.until(REPLICA_SETS, "web", { status: { readyReplicas: 1 } });
  await t.update(REPLICA_SETS, "web", ({ spec }) => Object.assign(spec, { replicas: 2 }));
  await t.until(REPLICA_SETS, "web", { status: { readyReplicas: 2 } });

  const pod = { terminationGracePeriodSeconds: 1, containers: [{ name: "main", image: NEXT_BUSYBOX }] };
  const patch = { metadata: { labels: { step: "patched" } }, spec: { replicas: 3, template: { spec: pod } } };
  await patchStrategically(t, REPLICA_SETS, "web", patch);
  await t.until(REPLICA_SETS, "web", { ...patch, status: { replicas: 3, readyReplicas: 3, availableReplicas: 3 } });
  const pods = await t.list(PODS);
  expect(pods.map(({ spec }) => spec.containers[0].image === NEXT_BUSYBOX).sort()).toEqual([false, false, true]);
  await expectEachAnswersThroughProxy(t, pods);
});

conforms("bb53b5", "a ReplicationController's pod answers over HTTP and UDP", async (t) => {
  const pod = { containers: [answerer({ env: asker().env })] };
  await createWorkload(t, REPLICATION_CONTROLLERS, "web", { replicas: 1, pod });
  await t.until(REPLICATION_CONTROLLERS, "web", { status: { readyReplicas: 1 } });
  const pods = await t.list(PODS);
  await expectEachAnswersThroughProxy(t, pods);
  const [{ metadata, status }] = pods;
  const questions = ["http", "udp"].map((way) => ({ way, host: status.podIP, port: 80 }));
  await untilAnswers(t, metadata.name, questions, [metadata.name, metadata.name]);
});

for (const [ids, resource] of [
  ["99036e", REPLICA_SETS],
  ["bb0957 44afd3", REPLICATION_CONTROLLERS],
]) {
  conforms(ids, `a ${resource.kind} owns a pod for as long as its labels match`, async (t) => {
    await t.createPod("stray", { ...NO_NODE, containers: [container("main")] }, { labels: { app: "web" } });
    const { metadata } = await createWorkload(t, resource, "web", { replicas: 2, pod: NO_NODE });
    const ownerReferences = [{ kind: resource.kind, uid: metadata.uid, controller: true }];
    await t.until(PODS, "stray", { metadata: { ownerReferences } });

    for (const { name } of (await t.untilCount(PODS, 2)).map((pod) => pod.metadata)) {
      await t.patch(PODS, name, { metadata: { labels: { app: "debug" } } });
      await t.eventually(async () => expect(ownersOf(await t.get(PODS, name))).toEqual([]));
    }
    expect((await t.untilCount(PODS, 2, "app=web")).map(ownersOf)).toEqual([["web"], ["web"]]);
    expect(await t.list(PODS, "app=debug")).toHaveLength(2);
  });
}

conforms("939e3a", "a ReplicationController says that a quota holds it back, until it asks for less", async (t) => {
  await t.create(RESOURCE_QUOTAS, "two", { spec: { hard: { pods: "2" } } });
  await t.until(RESOURCE_QUOTAS, "two", { status: { hard: { pods: "2" }, used: { pods: "0" } } });
  await createWorkload(t, REPLICATION_CONTROLLERS, "web", { replicas: 3, pod: NO_NODE });
  const message = expect.stringContaining("exceeded quota: two");
  const conditions = [{ type: "ReplicaFailure", status: "True", reason: "FailedCreate", message }];
  await t.until(REPLICATION_CONTROLLERS, "web", { status: { observedGeneration: 1, replicas: 2, conditions } });

  await t.update(REPLICATION_CONTROLLERS, "web", ({ spec }) => Object.assign(spec, { replicas: 2 }));
  await t.eventually(async () => {
    const { status } = await t.get(REPLICATION_CONTROLLERS, "web");
    expect(status).toEqual({ observedGeneration: 2, replicas: 2, fullyLabeledReplicas: 2 });
  });
});
