import { expect } from "vitest";
import { NODES } from "../../internal/api/generated/core-v1.ts";
import { RESOURCE_CLAIMS } from "../../internal/api/generated/resource-v1.ts";
import { STORAGE_CLASSES, VOLUME_ATTACHMENTS } from "../../internal/api/generated/storage-v1.ts";
import { CLAIMS, DELAYED, devicesHeldBy, mostAtOnce, VOLUMES } from "../support/scenario-claims.ts";
import { DRIVER, NODE_A, NODE_B } from "../support/simulated-storage.ts";
import { FROM_TEMPLATE } from "./devices.suite.ts";

/**
 * The whole lives of a Delete volume, a Retain volume, a volume made by hand and a device, which move with their pod to
 * another node. It needs a cluster of its own. `record` is as a scenario's.
 */
export async function expectExactLives(c, disks, record = (resource) => c.s.record(resource)) {
  const { s } = c;
  await using attachments = await record(VOLUME_ATTACHMENTS);
  await using deviceClaims = await record(RESOURCE_CLAIMS);
  await using volumes = await record(VOLUMES);
  await c.addClass(DELAYED);
  await c.addVolume("static");
  await c.addClaim("static");
  for (const reclaimPolicy of ["Delete", "Retain"]) {
    const name = reclaimPolicy.toLowerCase();
    await s.create(STORAGE_CLASSES, name, { ...DELAYED, provisioner: DRIVER, reclaimPolicy });
    await c.addClaim(name, { storageClassName: name });
  }
  await c.addDeviceClass();
  await c.addSlice("shared", { only: {} }, { allNodes: true });
  await c.addTemplate("gpu");
  const claims = ["static", "delete", "retain"];
  const reports = async () => (await s.list(NODES)).map(({ status }) => status.volumesAttached?.length ?? 0);

  await c.addPod("old", { claims, on: NODE_A, ...FROM_TEMPLATE });
  await c.nodeOf("old");
  await expect.poll(reports).toEqual([2, 0]);
  await c.addPod("new", { claims, on: NODE_B, ...FROM_TEMPLATE });
  await c.untilRefused("new", "cannot allocate all claims");
  await c.removePod("old");
  await expect.poll(reports).toEqual([0, 2]);
  await c.removePod("new");

  const retained = await c.volumeOf("retain");
  for (const name of claims) await s.delete(CLAIMS, name);
  for (const resource of [CLAIMS, RESOURCE_CLAIMS, VOLUME_ATTACHMENTS]) await s.untilCount(resource, 0);
  await s.untilCount(VOLUMES, 2);
  for (const name of ["static", retained]) await c.untilPhase(name, "Released");
  expect([[...disks], await reports()]).toEqual([[retained], [0, 0]]);

  const made = async (kind) => (await kind.seen()).filter(({ type }) => type === "ADDED").length;
  expect([await made(volumes), await made(attachments), await made(deviceClaims)]).toEqual([3, 4, 2]);
  expect(mostAtOnce(await attachments.seen(), ({ spec }) => [spec.source.persistentVolumeName])).toBe(1);
  expect(mostAtOnce(await deviceClaims.seen(), devicesHeldBy)).toBe(1);
}
