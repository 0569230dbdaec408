import { expect, test } from "vitest";
import { planCsiVolume } from "./plan.ts";

const pod = { metadata: { namespace: "default", name: "a", uid: "1" }, spec: { securityContext: { fsGroup: 7 } } };

function plan({ accessMode = "ReadWriteOnce", fsType = "ext4", readOnly = false, settings, capabilities = [] }) {
  const persistentVolume = { spec: { accessModes: [accessMode], csi: { driver: "d", volumeHandle: "h", fsType } } };
  return planCsiVolume({ pod, persistentVolume, readOnly }, {}, settings, { capabilities: new Set(capabilities) });
}

test.each([
  [{}, true],
  [{ accessMode: "ReadWriteOncePod" }, true],
  [{ accessMode: "ReadWriteMany" }, false],
  [{ fsType: "" }, false],
  [{ readOnly: true, settings: { fsGroupPolicy: "File" } }, false],
  [{ accessMode: "ReadWriteMany", fsType: "", settings: { fsGroupPolicy: "File" } }, true],
  [{ settings: { fsGroupPolicy: "None" } }, false],
])("with %j, whether the kubelet applies fsGroup is %s", (given, changesOwner) => {
  expect(plan(given)).toMatchObject({ changesOwner, volumeCapability: { mount: { volumeMountGroup: "" } } });
});

test("a driver that can mount for a group is left to do that", () => {
  expect(plan({ capabilities: ["VOLUME_MOUNT_GROUP"] })).toMatchObject({
    changesOwner: false,
    volumeCapability: { mount: { volumeMountGroup: "7" } },
  });
});

test.each([
  ["ReadWriteOnce", "SINGLE_NODE_WRITER"],
  ["ReadWriteOncePod", "SINGLE_NODE_WRITER"],
  ["ReadOnlyMany", "MULTI_NODE_READER_ONLY"],
  ["ReadWriteMany", "MULTI_NODE_MULTI_WRITER"],
])("a driver that does not count writers gets %s as %s", (accessMode, mode) => {
  expect(plan({ accessMode }).volumeCapability.accessMode).toEqual({ mode });
});

test("a driver without a CSIDriver attaches, is told nothing of the pod, and serves no inline volume", () => {
  const { attaches, stages, publishContext } = plan({});
  expect([attaches, stages, publishContext]).toEqual([true, false, {}]);
  expect(plan({ settings: { attachRequired: false } }).attaches).toBe(false);
  expect(() => planCsiVolume({ pod }, { csi: { driver: "d" } }, undefined, { capabilities: new Set() })).toThrow(
    "the CSIDriver d must have Ephemeral among its volumeLifecycleModes",
  );
});
