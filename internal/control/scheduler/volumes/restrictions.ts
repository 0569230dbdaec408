import type { Pod, Volume } from "../../../api/generated/core-v1.ts";
import type { Hooks } from "../claim-deps.ts";
import { changedNode, resolvable } from "../framework.ts";
import { concernsOwnStorage, namesClaim, type Storage } from "./storage.ts";

const DISK_TAKEN = resolvable("node(s) had no available disk");
const CLAIM_TAKEN = resolvable(
  "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod",
);

/** Keeps a ReadWriteOncePod claim to one pod in the cluster, and a disk that pods name directly to one writer on a node. */
export function volumeRestrictions(storage: Storage): Hooks {
  const exclusiveClaims = (pod: Pod) =>
    storage.claimsOf(pod).filter(({ spec }) => spec.accessModes?.includes("ReadWriteOncePod"));
  return {
    mayHelp({ pod }, event) {
      if (event.of !== "pod")
        return changedNode(event, "added") !== undefined || concernsOwnStorage(storage, pod, event);
      if (event.change !== "removed") return false;
      return sharesDisk(pod, event.pod) || exclusiveClaims(pod).some((claim) => namesClaim(event.pod, claim));
    },
    preFilter({ pod }, nodes) {
      const claims = exclusiveClaims(pod);
      const hasDisks = pod.spec.volumes?.some(
        (it) => it.awsElasticBlockStore ?? it.gcePersistentDisk ?? it.iscsi ?? it.rbd,
      );
      if (claims.length === 0 && !hasDisks) return undefined;
      const isRival = (other: Pod): boolean => claims.some((claim) => namesClaim(other, claim));
      let rivals = 0;
      for (const { load } of claims.length > 0 ? nodes : []) {
        for (const other of load.pods.values()) rivals += Number(isRival(other.pod));
      }
      return {
        filter({ load }) {
          if (hasDisks && load.pods.values().some((other) => sharesDisk(pod, other.pod))) return DISK_TAKEN;
          return rivals > 0 ? CLAIM_TAKEN : undefined;
        },
        suppose(other, _, change) {
          if (isRival(other)) rivals += change;
        },
      };
    },
  };
}

function sharesDisk(pod: Pod, other: Pod): boolean {
  return pod.spec.volumes?.some((mine) => other.spec.volumes?.some((theirs) => clash(mine, theirs))) === true;
}

function clash(a: Volume, b: Volume): boolean {
  const [diskA, diskB] = [a, b].map((volume) => volume.gcePersistentDisk ?? volume.iscsi ?? volume.rbd);
  if (a.awsElasticBlockStore) return a.awsElasticBlockStore.volumeID === b.awsElasticBlockStore?.volumeID;
  if (diskA?.readOnly && diskB?.readOnly) return false;
  if (a.gcePersistentDisk) return a.gcePersistentDisk.pdName === b.gcePersistentDisk?.pdName;
  if (a.iscsi) return a.iscsi.iqn === b.iscsi?.iqn;
  if (!a.rbd || !b.rbd || a.rbd.pool !== b.rbd.pool || a.rbd.image !== b.rbd.image) return false;
  return !new Set(a.rbd.monitors).isDisjointFrom(new Set(b.rbd.monitors));
}
