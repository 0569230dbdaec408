import { expect, test, vi } from "vitest";
import { SELECTED_NODE } from "../../internal/api/claim-binding.ts";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import { PRIORITY_CLASSES } from "../../internal/api/generated/scheduling-v1.ts";
import {
  CSI_DRIVERS,
  CSI_NODES,
  CSI_STORAGE_CAPACITIES,
  VOLUME_ATTACHMENTS,
} from "../../internal/api/generated/storage-v1.ts";
import { CLAIMS, DELAYED } from "../support/scenario-claims.ts";
import { SLOW_TO_STOP } from "../support/simulated-nodes.ts";
import { DRIVER, inZone, NODE_A, NODE_B, ZONE } from "../support/simulated-storage.ts";

const at = (node) => ({ nodeAffinity: { required: inZone(node) } });
const NO_VOLUME = "node(s) didn't find available persistent volumes to bind";

export function volumePlacementScenarios(open): void {
  test("a pod waits for its claim to exist and to be bound, then goes where its volume is", async () => {
    const { c } = await open();
    await c.addPod("web", { claims: ["data"] });
    await c.untilRefused("web", 'persistentvolumeclaim "data" not found');
    await c.addClaim("data");
    await c.untilRefused("web", "pod has unbound immediate PersistentVolumeClaims");
    await c.addVolume("b", at(NODE_B));
    expect(await c.nodeOf("web")).toBe(NODE_B);
    await c.addPod("elsewhere", { claims: ["data"], on: NODE_A });
    await c.untilRefused("elsewhere", "1 node(s) didn't match PersistentVolume's node affinity");
  });

  test("a delayed claim stays unbound until it has a pod, and gets a volume on that pod's node", async () => {
    const { c, s } = await open();
    await c.addClass(DELAYED);
    await c.addVolume("a", at(NODE_A));
    await c.addClaim("data");
    await s.untilEvent("data", "Normal WaitForFirstConsumer waiting for first consumer to be created before binding");
    await c.addPod("web", { claims: ["data"], on: NODE_B });
    await c.untilRefused("web", `1 ${NO_VOLUME}`);
    await s.untilEvent("data", "Normal WaitForPodScheduled waiting for pod web to be scheduled");
    await c.addVolume("b", { ...at(NODE_B), size: "5Gi" });
    expect([await c.nodeOf("web"), await c.volumeOf("data")]).toEqual([NODE_B, "b"]);
  });

  test("all of a pod's claims must find volumes on one node", async () => {
    const { c } = await open();
    await c.addClass(DELAYED);
    await c.addVolume("a", { ...at(NODE_A), size: "5Gi" });
    await c.addVolume("small", at(NODE_B));
    await c.addVolume("large", { ...at(NODE_B), size: "5Gi" });
    await c.addClaim("large", { size: "2Gi" });
    await c.addClaim("small");
    await c.addPod("web", { claims: ["large", "small"] });
    expect(await c.nodeOf("web")).toBe(NODE_B);
    expect([await c.volumeOf("small"), await c.volumeOf("large")]).toEqual(["small", "large"]);
  });

  test("pods that come at once share no volume", async () => {
    const { c } = await open();
    await c.addClass(DELAYED);
    const names = [..."abcdef"];
    const nodeFor = (name) => (name < "d" ? NODE_A : NODE_B);
    await Promise.all(names.flatMap((name) => [c.addVolume(name, at(nodeFor(name))), c.addClaim(name)]));
    await Promise.all(names.map((name) => c.addPod(name, { claims: [name] })));
    const volumes = await Promise.all(names.map((name) => c.volumeOf(name)));
    expect(volumes.toSorted()).toEqual(names);
    expect(await Promise.all(names.map((name) => c.nodeOf(name)))).toEqual(volumes.map(nodeFor));
  });

  test("a volume is made where the class allows, for all the pods of its claim", async () => {
    const { c, s } = await open();
    const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: [NODE_B] }] }];
    await c.addClass({ ...DELAYED, provisioner: DRIVER, parameters: { zonal: "yes" }, allowedTopologies });
    await c.addClaim("data");
    await Promise.all(["one", "two"].map((name) => c.addPod(name, { claims: ["data"] })));
    expect([await c.nodeOf("one"), await c.nodeOf("two")]).toEqual([NODE_B, NODE_B]);
    await s.until(CLAIMS, "data", {
      metadata: { annotations: { [SELECTED_NODE]: NODE_B } },
      status: { phase: "Bound" },
    });
  });

  test("a node is chosen by its published capacity, and anew when the provisioner gives it up", async () => {
    const { c, s } = await open();
    const provisioner = c.deviceDriver;
    await s.create(CSI_DRIVERS, provisioner, { spec: { storageCapacity: true } });
    await c.addClass({ ...DELAYED, provisioner });
    const publish = (zone, sizes) =>
      s.create(CSI_STORAGE_CAPACITIES, zone, {
        storageClassName: c.name,
        nodeTopology: { matchLabels: { [ZONE]: zone } },
        ...sizes,
      });
    await publish(NODE_A, { capacity: "100Gi", maximumVolumeSize: "1Gi" });
    await c.addClaim("data", { size: "2Gi" });
    await c.addPod("web", { claims: ["data"] });
    await c.untilRefused("web", "2 node(s) did not have enough free storage");
    await publish(NODE_B, { capacity: "2Gi" });
    await s.until(CLAIMS, "data", { metadata: { annotations: { [SELECTED_NODE]: NODE_B } } });
    await s.untilEvent("data", expect.stringMatching("^Normal ExternalProvisioning"));
    expect((await s.get(PODS, "web")).spec.nodeName).toBeUndefined();

    await s.delete(CSI_STORAGE_CAPACITIES, NODE_B);
    await s.patch(CSI_STORAGE_CAPACITIES, NODE_A, { maximumVolumeSize: "2Gi" });
    // The scheduler may pick the same node again until it has seen the new capacities.
    await vi.waitFor(async () => {
      const { annotations, resourceVersion } = (await s.get(CLAIMS, "data")).metadata;
      const withdrawal = { metadata: { resourceVersion, annotations: { [SELECTED_NODE]: null } } };
      if (annotations[SELECTED_NODE] === NODE_B) await s.patch(CLAIMS, "data", withdrawal);
      expect(annotations[SELECTED_NODE]).toBe(NODE_A);
    }, 30_000);
    await c.addVolume("made", { size: "2Gi", claimRef: { namespace: c.name, name: "data" } });
    expect(await c.nodeOf("web")).toBe(NODE_A);
  });

  test("a volume's zone label keeps its pods there", async () => {
    const { c } = await open();
    await c.addVolume("zonal", { metadata: { labels: { "failure-domain.beta.kubernetes.io/zone": `x__${NODE_B}` } } });
    await c.addClaim("data");
    await c.addPod("elsewhere", { claims: ["data"], on: NODE_A });
    await c.untilRefused("elsewhere", "1 node(s) had no available volume zone");
    await c.addPod("web", { claims: ["data"] });
    expect(await c.nodeOf("web")).toBe(NODE_B);
  });

  test("a ReadWriteOncePod claim has one pod at a time, and a more important pod takes it", async () => {
    const { c, s } = await open();
    await s.create(PRIORITY_CLASSES, c.name, { value: 10 });
    await c.addClass({ provisioner: DRIVER });
    // Upstream picks its victims by the claim's name alone, so no other namespace may use it.
    await c.addClaim("sole", { accessModes: ["ReadWriteOncePod"] });
    await c.addPod("first", { claims: ["sole"] });
    await c.nodeOf("first");
    await c.addPod("second", { claims: ["sole"], metadata: { annotations: { [SLOW_TO_STOP]: "yes" } } });
    await c.untilRefused(
      "second",
      "2 node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode",
    );
    await c.removePod("first");
    await c.nodeOf("second");
    await c.addPod("urgent", { claims: ["sole"], priorityClassName: c.name });
    await s.untilEvent("second", expect.stringMatching("^Normal Preempted"));
    expect(
      (await s.until(PODS, "urgent", { status: { nominatedNodeName: expect.any(String) } })).spec.nodeName,
    ).toBeUndefined();
    await s.patch(PODS, "second", { metadata: { annotations: null } });
    await c.nodeOf("urgent");
  });

  test("a disk that pods name directly has one writer on a node", async () => {
    const { c } = await open();
    const iscsi = { targetPortal: "192.0.2.1:3260", iqn: `iqn.2001-04.example.proa:${c.name}`, lun: 0 };
    const add = (name, readOnly) =>
      c.addPod(name, { on: NODE_A, volumes: [{ name: "d", iscsi: { ...iscsi, readOnly } }] });
    for (const name of ["reader-1", "reader-2"]) await add(name, true).then(() => c.nodeOf(name));
    await add("writer", false);
    await c.untilRefused("writer", "1 node(s) had no available disk");
    for (const name of ["reader-1", "reader-2"]) await c.removePod(name);
    await c.nodeOf("writer");
  });

  test("a node takes no more of a driver's volumes than the driver says", async () => {
    const { c, s } = await open();
    const driver = c.deviceDriver;
    await s.create(CSI_DRIVERS, driver, { spec: { attachRequired: false } });
    await s.create(CSI_NODES, NODE_A, {
      spec: { drivers: [{ name: driver, nodeID: "a", allocatable: { count: 1 } }] },
    });
    for (const name of ["one", "two"]) {
      await c.addVolume(name, { csi: { driver, volumeHandle: name } });
      await c.addClaim(name, { volumeName: c.global(name) });
    }
    for (const name of ["first", "sharer"])
      await c.addPod(name, { claims: ["one"], on: NODE_A }).then(() => c.nodeOf(name));
    await c.addPod("second", { claims: ["two"], on: NODE_A });
    await c.untilRefused("second", "1 node(s) exceed max volume count");
    for (const name of ["first", "sharer"]) await c.removePod(name);
    await c.nodeOf("second");

    // A volume that is still attached counts without a pod.
    const source = { persistentVolumeName: c.global("two") };
    await s.create(VOLUME_ATTACHMENTS, c.name, { spec: { attacher: driver, nodeName: NODE_A, source } });
    await c.addPod("third", { claims: ["one"], on: NODE_A });
    await c.untilRefused("third", "1 node(s) exceed max volume count");
    await c.removePod("second");
    await s.delete(VOLUME_ATTACHMENTS, c.name);
    await c.nodeOf("third");
    await s.delete(CSI_NODES, NODE_A);
  });
}
