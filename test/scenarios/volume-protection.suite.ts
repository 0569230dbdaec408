import { expect, test } from "vitest";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES, PODS } from "../../internal/api/generated/core-v1.ts";
import { VOLUME_ATTRIBUTES_CLASSES } from "../../internal/api/generated/storage-v1.ts";
import { podOf, type Scenario } from "../support/scenario.ts";

const SPEC = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };

export function volumeProtectionScenarios(open: () => Promise<Scenario>): void {
  test("a deleted claim outlasts its pod, and a deleted class of attributes its claim", async () => {
    const scenario = await open();
    const name = scenario.namespace;
    await scenario.create(VOLUME_ATTRIBUTES_CLASSES, name, { driverName: "example.com", parameters: { a: "b" } });
    await scenario.create(PERSISTENT_VOLUME_CLAIMS, "used", { spec: { ...SPEC, volumeAttributesClassName: name } });
    await scenario.create(PERSISTENT_VOLUME_CLAIMS, "unused", { spec: SPEC });
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "used" } }];
    await scenario.create(PODS, "user", podOf("one", { spec: { volumes } }));
    await scenario.until(PODS, "user", { status: { phase: "Running" } });

    await scenario.delete(VOLUME_ATTRIBUTES_CLASSES, name);
    for (const claim of ["used", "unused"]) await scenario.delete(PERSISTENT_VOLUME_CLAIMS, claim);
    await scenario.untilGone(PERSISTENT_VOLUME_CLAIMS, "unused");
    expect(await scenario.get(PERSISTENT_VOLUME_CLAIMS, "used")).toBeDefined();
    expect(await scenario.get(VOLUME_ATTRIBUTES_CLASSES, name)).toBeDefined();
    await scenario.delete(PODS, "user");
    await scenario.untilGone(PERSISTENT_VOLUME_CLAIMS, "used");
    await scenario.untilGone(VOLUME_ATTRIBUTES_CLASSES, name);
  });

  test("a deleted volume that is not bound goes", async () => {
    const scenario = await open();
    const spec = { accessModes: SPEC.accessModes, capacity: { storage: "1Mi" }, hostPath: { path: "/data" } };
    const { metadata } = await scenario.create(PERSISTENT_VOLUMES, scenario.namespace, { spec });
    expect(metadata.finalizers).toEqual(["kubernetes.io/pv-protection"]);
    await scenario.delete(PERSISTENT_VOLUMES, metadata.name);
    await scenario.untilGone(PERSISTENT_VOLUMES, metadata.name);
  });
}
