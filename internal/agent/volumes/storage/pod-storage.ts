import { PERSISTENT_VOLUME_CLAIMS, type Pod, type Volume } from "../../../api/generated/core-v1.ts";
import { unitsOf } from "../../../api/quantity.ts";
import { type EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import type { InformerDeps } from "../../../client/informer.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { type Binding, claimNameOf, findMisuse, readBinding } from "./claims.ts";
import { awaitsNode, expand } from "./expansion.ts";
import type { NodeStorage } from "./node-storage.ts";
import type { Placement, Storage } from "./types.ts";

export interface PodStorageDeps extends InformerDeps {
  storage: NodeStorage;
  events: EventRecorder;
  report(type: "Normal" | "Warning", reason: string, message: string): void;
}

interface Held {
  storage: Storage;
  /** The size that the file system is known to fill. */
  grownToBytes: bigint;
  tendedMs: number;
}

/** The sources of a pod's volume that `PodStorage` sets up. */
export const STORAGE_FIELDS = ["persistentVolumeClaim", "ephemeral", "nfs", "csi"] as const;

// A node may not watch claims, so it has to ask.
const TENDING_INTERVAL_MS = 60_000;

export function isStorage(volume: Volume): boolean {
  return STORAGE_FIELDS.some((field) => volume[field] !== undefined);
}

/** One pod's claims, and its own NFS and CSI volumes. */
export class PodStorage {
  readonly #deps: PodStorageDeps;
  readonly #held = new Map<string, Held>();

  constructor(deps: PodStorageDeps) {
    this.#deps = deps;
  }

  /** Unset until it is set up. */
  placementOf({ name, persistentVolumeClaim }: Volume): Placement | undefined {
    const storage = this.#held.get(name)?.storage;
    return storage && { ...storage, readOnly: storage.readOnly || persistentVolumeClaim?.readOnly };
  }

  /** How long until a volume needs `sync` again. Infinite where none does. */
  refreshInMs(): number {
    const nowMs = this.#deps.clock.monotonicMs();
    const tended = this.#held.values().filter(({ storage }) => storage.grow ?? storage.renew);
    return Math.min(...tended.map(({ tendedMs }) => tendedMs + TENDING_INTERVAL_MS - nowMs));
  }

  async sync(pod: Pod, volume: Volume, { isRunning }: { isRunning: boolean }, signal: AbortSignal): Promise<void> {
    const { client, clock } = this.#deps;
    const claimName = claimNameOf(pod, volume);
    let held = this.#held.get(volume.name);
    if (held !== undefined) held.tendedMs = clock.monotonicMs();
    await held?.storage.renew?.(signal);
    if (held !== undefined && held.storage.grow === undefined) return;
    const binding = claimName === undefined ? undefined : await readBinding(client, pod, claimName, signal);
    if (held === undefined) {
      const storage = await this.#setUp(pod, volume, binding, isRunning, signal);
      held = { storage, grownToBytes: unitsOf(binding?.claim.status.capacity?.storage), tendedMs: clock.monotonicMs() };
      this.#held.set(volume.name, held);
    }
    if (binding !== undefined && !this.placementOf(volume)?.readOnly) await this.#expand(held, binding, signal);
  }

  #setUp(pod: Pod, volume: Volume, binding: Binding | undefined, isRunning: boolean, signal: AbortSignal) {
    const misuse = binding && findMisuse(pod, volume, binding);
    if (misuse !== undefined) throw new Error(misuse);
    const { claim, persistentVolume } = binding ?? {};
    // A claim that the pod names twice is mounted once.
    const uses = claim
      ? (pod.spec.volumes ?? []).filter((it) => claimNameOf(pod, it) === claim.metadata.name)
      : [volume];
    const request = {
      pod,
      persistentVolume,
      isRunning,
      name: persistentVolume?.metadata.name ?? volume.name,
      readOnly: uses.every((it) => (it.persistentVolumeClaim ?? it.nfs ?? it.csi)?.readOnly),
      isBlock: persistentVolume?.spec.volumeMode === "Block",
    };
    return this.#deps.storage.setUp(request, volume, signal);
  }

  // A failure keeps no pod from starting: the volume is whole at its old size.
  async #expand(held: Held, binding: Binding, signal: AbortSignal): Promise<void> {
    const { events, report } = this.#deps;
    const { claim, persistentVolume } = binding;
    const bytes = unitsOf(claim.status.capacity?.storage);
    const tell = (type: "Normal" | "Warning", reason: string, outcome: string): void => {
      const message = `MountVolume.NodeExpandVolume ${outcome} for volume "${persistentVolume.metadata.name}"`;
      report(type, reason, message);
      events.record(referenceTo(PERSISTENT_VOLUME_CLAIMS, claim), { type, reason, message });
    };
    const isGrownElsewhere =
      claim.spec.accessModes?.includes("ReadWriteMany") &&
      claim.metadata.annotations?.["volume.kubernetes.io/node-expansion-not-required"] === undefined &&
      bytes > held.grownToBytes;
    try {
      if (awaitsNode(binding)) await expand(this.#deps, binding, held.storage, signal);
      // The first node has finished the claim, and each other has still to grow its own mount.
      else if (isGrownElsewhere) await held.storage.grow?.(bytes, signal);
      else return;
      held.grownToBytes = unitsOf(persistentVolume.spec.capacity?.storage);
      tell("Normal", "FileSystemResizeSuccessful", "succeeded");
    } catch (error) {
      signal.throwIfAborted();
      tell("Warning", "VolumeResizeFailed", `failed (${messageOf(error)})`);
    }
  }
}
