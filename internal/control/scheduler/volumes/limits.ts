import type { PersistentVolume, Pod } from "../../../api/generated/core-v1.ts";
import { CSI_NODES, STORAGE_CLASSES, VOLUME_ATTACHMENTS } from "../../../api/generated/storage-v1.ts";
import { volumeClaimsOf } from "../../../api/pod-claims.ts";
import { changed, type Hooks } from "../claim-deps.ts";
import { changedNode, resolvable } from "../framework.ts";
import { concernsOwnStorage, type Storage } from "./storage.ts";

const TOO_MANY = resolvable("node(s) exceed max volume count");

type Disk = readonly [id: string, driver: string];

/** Holds each node to the number of volumes that each CSI driver says it can have. */
export function nodeVolumeLimits(storage: Storage): Hooks {
  // A claim without a volume counts as one of its provisioner's.
  const disksOf = (pod: Pod): Disk[] =>
    storage.claimsOf(pod).flatMap((claim): Disk[] => {
      const volume = storage.volumes.get(claim.spec.volumeName ?? "");
      const driver = storage.classOf(claim)?.provisioner;
      return volume ? diskOf(volume) : driver ? [[claim.metadata.uid, driver]] : [];
    });
  return {
    mayHelp({ pod }, event) {
      if (event.of === "pod") return event.change === "removed" && volumeClaimsOf(event.pod).length > 0;
      const isDetached = event.change === "deleted" && changed(event, VOLUME_ATTACHMENTS) !== undefined;
      const news = changedNode(event, "added") ?? changed(event, CSI_NODES) ?? changed(event, STORAGE_CLASSES);
      return isDetached || news !== undefined || concernsOwnStorage(storage, pod, event);
    },
    preFilter({ pod }) {
      const wanted = disksOf(pod);
      if (wanted.length === 0) return undefined;
      return {
        filter({ node: { metadata }, load }) {
          const limited = storage
            .csiNode(metadata.name)
            ?.spec.drivers?.filter((it) => it.allocatable?.count !== undefined);
          if (!limited?.length) return undefined;
          // A volume whose pod has gone takes up its place until it is detached.
          const attached = storage
            .attachmentsOn(metadata.name)
            .flatMap(({ spec }) => diskOf(storage.volumes.get(spec.source.persistentVolumeName ?? "")));
          const present = new Map([...attached, ...load.pods.values().flatMap((other) => disksOf(other.pod))]);
          const added = new Map(wanted.filter(([id]) => !present.has(id)));
          const isOver = limited.some(({ name, allocatable }) => {
            const [before = 0, more = 0] = [present, added].map(
              (it) => [...it.values()].filter((of) => of === name).length,
            );
            return more > 0 && before + more > (allocatable?.count ?? 0);
          });
          return isOver ? TOO_MANY : undefined;
        },
      };
    },
  };
}

function diskOf(volume: PersistentVolume | undefined): Disk[] {
  const csi = volume?.spec.csi;
  return csi ? [[`${csi.driver}/${csi.volumeHandle}`, csi.driver]] : [];
}
