import { PROVISIONED_BY, SELECTED_NODE, STORAGE_PROVISIONER } from "../../internal/api/claim-binding.ts";
import { NODES, PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES } from "../../internal/api/generated/core-v1.ts";
import { STORAGE_CLASSES, VOLUME_ATTACHMENTS } from "../../internal/api/generated/storage-v1.ts";
import { keyText } from "../../internal/api/object.ts";
import { ignoring } from "../../internal/api/status.ts";
import type { Client } from "../../internal/client/client.ts";
import { Informers } from "../../internal/client/informer.ts";
import { WorkQueue } from "../../internal/client/work-queue.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { silentLogger } from "../../internal/log/logger.ts";

/** Its provisioner and its attacher are simulated. */
export const DRIVER = "disks.proa.example";
/** Each is in a zone of its own name. */
export const [NODE_A, NODE_B] = ["simulated-a", "simulated-b"];
export const ZONE = "topology.kubernetes.io/zone";

/** Nodes with room for a real scheduler, whose volumes the controllers attach. */
export async function addStorageNode(client: Client, name: string, labels = {}): Promise<void> {
  const room = { cpu: "4", memory: "4Gi", pods: "1000" };
  const annotations = { "volumes.kubernetes.io/controller-managed-attach-detach": "true" };
  await client.create(NODES, {
    metadata: { name, annotations, labels: { [ZONE]: name, ...labels } },
    status: { allocatable: room, capacity: room, conditions: [{ type: "Ready", status: "True" }] },
  });
  await client.patch(NODES, { name }, { type: "merge", body: { spec: { taints: null } } });
}

export function inZone(zone: string) {
  return { nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: "In", values: [zone] }] }] };
}

/**
 * Stands in for the standard sidecars of `DRIVER`, and follows the same annotations. `disks` has the handles of what
 * it has made and not deleted.
 */
export async function runSimulatedDriver(client: Client, disks: Set<string>, signal: AbortSignal): Promise<void> {
  const deps = { client, clock: systemClock, log: silentLogger };
  const informers = new Informers(deps, signal);

  async function provision({ metadata, spec }) {
    const { namespace, name, uid, annotations = {} } = metadata;
    const volumeHandle = `pvc-${uid}`;
    if (annotations[STORAGE_PROVISIONER] !== DRIVER || spec.volumeName || disks.has(volumeHandle)) return;
    const { reclaimPolicy, parameters } = await client.get(STORAGE_CLASSES, { name: spec.storageClassName });
    const node = annotations[SELECTED_NODE];
    const creation = client.create(PERSISTENT_VOLUMES, {
      metadata: { name: volumeHandle, annotations: { [PROVISIONED_BY]: DRIVER } },
      spec: {
        accessModes: spec.accessModes,
        capacity: spec.resources.requests,
        storageClassName: spec.storageClassName,
        persistentVolumeReclaimPolicy: reclaimPolicy,
        claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name, uid },
        csi: { driver: DRIVER, volumeHandle },
        nodeAffinity: parameters?.zonal ? { required: inZone(node) } : undefined,
      },
    });
    await ignoring("AlreadyExists", creation);
    disks.add(volumeHandle);
  }

  async function reclaim({ metadata, spec, status }) {
    const isOurs = metadata.annotations?.[PROVISIONED_BY] === DRIVER;
    if (!isOurs || status.phase !== "Released" || spec.persistentVolumeReclaimPolicy !== "Delete") return;
    disks.delete(spec.csi.volumeHandle);
    await ignoring("NotFound", client.delete(PERSISTENT_VOLUMES, metadata));
  }

  async function attach(attachment) {
    const { metadata, spec, status } = attachment;
    if (spec.attacher !== DRIVER) return;
    const withFinalizers = (finalizers) => ({ ...attachment, metadata: { ...metadata, finalizers } });
    if (metadata.deletionTimestamp) await client.update(VOLUME_ATTACHMENTS, withFinalizers([]));
    else if (!metadata.finalizers) await client.update(VOLUME_ATTACHMENTS, withFinalizers([`${DRIVER}/attacher`]));
    else if (!status.attached) {
      await client.update(VOLUME_ATTACHMENTS, { ...attachment, status: { attached: true } }, { subresource: "status" });
    }
  }

  const loops = [
    [PERSISTENT_VOLUME_CLAIMS, provision],
    [PERSISTENT_VOLUMES, reclaim],
    [VOLUME_ATTACHMENTS, attach],
  ].map(([resource, act]) => {
    const objects = informers.of(resource);
    const queue = new WorkQueue({ ...deps, backoff: { initialMs: 5, maxMs: 500 } });
    objects.subscribe(({ object }) => queue.add(keyText(object.metadata)));
    return queue.run(async (key) => void (objects.get(key) && (await act(objects.get(key)))), signal);
  });
  await Promise.all(loops);
}
