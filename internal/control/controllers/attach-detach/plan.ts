import { isConditionTrue } from "../../../api/conditions.ts";
import type { Node, PersistentVolume, Pod } from "../../../api/generated/core-v1.ts";
import type { VolumeAttachment } from "../../../api/generated/storage-v1.ts";
import { isTerminating } from "../../../api/owners.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { reportedVolumeIds } from "./names.ts";

/** One volume on one node. */
export interface Site {
  nodeName: string;
  node: Node | undefined;
  attachment: VolumeAttachment | undefined;
  /** The pods there that need the volume, each with the PersistentVolume through which it does. */
  users: readonly { pod: Pod; volume: PersistentVolume }[];
}

export type Step =
  | { kind: "attach"; site: Site; volume: PersistentVolume }
  /** Adds the volume to the node's `volumesAttached`, which lets the kubelet mount it. */
  | { kind: "report"; site: Site }
  | { kind: "detach"; site: Site; isForced: boolean }
  | { kind: "blocked"; site: Site; holders: readonly Site[] }
  | { kind: "awaitUnmount"; site: Site; forceInMs: number | undefined };

export interface Situation {
  volumeId: string;
  sites: readonly Site[];
  /** How long no pod on that node has needed the volume. */
  unwantedMs(nodeName: string): number;
  /** Unset if a volume is never taken from a node for its silence alone. */
  forceAfterMs: number | undefined;
}

const MANAGED_ANNOTATION = "volumes.kubernetes.io/controller-managed-attach-detach";
const OUT_OF_SERVICE = "node.kubernetes.io/out-of-service";

export function planAttachments(situation: Situation): Step[] {
  const { volumeId, sites } = situation;
  const isReported = ({ node }: Site): boolean => node !== undefined && reportedVolumeIds(node).includes(volumeId);
  // An attachment holds the volume from its creation to its removal, whatever its status says.
  const holders = sites.filter((site) => site.attachment !== undefined || isReported(site));
  const steps: Step[] = [];
  for (const site of sites) {
    const { node, attachment, users } = site;
    const isDetaching = attachment !== undefined && isTerminating(attachment);
    if (users[0] === undefined) {
      if (isReported(site) || (attachment && !isDetaching)) steps.push(planDetach(site, situation));
    } else if (node === undefined || !isManaged(node) || isDetaching) continue;
    else if (attachment !== undefined) {
      if (attachment.status.attached && !isReported(site)) steps.push({ kind: "report", site });
    } else {
      // A node whose attachment was deleted by hand may still have the volume mounted, and gets it back first.
      const rivals = holders.filter((other) => other !== site && (other.attachment || !isReported(site)));
      if (rivals.length > 0 && users.some(({ volume }) => isExclusive(volume))) {
        steps.push({ kind: "blocked", site, holders: rivals });
      } else {
        steps.push({ kind: "attach", site, volume: users[0].volume });
        holders.push(site);
      }
    }
  }
  return steps;
}

/** A deleted pod keeps its volumes for as long as a container runs. */
export function needsVolumes(pod: Pod): boolean {
  const { containerStatuses, initContainerStatuses, ephemeralContainerStatuses } = pod.status;
  const statuses = [containerStatuses, initContainerStatuses, ephemeralContainerStatuses].flatMap((list) => list ?? []);
  const hasStopped = isTerminating(pod) && statuses.every(({ state }) => state?.terminated || state?.waiting);
  return Boolean(pod.spec.nodeName) && !isPodFinished(pod) && !hasStopped;
}

/** All that a plan reads of a node, so that a heartbeat wakes nothing. */
export function attachmentFacts(node: Node): unknown[] {
  const { volumesAttached, volumesInUse } = node.status;
  return [volumesAttached, volumesInUse, isManaged(node), isReady(node), isOutOfService(node)];
}

function planDetach(site: Site, { volumeId, unwantedMs, forceAfterMs }: Situation): Step {
  const { node, nodeName } = site;
  // The machine of a deleted Node may run on, with the volume mounted.
  const isInUse = node === undefined || node.status.volumesInUse?.includes(volumeId) === true;
  if (!isInUse) return { kind: "detach", site, isForced: false };
  const mayForce = forceAfterMs !== undefined && (node === undefined || !isReady(node));
  const forceInMs = mayForce ? forceAfterMs - unwantedMs(nodeName) : undefined;
  const isForced = (node !== undefined && isOutOfService(node)) || (forceInMs !== undefined && forceInMs <= 0);
  return isForced ? { kind: "detach", site, isForced } : { kind: "awaitUnmount", site, forceInMs };
}

function isExclusive({ spec }: PersistentVolume): boolean {
  return !spec.accessModes?.some((mode) => mode === "ReadWriteMany" || mode === "ReadOnlyMany");
}

function isManaged({ metadata }: Node): boolean {
  return metadata.annotations?.[MANAGED_ANNOTATION] !== undefined;
}

function isReady({ status }: Node): boolean {
  return isConditionTrue(status.conditions, "Ready");
}

function isOutOfService({ spec }: Node): boolean {
  return spec.taints?.some(({ key }) => key === OUT_OF_SERVICE) === true;
}
