import { isIP } from "node:net";
import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { comingsAndGoings, namesOf } from "../../support/scenario.ts";
import { readWebSocket } from "../support/access.ts";
import { conforms } from "../support/conforms.ts";
import { container, NEXT_BUSYBOX } from "../support/containers.ts";
import { patchStrategically, WAIT } from "./parts.ts";

const IDLE = { containers: [container("main")] };

conforms("b0c244 f56373", "a watch sees a pod come, run on a host, be marked and go", async (t) => {
  await using record = await t.record(PODS);
  expect(await t.list(PODS, "app=brief")).toEqual([]);
  await t.createPod("brief", IDLE, { labels: { app: "brief" } });
  expect(namesOf(await t.list(PODS, "app=brief"))).toEqual(["brief"]);
  const { status } = await t.untilPod("brief", { phase: "Running" });
  expect(isIP(status.hostIP)).not.toBe(0);
  expect(status.hostIPs[0]).toEqual({ ip: status.hostIP });

  await t.client.delete(PODS, t.keyOf(PODS, "brief"), { gracePeriodSeconds: 30 });
  await t.eventually(async () => expect(comingsAndGoings(await record.seen())).toBe("+brief -brief"));
  const changes = await record.seen();
  const marked = { metadata: { deletionTimestamp: expect.any(String) } };
  expect(changes.find(({ object }) => object.metadata.deletionTimestamp)).toMatchObject({
    type: "MODIFIED",
    object: { metadata: { deletionGracePeriodSeconds: 30 }, status: { phase: "Running" } },
  });
  expect(changes.at(-1)).toMatchObject({ type: "DELETED", object: marked });
  expect(await t.list(PODS, "app=brief")).toEqual([]);
});

conforms("e5a745 806afc", "a running pod takes a new label, and a deadline that ends it", async (t) => {
  await t.startPod("changed", IDLE, { labels: { age: "old" } });
  expect(namesOf(await t.list(PODS, "age=old"))).toEqual(["changed"]);
  await t.update(PODS, "changed", ({ metadata }) => Object.assign(metadata.labels, { age: "new" }));
  expect(await t.list(PODS, "age=new")).toMatchObject([
    { metadata: { name: "changed" }, status: { phase: "Running" } },
  ]);
  expect(await t.list(PODS, "age=old")).toEqual([]);

  await t.update(PODS, "changed", ({ spec }) => Object.assign(spec, { activeDeadlineSeconds: 3 }));
  await t.untilPod("changed", { phase: "Failed", reason: "DeadlineExceeded" });
});

conforms("3a9b4a", "the pods of a label are deleted together, and no other", async (t) => {
  const names = ["one", "three", "two"];
  await t.createPod("other", { ...IDLE, schedulingGates: [{ name: "example.com/never" }] });
  await Promise.all(names.map((name) => t.startPod(name, IDLE, { labels: { set: "doomed" } })));
  expect(namesOf(await t.list(PODS, "set=doomed"))).toEqual(names);
  await t.client.deleteCollection(PODS, { namespace: t.namespace, labelSelector: "set=doomed", gracePeriodSeconds: 1 });
  await t.untilCount(PODS, 0, "set=doomed");
  expect(namesOf(await t.list(PODS))).toEqual(["other"]);
});

conforms("93872c", "a running pod's status takes a patch", async (t) => {
  await t.startPod("noted", IDLE);
  const change = { metadata: { annotations: { noted: "yes" } }, status: { reason: "Noted", message: "by a test" } };
  expect(await t.patch(PODS, "noted", change, "status")).toMatchObject(change);
});

conforms("3f00a7", "a pod takes a patch of its label and image, a new status, and deletion by label", async (t) => {
  await using record = await t.record(PODS);
  await t.startPod("whole", IDLE, { labels: { kept: "yes" } });
  const change = {
    metadata: { labels: { added: "yes" } },
    spec: { containers: [{ name: "main", image: NEXT_BUSYBOX }] },
  };
  await patchStrategically(t, PODS, "whole", change);
  expect(await t.get(PODS, "whole")).toMatchObject({ ...change, metadata: { labels: { kept: "yes", added: "yes" } } });
  await t.untilPod("whole", { Ready: "True", containerStatuses: [{ restartCount: 1 }] });

  const readiness = ({ status }) => status.conditions.filter(({ type }) => ["Ready", "ContainersReady"].includes(type));
  const makeUnready = (pod) => {
    for (const condition of readiness(pod)) condition.status = "False";
  };
  const replaced = await t.update(PODS, "whole", makeUnready, "status");
  expect(readiness(replaced)).toMatchObject([{ status: "False" }, { status: "False" }]);

  await t.client.deleteCollection(PODS, { namespace: t.namespace, labelSelector: "kept=yes", gracePeriodSeconds: 1 });
  await t.eventually(async () => expect(comingsAndGoings(await record.seen())).toBe("+whole -whole"));
  expect(await t.get(PODS, "whole")).toBeUndefined();
});

conforms("8ed2ef", "a pod whose requests are its limits is Guaranteed", async (t) => {
  const amounts = { cpu: "100m", memory: "100Mi" };
  const containers = [container("main", "true", { resources: { requests: amounts, limits: amounts } })];
  const created = await t.createPod("sure", { restartPolicy: "Never", containers });
  expect(created.status.qosClass).toBe("Guaranteed");
  await t.untilPod("sure", { phase: "Succeeded", qosClass: "Guaranteed" });
});

conforms("e5efca 68776d", "WebSockets carry a command's output and a container's log", async (t) => {
  await t.startPod("talker", { containers: [container("main", `echo awake; ${WAIT}`)] });
  const query = "container=main&stdout=1&stderr=1&command=echo&command=from+afar";
  const messages = await readWebSocket(`${t.path(PODS, "talker", "exec")}?${query}`, "channel.k8s.io");
  // A message's first byte is its channel, and a channel may open with an empty one.
  const filled = messages.filter((bytes) => bytes.length > 1);
  expect(new Set(filled.map(([channel]) => channel))).toEqual(new Set([1]));
  expect(filled.map((bytes) => bytes.subarray(1)).join("")).toBe("from afar\n");

  await t.eventually(async () => {
    const logged = await readWebSocket(`${t.path(PODS, "talker", "log")}?container=main`, "binary.k8s.io");
    expect(logged.join("")).toBe("awake\n");
  });
});
