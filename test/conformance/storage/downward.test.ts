import { expect } from "vitest";
import { NODES, PODS } from "../../../internal/api/generated/core-v1.ts";
import { unitsOf } from "../../../internal/api/quantity.ts";
import { conforms } from "../support/conforms.ts";
import { fieldFile, projection, readVolumes, resourceFile } from "./volumes.ts";

const plain = (items, defaultMode?: number) => ({ downwardAPI: { items, defaultMode } });
const projected = (items, defaultMode?: number) => projection([{ downwardAPI: { items } }], defaultMode);

for (const [ids, title, sourceOf] of [
  ["59ab41 b15ef7 291ccb 9bcb61 8c39b4 555985 ef5f7d", "a downwardAPI volume", plain],
  ["55eb2f e744ed 66dfdd 2d6409 cd23e5 79db40 c8584d", "a downwardAPI projection", projected],
]) {
  conforms(ids, `${title} gives the pod's name, requests and limits, in the modes asked for`, async (t) => {
    const name = fieldFile("name", "metadata.name");
    const sources = {
      usual: sourceOf([name]),
      strict: sourceOf([name], 0o400),
      mixed: sourceOf([name, { ...name, path: "strict", mode: 0o400 }]),
      amounts: sourceOf(["limits.cpu", "limits.memory", "requests.cpu", "requests.memory"].map(resourceFile)),
    };
    const resources = { requests: { cpu: "20m", memory: "24Mi" }, limits: { cpu: "1200m", memory: "80Mi" } };
    expect(await readVolumes(t, "reader", sources, { resources })).toEqual({
      "usual/name": "644 reader",
      "strict/name": "400 reader",
      "mixed/name": "644 reader",
      "mixed/strict": "400 reader",
      // Cores are rounded up.
      "amounts/limits.cpu": "644 2",
      "amounts/requests.cpu": "644 1",
      "amounts/limits.memory": `644 ${80 * 2 ** 20}`,
      "amounts/requests.memory": `644 ${24 * 2 ** 20}`,
    });
  });
}

conforms("240d88 8824da e3f387 49d5f8", "a limit that is not set reads as all that the node can give", async (t) => {
  const items = ["limits.cpu", "limits.memory"].map(resourceFile);
  const files = await readVolumes(t, "reader", { plain: plain(items), projected: projected(items) });
  const { spec } = await t.get(PODS, "reader");
  const { cpu, memory } = (await t.get(NODES, spec.nodeName)).status.allocatable;
  expect(files).toEqual({
    "plain/limits.cpu": `644 ${unitsOf(cpu)}`,
    "plain/limits.memory": `644 ${unitsOf(memory)}`,
    "projected/limits.cpu": `644 ${unitsOf(cpu)}`,
    "projected/limits.memory": `644 ${unitsOf(memory)}`,
  });
});
