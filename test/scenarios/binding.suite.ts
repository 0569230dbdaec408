import { expect, test } from "vitest";
import { PODS } from "../../internal/api/generated/core-v1.ts";
import { STORAGE_CLASSES, VOLUME_ATTRIBUTES_CLASSES } from "../../internal/api/generated/storage-v1.ts";
import { CLAIMS, VOLUMES } from "../support/scenario-claims.ts";
import { DRIVER } from "../support/simulated-storage.ts";

const event = (start) => expect.stringMatching(`^${start}`);

export function bindingScenarios(open): void {
  test("a claim gets the smallest volume that is large enough, and both say so", async () => {
    const { c, s } = await open();
    for (const size of ["1Gi", "5Gi", "2200M", "3Gi"]) await c.addVolume(size.toLowerCase(), { size });
    const { metadata } = await c.addClaim("data", { size: "2Gi" });
    expect(await c.volumeOf("data")).toBe("2200m");
    const byController = { "pv.kubernetes.io/bound-by-controller": "yes" };
    const claim = await s.get(CLAIMS, "data");
    expect(claim.metadata.annotations).toEqual({ ...byController, "pv.kubernetes.io/bind-completed": "yes" });
    expect(claim.status).toEqual({ phase: "Bound", accessModes: ["ReadWriteOnce"], capacity: { storage: "2200M" } });
    expect(await c.untilPhase("2200m", "Bound")).toMatchObject({
      metadata: { annotations: byController },
      spec: { claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", name: "data", uid: metadata.uid } },
    });
  });

  test("a claim waits for a volume of its class, access modes, volume mode, labels and attributes", async () => {
    const { c, s } = await open();
    const csi = (volumeHandle) => ({ driver: "none.proa.example", volumeHandle });
    const modes = { accessModes: ["ReadWriteOnce", "ReadOnlyMany"], volumeMode: "Block" };
    await s.create(VOLUME_ATTRIBUTES_CLASSES, c.name, { driverName: "none.proa.example", parameters: { a: "b" } });
    const right = { ...modes, volumeAttributesClassName: c.name, metadata: { labels: { tier: "fast" } } };
    const wrong = {
      class: { storageClassName: "other" },
      access: { accessModes: ["ReadWriteOnce"] },
      mode: { volumeMode: "Filesystem" },
      labels: { metadata: {} },
      attributes: { volumeAttributesClassName: undefined },
    };
    for (const [name, flaw] of Object.entries(wrong)) await c.addVolume(name, { ...right, csi: csi(name), ...flaw });
    await c.addClaim("data", {
      ...modes,
      volumeAttributesClassName: c.name,
      selector: { matchLabels: { tier: "fast" } },
    });
    await s.untilEvent("data", `Warning ProvisioningFailed storageclass.storage.k8s.io "${c.name}" not found`);
    await c.addVolume("right", { ...right, csi: csi("right"), size: "9Gi" });
    expect(await c.volumeOf("data")).toBe("right");
    expect((await s.get(CLAIMS, "data")).status.currentVolumeAttributesClassName).toBe(c.name);
  });

  test("a volume with further access modes is the last choice", async () => {
    const { c } = await open();
    await c.addVolume("shared", { accessModes: ["ReadWriteOnce", "ReadWriteMany"] });
    await c.addVolume("plain", { size: "9Gi" });
    await c.addClaim("first");
    expect(await c.volumeOf("first")).toBe("plain");
    await c.addClaim("second");
    expect(await c.volumeOf("second")).toBe("shared");
  });

  test("claims that come at once get a volume each", async () => {
    const { c } = await open();
    const names = [..."abcdefgh"];
    await Promise.all(names.map((name) => c.addVolume(name)));
    await Promise.all(names.map((name) => c.addClaim(name)));
    expect((await Promise.all(names.map((name) => c.volumeOf(name)))).sort()).toEqual(names);
  });

  test("a reserved volume goes to its claim alone, whatever its class", async () => {
    const { c, s } = await open();
    await c.addVolume("kept", {
      size: "9Gi",
      storageClassName: "other",
      claimRef: { namespace: c.name, name: "chosen" },
    });
    await c.addClaim("rival", { storageClassName: "other", volumeName: c.global("kept") });
    await s.untilEvent(
      "rival",
      `Warning FailedBinding volume "${c.global("kept")}" already bound to a different claim.`,
    );
    await c.addVolume("free");
    await c.addClaim("chosen");
    expect(await c.volumeOf("chosen")).toBe("kept");
    expect((await s.get(VOLUMES, c.global("kept"))).metadata.annotations).toBeUndefined();
  });

  test("a claim that names a volume gets it only if it fits", async () => {
    const { c, s } = await open();
    const volumeName = c.global("named");
    await c.addClaim("large", { size: "2Gi", volumeName });
    await c.addVolume("named");
    await s.untilEvent(
      "large",
      `Warning VolumeMismatch Cannot bind to requested volume "${volumeName}": requested PV is too small`,
    );
    await c.addClaim("small", { volumeName });
    expect(await c.volumeOf("small")).toBe("named");
    expect((await s.get(CLAIMS, "small")).metadata.annotations).toEqual({ "pv.kubernetes.io/bind-completed": "yes" });
  });

  test("a Retain volume is released, keeps its data, and serves another claim only once its claimRef is gone", async () => {
    const { c, s, disks } = await open();
    await c.addClass({ provisioner: DRIVER, reclaimPolicy: "Retain" });
    await c.addClaim("data");
    const volumeName = await c.volumeOf("data");
    await s.delete(CLAIMS, "data");
    await s.untilGone(CLAIMS, "data");
    await c.addClaim("data", { volumeName });
    await c.untilPhase(volumeName, "Released");
    await s.untilEvent("data", event("Warning FailedBinding"));
    await s.patch(VOLUMES, volumeName, { spec: { claimRef: null } });
    expect(await c.volumeOf("data")).toBe(volumeName);
    expect(disks).toContain(volumeName);
  });

  test("a provisioner is asked by annotations, and deletes the volume after its claim", async () => {
    const { c, s, disks } = await open();
    await c.addClaim("data");
    await c.addClass({ provisioner: DRIVER });
    const volumeName = await c.volumeOf("data");
    expect((await s.get(CLAIMS, "data")).metadata.annotations).toMatchObject({
      "volume.kubernetes.io/storage-provisioner": DRIVER,
      "volume.beta.kubernetes.io/storage-provisioner": DRIVER,
    });
    await s.delete(CLAIMS, "data");
    await s.untilGone(VOLUMES, volumeName);
    expect(disks).not.toContain(volumeName);
  });

  test("a volume that nobody can delete or recycle fails, and stays", async () => {
    const { c, s } = await open();
    const source = {
      hostPath: undefined,
      iscsi: { targetPortal: "192.0.2.1:3260", iqn: "iqn.2001-04.example.proa:a", lun: 0 },
    };
    for (const policy of ["Delete", "Recycle"]) {
      const name = policy.toLowerCase();
      await c.addVolume(name, { ...source, persistentVolumeReclaimPolicy: policy });
      await c.addClaim(name);
      expect(await c.volumeOf(name)).toBe(name);
      await s.delete(CLAIMS, name);
      expect((await c.untilPhase(name, "Failed")).status.message).toMatch(/recycle|delet/i);
    }
  });

  test("a volume that was held for a claim which took another is set free", async () => {
    const { c, s } = await open();
    await c.addVolume("taken");
    const { metadata } = await c.addClaim("data");
    await c.volumeOf("data");
    const claimRef = { namespace: c.name, name: "data", uid: metadata.uid };
    await c.addVolume("picked", {
      claimRef,
      metadata: { annotations: { "pv.kubernetes.io/bound-by-controller": "yes" } },
    });
    await c.addVolume("reserved", { claimRef });
    expect((await c.untilPhase("picked", "Available")).spec.claimRef).toBeUndefined();
    expect((await c.untilPhase("reserved", "Available")).spec.claimRef).toEqual({ namespace: c.name, name: "data" });
    expect((await s.get(CLAIMS, "data")).spec.volumeName).toBe(c.global("taken"));
  });

  test("a bound volume outlasts its deletion; a claim whose volume is forced away is lost until it is back", async () => {
    const { c, s } = await open();
    await c.addVolume("only");
    await c.addClaim("data");
    await c.volumeOf("data");
    await s.delete(VOLUMES, c.global("only"));
    await s.patch(VOLUMES, c.global("only"), { metadata: { finalizers: null } });
    expect((await s.until(CLAIMS, "data", { status: { phase: "Lost" } })).status).toEqual({ phase: "Lost" });
    await s.untilEvent("data", event("Warning ClaimLost"));
    await c.addVolume("only");
    expect(await c.volumeOf("data")).toBe("only");
  });

  test("a claim without a class gets the default one when that appears; one with the empty class does not", async () => {
    const { c, s } = await open();
    await c.addClaim("empty", { storageClassName: "", size: "99Ti" });
    await c.addClaim("unset", { storageClassName: undefined, size: "99Ti" });
    const message = "no persistent volumes available for this claim and no storage class is set";
    await s.untilEvent("unset", `Normal FailedBinding ${message}`);
    const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
    await c.addClass({ provisioner: DRIVER, metadata: { annotations } });
    await s.until(CLAIMS, "unset", { spec: { storageClassName: c.name }, status: { phase: "Bound" } });
    await s.delete(STORAGE_CLASSES, c.name);
    expect(await s.get(CLAIMS, "empty")).toMatchObject({
      spec: { storageClassName: "" },
      status: { phase: "Pending" },
    });
  });

  test("a claim that grows waits for its resizer, and keeps its size until that reports", async () => {
    const { c, s } = await open();
    await c.addClass({ provisioner: DRIVER, allowVolumeExpansion: true });
    await c.addClaim("data");
    const volumeName = await c.volumeOf("data");
    await s.patch(CLAIMS, "data", { spec: { resources: { requests: { storage: "2Gi" } } } });
    await s.untilEvent("data", "Normal ExternalExpanding waiting for an external controller to expand this PVC");
    await s.patch(VOLUMES, volumeName, { spec: { capacity: { storage: "2Gi" }, accessModes: ["ReadWriteMany"] } });
    const { status } = await s.until(CLAIMS, "data", { status: { accessModes: ["ReadWriteMany"] } });
    expect(status.capacity).toEqual({ storage: "1Gi" });
  });

  test.each(["Background", "Foreground"])("an ephemeral volume's claim goes with its pod (%s)", async (policy) => {
    const { c, s } = await open();
    await c.addClass({ provisioner: DRIVER });
    const volumeClaimTemplate = { metadata: { labels: { a: "b" } }, spec: c.claimSpec() };
    const { metadata } = await c.addPod("web", { volumes: [{ name: "tmp", ephemeral: { volumeClaimTemplate } }] });
    await c.nodeOf("web");
    const owner = { kind: "Pod", uid: metadata.uid, controller: true, blockOwnerDeletion: true };
    const { spec } = await s.until(CLAIMS, "web-tmp", { metadata: { labels: { a: "b" }, ownerReferences: [owner] } });
    await s.delete(PODS, "web", policy);
    await s.untilGone(PODS, "web");
    await s.untilGone(VOLUMES, spec.volumeName);
  });

  test("an ephemeral volume never takes over another's claim", async () => {
    const { c, s } = await open();
    await c.addClass({ provisioner: DRIVER });
    await c.addClaim("web-tmp");
    await c.volumeOf("web-tmp");
    await c.addPod("web", { volumes: [{ name: "tmp", ephemeral: { volumeClaimTemplate: { spec: c.claimSpec() } } }] });
    const why = `PVC ${c.name}/web-tmp was not created for pod ${c.name}/web (pod is not owner)`;
    await s.untilEvent("web", `Warning FailedBinding ephemeral volume tmp: ${why}`);
    await c.untilRefused("web", why);
    await s.delete(CLAIMS, "web-tmp");
    await c.nodeOf("web");
  });
}
