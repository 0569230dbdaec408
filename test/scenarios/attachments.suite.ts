import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { NODES } from "../../internal/api/generated/core-v1.ts";
import { CSI_DRIVERS, VOLUME_ATTACHMENTS } from "../../internal/api/generated/storage-v1.ts";
import { mostAtOnce } from "../support/scenario-claims.ts";
import { addStorageNode, DRIVER, NODE_A, NODE_B } from "../support/simulated-storage.ts";

/** A bound claim `data` on a CSI volume, with ways to see where it is attached and to stand in for a kubelet. */
export async function addDisk(c, { driver = DRIVER, accessModes = ["ReadWriteOnce"] } = {}) {
  await c.addVolume("disk", { accessModes, csi: { driver, volumeHandle: c.name } });
  await c.addClaim("data", { accessModes });
  await c.volumeOf("data");
  const id = `kubernetes.io/csi/${driver}^${c.name}`;
  const isOurs = ({ spec }) => spec.source.persistentVolumeName === c.global("disk");
  const places = async () => ({
    attachments: (await c.s.list(VOLUME_ATTACHMENTS))
      .filter(isOurs)
      .map(({ spec }) => spec.nodeName)
      .sort(),
    reports: (await c.s.list(NODES))
      .filter(({ status }) => status.volumesAttached?.some(({ name }) => name === id))
      .map(({ metadata }) => metadata.name)
      .sort(),
  });
  return {
    places,
    attachmentOn: (node) => `csi-${createHash("sha256").update(`${c.name}${driver}${node}`).digest("hex")}`,
    heldBy: (attachment) => (isOurs(attachment) ? [id] : []),
    untilOn: (...nodes) => expect.poll(places).toEqual({ attachments: nodes, reports: nodes }),
    setInUse: (node, isInUse) => c.s.patch(NODES, node, { status: { volumesInUse: isInUse ? [id] : null } }, "status"),
  };
}

export function attachmentScenarios(open): void {
  test("a volume follows its pod to another node, once the first has unmounted it", async () => {
    const { c, s } = await open();
    await using record = await s.record(VOLUME_ATTACHMENTS);
    const disk = await addDisk(c);
    await disk.setInUse(NODE_A, true);
    await c.addPod("old", { claims: ["data"], on: NODE_A });
    await disk.untilOn(NODE_A);
    await s.until(VOLUME_ATTACHMENTS, disk.attachmentOn(NODE_A), { spec: { attacher: DRIVER } });
    const volume = `volume "${c.global("disk")}"`;
    await s.untilEvent("old", `Normal SuccessfulAttachVolume AttachVolume.Attach succeeded for ${volume} `);

    const refusal = `Warning FailedAttachVolume Multi-Attach error for ${volume} Volume is already`;
    await c.addPod("early", { claims: ["data"], on: NODE_B });
    await s.untilEvent("early", `${refusal} used by pod(s) old`);
    await c.removePod("early");
    await c.removePod("old");
    await c.addPod("new", { claims: ["data"], on: NODE_B });
    await c.nodeOf("new");
    expect(await disk.places()).toEqual({ attachments: [NODE_A], reports: [NODE_A] });
    await disk.setInUse(NODE_A, false);
    await disk.untilOn(NODE_B);
    await c.removePod("new");
    await disk.untilOn();
    expect(mostAtOnce(await record.seen(), disk.heldBy)).toBe(1);
  });

  test("a ReadWriteMany volume is attached wherever it is needed", async () => {
    const { c } = await open();
    const disk = await addDisk(c, { accessModes: ["ReadWriteMany"] });
    for (const node of [NODE_A, NODE_B]) await c.addPod(node, { claims: ["data"], on: node });
    await disk.untilOn(NODE_A, NODE_B);
    await c.removePod(NODE_A);
    await disk.untilOn(NODE_B);
  });

  test("a node hears of a volume only once it is attached, and its pod hears why it is not", async () => {
    const { c, s } = await open();
    const disk = await addDisk(c, { driver: c.deviceDriver });
    await c.addPod("web", { claims: ["data"], on: NODE_A });
    const name = disk.attachmentOn(NODE_A);
    await s.until(VOLUME_ATTACHMENTS, name, {});
    await s.patch(VOLUME_ATTACHMENTS, name, { status: { attachError: { message: "no slot" } } }, "status");
    await s.untilEvent(
      "web",
      `Warning FailedAttachVolume AttachVolume.Attach failed for volume "${c.global("disk")}" : no slot`,
    );
    expect((await disk.places()).reports).toEqual([]);
    await s.patch(VOLUME_ATTACHMENTS, name, { status: { attached: true, attachError: null } }, "status");
    await disk.untilOn(NODE_A);
  });

  test("a driver that needs no attaching gets no attachment", async () => {
    const [{ c, s }, { c: later }] = [await open(), await open()];
    await s.create(CSI_DRIVERS, c.deviceDriver, { spec: { attachRequired: false } });
    const [disk, laterDisk] = [await addDisk(c, { driver: c.deviceDriver }), await addDisk(later)];
    for (const each of [c, later]) await each.addPod("web", { claims: ["data"], nodeName: NODE_A });
    await laterDisk.untilOn(NODE_A);
    expect(await disk.places()).toEqual({ attachments: [], reports: [] });
  });

  test("a node that is out of service loses a volume that it still has mounted", async () => {
    const { c, s } = await open();
    const disk = await addDisk(c);
    await addStorageNode(s.client, c.name);
    await disk.setInUse(c.name, true);
    await c.addPod("old", { claims: ["data"], on: c.name });
    await disk.untilOn(c.name);
    await c.addPod("new", { claims: ["data"], on: NODE_B });
    await s.patch(NODES, c.name, {
      spec: { taints: [{ key: "node.kubernetes.io/out-of-service", effect: "NoExecute" }] },
    });
    await disk.untilOn(NODE_B);
    await s.delete(NODES, c.name);
  });
}
