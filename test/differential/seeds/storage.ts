import * as storage from "../../../internal/api/generated/storage-v1.ts";
import type { Seeds } from "../support/seeds.ts";

const driver = "disk.example.com";
const formerZone = "failure-domain.beta.kubernetes.io/zone";
const error = { time: "2001-02-03T04:05:06Z", message: "the disk is busy", errorCode: 8 };
const attachment = { attacher: driver, nodeName: "node-1" };
const inlineVolumeSpec = {
  csi: { driver, volumeHandle: "disk-1" },
  accessModes: ["ReadWriteOnce"],
  persistentVolumeReclaimPolicy: "Retain",
  volumeMode: "Filesystem",
  mountOptions: ["noatime"],
};

export const seeds: Seeds[] = [
  {
    resource: storage.STORAGE_CLASSES,
    objects: {
      minimal: { provisioner: driver },
      full: {
        metadata: { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
        provisioner: "example.com/Disk",
        parameters: { type: "ssd" },
        reclaimPolicy: "Retain",
        mountOptions: ["noatime"],
        allowVolumeExpansion: true,
        volumeBindingMode: "WaitForFirstConsumer",
        allowedTopologies: [
          { matchLabelExpressions: [{ key: "rack", values: ["a", "b"] }] },
          { matchLabelExpressions: [{ key: formerZone, values: ["a"] }] },
        ],
      },
    },
  },
  {
    resource: storage.VOLUME_ATTRIBUTES_CLASSES,
    objects: { minimal: { driverName: driver, parameters: { iops: "500" } } },
  },
  {
    resource: storage.VOLUME_ATTACHMENTS,
    objects: {
      minimal: { spec: { ...attachment, source: { persistentVolumeName: "disk-1" } } },
      full: {
        spec: { ...attachment, source: { inlineVolumeSpec } },
        status: { attached: true, attachmentMetadata: { device: "/dev/sdb" }, attachError: error, detachError: error },
      },
    },
  },
  {
    resource: storage.CSI_DRIVERS,
    objects: {
      minimal: {},
      full: {
        spec: {
          attachRequired: false,
          podInfoOnMount: true,
          volumeLifecycleModes: ["Persistent", "Ephemeral"],
          storageCapacity: true,
          fsGroupPolicy: "File",
          tokenRequests: [{ audience: "vault", expirationSeconds: 3600 }, { audience: "" }],
          requiresRepublish: true,
          seLinuxMount: true,
          nodeAllocatableUpdatePeriodSeconds: 60,
        },
      },
    },
  },
  {
    resource: storage.CSI_NODES,
    objects: {
      minimal: {},
      full: {
        spec: {
          drivers: [{ name: driver, nodeID: "i-1", topologyKeys: ["example.com/rack"], allocatable: { count: 16 } }],
        },
      },
    },
  },
  {
    resource: storage.CSI_STORAGE_CAPACITIES,
    objects: {
      minimal: { storageClassName: "fast" },
      full: {
        storageClassName: "fast",
        nodeTopology: {
          matchLabels: { [formerZone]: "a" },
          matchExpressions: [{ key: formerZone, operator: "Exists" }],
        },
        capacity: "1Ti",
        maximumVolumeSize: "100Gi",
      },
    },
  },
];
