import { expect } from "vitest";
import { CONFIG_MAPS, NAMESPACES, PODS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { ignoring } from "../../../internal/api/status.ts";
import { patchStrategically } from "../node/parts.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";

const HOLD = "conformance.proa.test/hold";

conforms("f4b329 702c84 15c049", "a namespace and its status are patched and updated", async (t) => {
  const name = t.namespace;
  await patchStrategically(t, NAMESPACES, name, { metadata: { labels: { step: "patched" } } });
  expect((await t.get(NAMESPACES, name)).metadata.labels.step).toBe("patched");
  await t.update(NAMESPACES, name, ({ metadata }) => Object.assign(metadata.labels, { step: "updated" }));
  expect((await t.get(NAMESPACES, name)).metadata.labels.step).toBe("updated");

  const readStatus = async () => (await t.client.get(NAMESPACES, { name }, { subresource: "status" })).status;
  expect(await readStatus()).toEqual({ phase: "Active" });
  const [patched, updated] = ["Patched", "Updated"].map((type) => ({
    type,
    status: "True",
    reason: "Tried",
    message: type,
  }));
  const patch = { metadata: { annotations: { through: "status" } }, status: { conditions: [patched] } };
  expect(await t.patch(NAMESPACES, name, patch, "status")).toMatchObject(patch);
  await t.update(NAMESPACES, name, ({ status }) => status.conditions.push(updated), "status");
  expect(await readStatus()).toMatchObject({ phase: "Active", conditions: [patched, updated] });
});

conforms("3f1413", "a namespace takes a finalizer, and gives it up", async (t) => {
  const finalize = async (finalizers) => {
    const namespace = { ...(await t.get(NAMESPACES, t.namespace)), spec: { finalizers } };
    const { spec } = await t.client.update(NAMESPACES, namespace, { subresource: "finalize" });
    expect([spec, (await t.get(NAMESPACES, t.namespace)).spec]).toEqual([{ finalizers }, { finalizers }]);
  };
  try {
    await finalize(["kubernetes", HOLD]);
  } finally {
    await finalize(["kubernetes"]);
  }
});

conforms("038361 27a3ca 44c9c4", "a namespace loses its pods before all else, and made again is empty", async (t) => {
  const release = () => ignoring("NotFound", t.patch(PODS, "held", { metadata: { finalizers: null } }));
  t.defer(release);
  await t.startPod("held", { containers: [container("main")] }, { finalizers: [HOLD] });
  await t.create(CONFIG_MAPS, "settings", { data: { key: "value" } });
  await t.create(SERVICES, "web", { spec: { selector: { app: "web" }, ports: [{ port: 80 }] } });

  expect((await t.delete(NAMESPACES, t.namespace)).status.phase).toBe("Terminating");
  await t.untilCondition(NAMESPACES, t.namespace, "NamespaceDeletionContentFailure", { status: "False" });
  await t.until(PODS, "held", { metadata: { deletionTimestamp: expect.any(String) }, status: { phase: "Succeeded" } });
  for (const kept of [await t.get(CONFIG_MAPS, "settings"), await t.get(SERVICES, "web")]) {
    expect(kept.metadata).not.toHaveProperty("deletionTimestamp");
  }

  await release();
  await t.untilGone(NAMESPACES, t.namespace);
  await t.create(NAMESPACES, t.namespace);
  expect([await t.list(PODS), await t.list(SERVICES), await t.get(CONFIG_MAPS, "settings")]).toEqual([
    [],
    [],
    undefined,
  ]);
});
