import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES } from "../../../internal/api/generated/core-v1.ts";
import type { Seeds } from "../support/seeds.ts";
import { claimSpec, condition, nodeTerm, reference, seedsFrom, selector, snapshot, TIME } from "./parts/common.ts";
import { disksWith } from "./parts/disks.ts";

const secret = { name: "keys", namespace: "default" };
const storage = { storage: "1Gi" };
const sized = { capacity: storage, accessModes: ["ReadWriteOnce"] };
const classes = { storageClassName: "fast", volumeAttributesClassName: "gold", volumeMode: "Block" };
const { hostPath, ...disks } = disksWith(secret);
Object.assign(disks.glusterfs, { endpointsNamespace: "default" });
Object.assign(disks.azureFile, { secretNamespace: "default" });

export const seeds: Seeds[] = [
  {
    resource: PERSISTENT_VOLUMES,
    objects: {
      minimal: { spec: { ...sized, hostPath } },
      local: {
        spec: {
          ...sized,
          local: { path: "/data", fsType: "ext4" },
          nodeAffinity: { required: { nodeSelectorTerms: [nodeTerm] } },
        },
      },
      full: {
        spec: {
          ...sized,
          ...classes,
          claimRef: reference,
          persistentVolumeReclaimPolicy: "Delete",
          mountOptions: ["ro"],
          csi: {
            driver: "example.com",
            volumeHandle: "1",
            readOnly: true,
            fsType: "ext4",
            volumeAttributes: { a: "b" },
            controllerPublishSecretRef: secret,
            controllerExpandSecretRef: secret,
            nodeStageSecretRef: secret,
            nodePublishSecretRef: secret,
            nodeExpandSecretRef: secret,
          },
        },
        status: { phase: "Failed", message: "It broke", reason: "Broken", lastPhaseTransitionTime: TIME },
      },
      ...seedsFrom(disks, (source, name) => ({ spec: { ...sized, [name]: source } })),
    },
  },
  {
    resource: PERSISTENT_VOLUME_CLAIMS,
    objects: {
      minimal: { spec: claimSpec },
      cloned: { spec: { ...claimSpec, dataSource: { kind: "PersistentVolumeClaim", name: "data" } } },
      full: {
        spec: {
          ...claimSpec,
          ...classes,
          selector,
          resources: { requests: storage, limits: storage },
          volumeName: "disk",
          dataSource: snapshot,
          dataSourceRef: snapshot,
        },
        status: {
          ...sized,
          phase: "Bound",
          conditions: [{ ...condition, lastProbeTime: TIME }],
          allocatedResources: storage,
          allocatedResourceStatuses: { storage: "NodeResizePending" },
          currentVolumeAttributesClassName: "silver",
          modifyVolumeStatus: { targetVolumeAttributesClassName: "gold", status: "InProgress" },
        },
      },
    },
  },
];
