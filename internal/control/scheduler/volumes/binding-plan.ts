import {
  freeVolumesFor,
  isFullyBound,
  isReachableFrom,
  NO_PROVISIONER,
  requestedBytes,
  reservedVolume,
  SELECTED_NODE,
  waitsForConsumer,
} from "../../../api/claim-binding.ts";
import type { Node, PersistentVolume, PersistentVolumeClaim, Pod } from "../../../api/generated/core-v1.ts";
import type { StorageClass } from "../../../api/generated/storage-v1.ts";
import { matchesRequirements, matchesSelector } from "../../../api/labels.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isOwnedByPod, notOwnedMessage, volumeClaimsOf } from "../../../api/pod-claims.ts";
import { unitsOf } from "../../../api/quantity.ts";
import type { Storage } from "./storage.ts";

/** How one unbound claim gets its volume: it takes this one, or with none, has one made. */
export interface Choice {
  claim: PersistentVolumeClaim;
  volume?: PersistentVolume;
}

export type Planner = (node: Node) => { choices: Choice[]; reasons: string[] };

const UNREACHABLE = "node(s) didn't match PersistentVolume's node affinity";
const NO_VOLUME = "node(s) didn't find available persistent volumes to bind";
const NO_ROOM = "node(s) did not have enough free storage";
const VOLUME_GONE = "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)";

/** Why no node will do, if none will. */
export function refusalOf(pod: Pod, storage: Storage): string | undefined {
  for (const use of volumeClaimsOf(pod)) {
    const claim = storage.claims.get(use);
    const named = `persistentvolumeclaim "${use.name}"`;
    if (claim === undefined) {
      return use.isGenerated ? `waiting for ephemeral volume controller to create the ${named}` : `${named} not found`;
    }
    if (claim.status.phase === "Lost")
      return `${named} bound to non-existent persistentvolume "${claim.spec.volumeName}"`;
    if (isTerminating(claim)) return `${named} is being deleted`;
    if (use.isGenerated && !isOwnedByPod(claim, pod)) return notOwnedMessage(claim, pod);
  }
  const isForBinder = (claim: PersistentVolumeClaim): boolean =>
    !isFullyBound(claim) && (Boolean(claim.spec.volumeName) || !waitsForConsumer(storage.classOf(claim)));
  return storage.claimsOf(pod).some(isForBinder) ? "pod has unbound immediate PersistentVolumeClaims" : undefined;
}

/** Works out once what does not depend on the node. */
export function plannerFor(pod: Pod, storage: Storage): Planner {
  const claims = storage.claimsOf(pod);
  const bound = claims.filter(isFullyBound).map(({ spec }) => storage.volumes.get(spec.volumeName ?? ""));
  const unbound = claims.filter((claim) => !isFullyBound(claim));
  const volumes = unbound.length > 0 ? storage.volumes.list() : [];
  // The smallest claim picks first, and so leaves the larger volumes to those that need them.
  const wishes = unbound
    .sort((a, b) => Number(requestedBytes(a) - requestedBytes(b)))
    .map((claim) => {
      const reserved = reservedVolume(claim, volumes);
      return { claim, reserved, candidates: reserved ? [reserved] : freeVolumesFor(claim, volumes) };
    });

  return (node) => {
    const reasons = new Set<string>();
    for (const volume of bound) {
      if (volume === undefined || !isReachableFrom(volume, node)) reasons.add(volume ? UNREACHABLE : VOLUME_GONE);
    }
    const choices: Choice[] = [];
    for (const { claim, reserved, candidates } of wishes) {
      const selected = claim.metadata.annotations?.[SELECTED_NODE];
      const isLeft = (volume: PersistentVolume): boolean => !choices.some((choice) => choice.volume === volume);
      const volume = selected ? undefined : candidates.find((it) => isReachableFrom(it, node) && isLeft(it));
      // The binder gives a claim the volume that is reserved for it, so having another made is no way out.
      const isElsewhere = selected ? selected !== node.metadata.name : reserved !== undefined && volume === undefined;
      const why = isElsewhere ? NO_VOLUME : volume ? undefined : obstacleToMaking(claim, node, storage);
      if (why === undefined) choices.push({ claim, volume });
      else reasons.add(why);
    }
    return { choices, reasons: [...reasons] };
  };
}

function obstacleToMaking(claim: PersistentVolumeClaim, node: Node, storage: Storage): string | undefined {
  const storageClass = storage.classOf(claim);
  if (!storageClass || storageClass.provisioner === NO_PROVISIONER || !allows(storageClass, node)) return NO_VOLUME;
  if (!storage.driver(storageClass.provisioner)?.spec.storageCapacity) return undefined;
  const hasRoom = storage.capacitiesOf(storageClass.metadata.name).some((room) => {
    const isLargeEnough = unitsOf(room.maximumVolumeSize ?? room.capacity) >= requestedBytes(claim);
    return isLargeEnough && matchesSelector(room.nodeTopology, node.metadata.labels);
  });
  return hasRoom ? undefined : NO_ROOM;
}

function allows({ allowedTopologies = [] }: StorageClass, { metadata }: Node): boolean {
  const terms = allowedTopologies.map(({ matchLabelExpressions = [] }) =>
    matchLabelExpressions.map((expression) => ({ ...expression, operator: "In" })),
  );
  return terms.length === 0 || terms.some((term) => term.length > 0 && matchesRequirements(term, metadata.labels));
}
