import { setTimeout } from "node:timers/promises";
import { PERSISTENT_VOLUME_CLAIMS, PERSISTENT_VOLUMES } from "../../../internal/api/generated/core-v1.ts";
import { STORAGE_CLASSES, VOLUME_ATTACHMENTS } from "../../../internal/api/generated/storage-v1.ts";
import { unitsOf } from "../../../internal/api/quantity.ts";
import { DRIVER } from "./names.ts";

const FINALIZER = "external-attacher/loop-proa-test";
const SECRET = { namespace: "default", name: "loop" };

/** The driver's provisioner, attacher and resizer, in the test's process. They use the API as the standard ones do. */
export class Sidecars {
  /** What no controller or kubelet may let happen. */
  violations = [];
  /** Awaited after the work of each step, before the API is told of it. */
  afterStep = async (_step) => {};
  #client;
  #disks;
  #hosts;

  constructor(client, disks, hosts) {
    this.#client = client;
    this.#disks = disks;
    this.#hosts = hosts;
  }

  async run(signal) {
    for (const reported = new Set(); !signal.aborted; await setTimeout(150)) {
      // The server may have been killed.
      await this.#pass().catch(({ message }) => {
        if (!reported.has(message)) console.log(`the sidecars will retry: ${message}`);
        reported.add(message);
      });
    }
  }

  async #pass() {
    const all = async (resource) => (await this.#client.list(resource)).items;
    const claims = await all(PERSISTENT_VOLUME_CLAIMS);
    const volumes = (await all(PERSISTENT_VOLUMES)).filter(({ spec }) => spec.csi?.driver === DRIVER);
    for (const claim of claims) {
      const volume = volumes.find(({ spec }) => spec.claimRef?.uid === claim.metadata.uid);
      await (volume ? this.#resize(claim, volume) : this.#provision(claim));
    }
    for (const attachment of await all(VOLUME_ATTACHMENTS)) {
      const host = this.#hosts.find(({ name }) => name === attachment.spec.nodeName);
      const id = attachment.spec.source.persistentVolumeName;
      if (attachment.metadata.deletionTimestamp) await this.#detach(attachment, id, host);
      else if (!attachment.status.attached) await this.#attach(attachment, id, host);
    }
    for (const volume of volumes) await this.#reclaim(volume);
  }

  async #provision({ metadata: { namespace, name, uid, annotations = {} }, spec }) {
    if (annotations["volume.kubernetes.io/storage-provisioner"] !== DRIVER || spec.volumeName) return;
    const { accessModes, volumeMode, storageClassName, resources } = spec;
    const { reclaimPolicy, mountOptions } = await this.#client.get(STORAGE_CLASSES, { name: storageClassName });
    const id = `pvc-${uid}`;
    const fsType = volumeMode === "Block" ? undefined : "ext4";
    await this.#disks.create(id, Number(unitsOf(resources.requests.storage)), { fsType });
    await this.afterStep("provision");
    const secrets = { nodeStageSecretRef: SECRET, nodePublishSecretRef: SECRET, nodeExpandSecretRef: SECRET };
    await this.#client.create(PERSISTENT_VOLUMES, {
      metadata: { name: id, annotations: { "pv.kubernetes.io/provisioned-by": DRIVER } },
      spec: {
        ...{ accessModes, volumeMode, storageClassName, mountOptions },
        capacity: resources.requests,
        persistentVolumeReclaimPolicy: reclaimPolicy,
        claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name, uid },
        csi: { driver: DRIVER, volumeHandle: id, fsType, volumeAttributes: { speed: "slow" }, ...secrets },
      },
    });
  }

  async #attach({ metadata }, id, host) {
    await this.#patch(VOLUME_ATTACHMENTS, metadata, { metadata: { finalizers: [FINALIZER] } });
    const device = await this.#disks.plug(id, host);
    await this.afterStep("attach");
    await this.#patch(VOLUME_ATTACHMENTS, metadata, { status: { attached: true, attachmentMetadata: { device } } });
  }

  async #detach({ metadata }, id, host) {
    if ((await host.readFile("/proc/self/mountinfo")).includes(id)) {
      this.violations.push(`${id} was detached from ${host.name} while it was mounted`);
    }
    await this.#disks.unplug(id, host);
    await this.afterStep("detach");
    await this.#patch(VOLUME_ATTACHMENTS, metadata, { metadata: { finalizers: null } });
  }

  async #resize({ metadata, spec, status }, volume) {
    const capacity = spec.resources.requests;
    if (unitsOf(capacity.storage) <= unitsOf(volume.spec.capacity.storage)) return;
    await this.#disks.grow(volume.metadata.name, Number(unitsOf(capacity.storage)));
    await this.#patch(PERSISTENT_VOLUMES, volume.metadata, { spec: { capacity } });
    await this.#patch(PERSISTENT_VOLUME_CLAIMS, metadata, {
      status: {
        allocatedResources: capacity,
        allocatedResourceStatuses: { storage: "NodeResizePending" },
        conditions: [...(status.conditions ?? []), { type: "FileSystemResizePending", status: "True" }],
      },
    });
  }

  async #reclaim({ metadata, spec, status }) {
    const isFree = status.phase === "Released" && this.#disks.hostsOf(metadata.name).length === 0;
    if (!isFree || spec.persistentVolumeReclaimPolicy !== "Delete" || metadata.deletionTimestamp) return;
    await this.#disks.delete(metadata.name);
    await this.afterStep("delete");
    await this.#client.delete(PERSISTENT_VOLUMES, metadata);
  }

  #patch(resource, key, body) {
    return this.#client.patch(resource, key, { type: "merge", body }, { subresource: body.status && "status" });
  }
}
