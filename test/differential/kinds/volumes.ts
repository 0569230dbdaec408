import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES } from "../../../internal/api/generated/core-v1.ts";
import { claimSpec, snapshot, TIME } from "../seeds/parts/common.ts";
import { disksWith } from "../seeds/parts/disks.ts";
import {
  annotated,
  create,
  crossed,
  inSpec,
  inStatus,
  merged,
  replacing,
  showStatuses,
  showTable,
  tryCreates,
  tryPatches,
} from "../support/variants.ts";

const CLASS = "volume.beta.kubernetes.io/storage-class";
const volume = inSpec({ capacity: { storage: "1Gi" }, accessModes: ["ReadWriteMany", "ReadWriteOnce"] });
const claim = inSpec(claimSpec);
const secret = { name: "keys", namespace: "default" };
const csi = { driver: "example.com", volumeHandle: "1" };
const near = (key, value = "a") => ({
  required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values: [value] }] }] },
});

export const scripts = {
  async "a volume's source and options"(api) {
    const sources = Object.entries({ ...disksWith(secret), csi }).map(([name, source]) => inSpec({ [name]: source }));
    await tryCreates(
      api,
      PERSISTENT_VOLUMES,
      merged(volume, annotated({ "volume.beta.kubernetes.io/mount-options": "ro", [CLASS]: "fast" })),
      sources,
    );
    await tryCreates(
      api,
      PERSISTENT_VOLUMES,
      merged(volume, inSpec({ persistentVolumeReclaimPolicy: "Recycle" })),
      ["/", "//", "/.", "/a"].map((path) => inSpec({ hostPath: { path } })),
    );
  },

  async "what an update of a volume may change"(api) {
    const path = await create(
      api,
      PERSISTENT_VOLUMES,
      "disk",
      merged(volume, inSpec({ csi, nodeAffinity: near("failure-domain.beta.kubernetes.io/zone") })),
    );
    await tryPatches(api, path, [
      ...[
        near("topology.kubernetes.io/zone"),
        near("topology.kubernetes.io/zone", "b"),
        near("topology.kubernetes.io/region"),
        null,
      ].map((it) => replacing("/spec/nodeAffinity", it)),
      ...["controllerExpandSecretRef", "nodeExpandSecretRef"].map((field) => inSpec({ csi: { [field]: secret } })),
    ]);
    await showStatuses(api, path, [
      { phase: "Available", lastPhaseTransitionTime: TIME },
      { phase: "Available" },
      { phase: "Bound", lastPhaseTransitionTime: TIME },
    ]);
    await api.delete(path);
    await showTable(api, path);
  },

  async "a claim's data sources"(api) {
    const sources = [
      undefined,
      snapshot,
      { kind: "PersistentVolumeClaim", name: "a" },
      { apiGroup: "", kind: "PersistentVolumeClaim", name: "a" },
      { kind: "Pod", name: "a" },
      { apiGroup: "example.com", kind: "Backup", name: "a" },
    ];
    const changes = crossed({
      dataSource: sources,
      dataSourceRef: [...sources, { ...snapshot, namespace: "other" }],
    }).map(inSpec);
    await tryCreates(api, PERSISTENT_VOLUME_CLAIMS, claim, changes);
    await tryPatches(api, await create(api, PERSISTENT_VOLUME_CLAIMS, "data", claim), changes);
  },

  async "what an update of a claim may change"(api) {
    const classes = [undefined, null, "", "fast", "slow"];
    const changes = crossed({ annotation: classes, storageClassName: classes }).map(({ annotation, ...spec }) => ({
      ...annotated({ [CLASS]: annotation }),
      spec,
    }));
    for (const [index, { annotation, ...spec }] of crossed({
      annotation: [undefined, "fast"],
      storageClassName: [undefined, "", "fast"],
    }).entries()) {
      await tryPatches(
        api,
        await create(
          api,
          PERSISTENT_VOLUME_CLAIMS,
          `data-${index}`,
          merged(claim, annotated({ [CLASS]: annotation }), { spec }),
        ),
        changes,
      );
    }
    const sizes = ["400Mi", "500Mi", "600Mi", "1073741824", "2Gi"].map((storage) =>
      inSpec({ resources: { requests: { storage } } }),
    );
    const others = [
      ...[null, "", "silver"].map((volumeAttributesClassName) => inSpec({ volumeAttributesClassName })),
      inSpec({ volumeName: "other" }),
      inSpec({ resources: null }),
    ];
    const path = await create(
      api,
      PERSISTENT_VOLUME_CLAIMS,
      "data",
      merged(claim, inSpec({ volumeName: "disk", volumeAttributesClassName: "gold" })),
    );
    for (const status of [
      {},
      { phase: "Bound", capacity: { storage: "500Mi" } },
      { currentVolumeAttributesClassName: "gold" },
    ]) {
      await api.patch(`${path}/status`, "merge", inStatus(status));
      await tryPatches(api, path, [...sizes, ...others]);
    }
    await api.delete(path);
    await showTable(api, path);
  },
};
