import {
  NODES,
  type Node,
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolume,
  type PersistentVolumeClaim,
  PODS,
  type Pod,
} from "../../../api/generated/core-v1.ts";
import {
  CSI_DRIVERS,
  type CSIDriver,
  VOLUME_ATTACHMENTS,
  type VolumeAttachment,
} from "../../../api/generated/storage-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { isOwnedByPod, volumeClaimsOf } from "../../../api/pod-claims.ts";
import { ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { allSynced, type Informer, type Informers } from "../../../client/informer.ts";
import { podsByClaim } from "../pods/by-claim.ts";
import { podsByNode } from "../pods/by-node.ts";
import { attachmentName, driverOf, isAttachmentName, reportedVolumeIds, volumeIdOf } from "./names.ts";
import { attachmentFacts, needsVolumes, type Site } from "./plan.ts";

/** Where each CSI volume is needed, and where it is attached. All of it follows from objects, so a restart loses nothing. */
export class Survey {
  readonly attachments: Informer<VolumeAttachment>;
  readonly #pods: Informer<Pod>;
  readonly #nodes: Informer<Node>;
  readonly #claims: Informer<PersistentVolumeClaim>;
  readonly #volumes: Informer<PersistentVolume>;
  readonly #drivers: Informer<CSIDriver>;
  readonly #volumesWithId: (volumeId: string) => PersistentVolume[];
  readonly #nodesReporting: (volumeId: string) => Node[];
  readonly #attachmentsOf: (volumeName: string) => VolumeAttachment[];

  constructor(informers: Informers) {
    this.attachments = informers.of(VOLUME_ATTACHMENTS);
    this.#pods = informers.of(PODS);
    this.#nodes = informers.of(NODES);
    this.#claims = informers.of(PERSISTENT_VOLUME_CLAIMS);
    this.#volumes = informers.of(PERSISTENT_VOLUMES);
    this.#drivers = informers.of(CSI_DRIVERS);
    this.#volumesWithId = this.#volumes.index(idsOf);
    this.#nodesReporting = this.#nodes.index(reportedVolumeIds);
    this.#attachmentsOf = this.attachments.index(({ spec }) => [spec.source.persistentVolumeName ?? ""]);
  }

  synced(signal: AbortSignal): Promise<void> {
    return allSynced([this.attachments, this.#pods, this.#nodes, this.#claims, this.#volumes, this.#drivers], signal);
  }

  /** Calls back with each volume that a change may concern, or with the name of an attachment that has none. */
  subscribe(wake: (key: string) => void): void {
    const wakeAll = (keys: readonly string[] = []): void => keys.forEach(wake);
    const idsOfClaim = (claim?: PersistentVolumeClaim) => idsOf(this.#volumes.get(claim?.spec.volumeName ?? ""));
    const idsOfPod = (pod: Pod) => volumeClaimsOf(pod).flatMap((key) => idsOfClaim(this.#claims.get(key)));
    const keysOf = (attachment: VolumeAttachment): string[] => {
      const { name } = attachment.metadata;
      return isAttachmentName(name) ? [this.volumeIdOf(attachment) ?? name] : [];
    };
    this.#pods.subscribe(({ old, current, object }) => {
      if (!old || !current || needsVolumes(old) !== needsVolumes(current)) wakeAll(idsOfPod(object));
    });
    this.#claims.subscribe(({ object }) => wakeAll(idsOfClaim(object)));
    this.#volumes.subscribe(({ object }) => {
      wakeAll([...idsOf(object), ...this.#attachmentsOf(object.metadata.name).flatMap(keysOf)]);
    });
    this.#drivers.subscribe(({ object: { metadata } }) => {
      const ofDriver = this.#volumes.list().filter(({ spec }) => spec.csi?.driver === metadata.name);
      wakeAll(ofDriver.flatMap(idsOf));
    });
    this.attachments.subscribe(({ object }) => wakeAll(keysOf(object)));
    const attachmentsOn = this.attachments.index(({ spec }) => [spec.nodeName]);
    this.#nodes.subscribe(({ old, current, object }) => {
      if (old && current && semanticEqual(attachmentFacts(old), attachmentFacts(current))) return;
      const { name } = object.metadata;
      wakeAll([...reportedVolumeIds(old ?? object), ...reportedVolumeIds(object)]);
      wakeAll([...attachmentsOn(name).flatMap(keysOf), ...podsByNode(this.#pods)(name).flatMap(idsOfPod)]);
    });
  }

  /** By its PersistentVolume, or where that is gone, by what its node knows. */
  volumeIdOf({ metadata, spec }: VolumeAttachment): string | undefined {
    const node = this.#nodes.get(spec.nodeName);
    return [
      ...idsOf(this.#volumes.get(spec.source.persistentVolumeName ?? "")),
      ...(node ? reportedVolumeIds(node) : []),
      ...(node?.status.volumesInUse ?? []),
    ].find((id) => attachmentName(id, spec.nodeName) === metadata.name);
  }

  sites(volumeId: string, attachments = this.#cachedAttachments(volumeId)): Site[] {
    const users = Map.groupBy(this.#usersOf(volumeId), ({ pod }) => pod.spec.nodeName ?? "");
    const nodeNames = new Set([
      ...attachments.map(({ spec }) => spec.nodeName),
      ...this.#nodesReporting(volumeId).map(({ metadata }) => metadata.name),
      ...users.keys(),
    ]);
    return [...nodeNames].map((nodeName) => ({
      nodeName,
      node: this.#nodes.get(nodeName),
      attachment:
        attachments.find(({ spec }) => spec.nodeName === nodeName) ??
        this.attachments.get(attachmentName(volumeId, nodeName)),
      users: users.get(nodeName) ?? [],
    }));
  }

  /** The same, with attachments and nodes as the server has them now. */
  async liveSites(client: Client, volumeId: string, signal: AbortSignal): Promise<Site[]> {
    const { items } = await client.list(VOLUME_ATTACHMENTS, { signal });
    const attachments = attachmentsAmong(items, volumeId);
    const refresh = async (site: Site): Promise<Site> => ({
      ...site,
      node: await ignoring("NotFound", client.get(NODES, { name: site.nodeName }, { signal })),
      attachment: attachments.find(({ spec }) => spec.nodeName === site.nodeName),
    });
    return await Promise.all(this.sites(volumeId, attachments).map(refresh));
  }

  #cachedAttachments(volumeId: string): VolumeAttachment[] {
    const volumes = this.#volumesWithId(volumeId);
    const candidates = volumes.flatMap(({ metadata }) => this.#attachmentsOf(metadata.name));
    return attachmentsAmong(volumes.length > 0 ? candidates : this.attachments.list(), volumeId);
  }

  #usersOf(volumeId: string): Site["users"] {
    if (this.#drivers.get(driverOf(volumeId))?.spec.attachRequired === false) return [];
    return this.#volumesWithId(volumeId).flatMap((volume) => {
      const { namespace, name = "", uid } = volume.spec.claimRef ?? {};
      const claim = this.#claims.get({ namespace, name });
      if (claim === undefined || claim.metadata.uid !== uid) return [];
      if (claim.status.phase !== "Bound" || claim.spec.volumeName !== volume.metadata.name) return [];
      const mayUse = (pod: Pod): boolean =>
        volumeClaimsOf(pod).some((use) => use.name === name && (!use.isGenerated || isOwnedByPod(claim, pod)));
      return podsByClaim(this.#pods)(keyText(claim.metadata))
        .filter((pod) => needsVolumes(pod) && mayUse(pod))
        .map((pod) => ({ pod, volume }));
    });
  }
}

function idsOf(volume: PersistentVolume | undefined): string[] {
  const id = volume && volumeIdOf(volume);
  return id ? [id] : [];
}

// By name, which holds whichever PersistentVolume an attachment was made for.
function attachmentsAmong(all: readonly VolumeAttachment[], volumeId: string): VolumeAttachment[] {
  const nodeNames = new Set(all.map(({ spec }) => spec.nodeName));
  const names = new Set(nodeNames.values().map((nodeName) => attachmentName(volumeId, nodeName)));
  return all.filter(({ metadata }) => names.has(metadata.name));
}
