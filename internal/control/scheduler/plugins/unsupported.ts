import type { Plugin } from "../framework.ts";

// Each ties a pod to certain nodes, or keeps it from another pod that has the same disk.
const PLACED_VOLUMES = [
  "persistentVolumeClaim",
  "ephemeral",
  "awsElasticBlockStore",
  "gcePersistentDisk",
  "iscsi",
  "rbd",
] as const;

/** Holds back pods with a hard constraint that no plugin checks: a guess could put them where they must not run. */
export const unsupportedConstraints: Plugin = {
  name: "UnsupportedConstraints",
  preFilter({ pod: { spec } }) {
    if (spec.resourceClaims?.length) return { refusal: "proa does not support scheduling pods with resourceClaims" };
    for (const volume of spec.volumes ?? []) {
      const type = PLACED_VOLUMES.find((field) => volume[field] !== undefined);
      if (type) return { refusal: `proa does not support scheduling pods with ${type} volumes ("${volume.name}")` };
    }
    return undefined;
  },
  // Upstream's plugin for claims says so of every pod that has none, and it is a part of the message that tools read.
  postFilter: ({ pod: { pod } }) => (pod.spec.resourceClaims?.length ? {} : { remark: "no new claims to deallocate" }),
};
