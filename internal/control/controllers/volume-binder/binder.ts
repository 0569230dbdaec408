import { pointedAt } from "../../../api/claim-binding.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Pod,
} from "../../../api/generated/core-v1.ts";
import type { StorageClass } from "../../../api/generated/storage-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { type EventRecorder, type Occurrence, referenceTo } from "../../../client/event-recorder.ts";
import type { Informer } from "../../../client/informer.ts";
import type { Overlay } from "../../../client/overlay.ts";
import { boundStatus, boundTo, planClaim } from "./claim-plan.ts";
import { isReleased, planVolume } from "./volume-plan.ts";

export interface BinderDeps {
  client: Client;
  claims: Overlay<PersistentVolumeClaim>;
  volumes: Overlay<PersistentVolume>;
  classes: Informer<StorageClass>;
  podsUsing(claimKey: string): Pod[];
  events: EventRecorder;
}

/** Carries out the plans for claims and volumes. Every write names the version that it was planned on. */
export class Binder {
  readonly #deps: BinderDeps;
  readonly #signal: AbortSignal;
  /** What each version of an object was last told, since a waiting claim is looked at for every new volume. */
  readonly #told = new WeakMap<KubeObject, string>();

  constructor(deps: BinderDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
  }

  async reconcileClaim(key: string): Promise<void> {
    const { claims, volumes, classes, podsUsing } = this.#deps;
    const claim = claims.get(key);
    if (claim === undefined) return;
    const waiting = podsUsing(key).filter((pod) => !pod.spec.nodeName && !isPodFinished(pod));
    const plan = planClaim(claim, {
      volume: (name) => volumes.get(name),
      volumes: () => volumes.list(),
      classes: classes.list(),
      waitingPods: waiting.map(({ metadata }) => metadata.name),
    });
    if (plan.kind === "bind") await this.#bind(claim, plan.volume);
    else if (plan.kind === "rewrite") await this.#write(claims, claim, plan.claim);
    else {
      const unknown = { accessModes: undefined, capacity: undefined, currentVolumeAttributesClassName: undefined };
      await this.#writeStatus(claims, claim, { ...claim.status, ...unknown, phase: plan.phase });
      if (plan.event) this.#tell(PERSISTENT_VOLUME_CLAIMS, claim, plan.event);
    }
  }

  async reconcileVolume(name: string): Promise<void> {
    const { volumes } = this.#deps;
    const volume = volumes.get(name);
    if (volume === undefined) return;
    const claim = await this.#claimOf(volume);
    const plan = planVolume(volume, claim);
    if (plan.kind === "rewrite") await this.#write(volumes, volume, plan.volume);
    else if (plan.kind === "phase") await this.#setPhase(volume, plan.phase, plan.failure);
    else if (!plan.hasSameMode && claim !== undefined) {
      const message = `volume "${name}" is reserved for claim "${claim.metadata.name}", which has another volumeMode`;
      const event = { type: "Warning", reason: "VolumeMismatch", message } as const;
      this.#tell(PERSISTENT_VOLUMES, volume, event);
      this.#deps.events.record(referenceTo(PERSISTENT_VOLUME_CLAIMS, claim), event);
    }
  }

  /** The volume goes first: once it names the claim no other can have it, and a restart takes up the rest. */
  async #bind(claim: PersistentVolumeClaim, chosen: PersistentVolume): Promise<void> {
    const { claims, volumes } = this.#deps;
    const volume = await this.#write(volumes, chosen, pointedAt(chosen, claim));
    await this.#setPhase(volume, "Bound");
    const bound = await this.#write(claims, claim, boundTo(claim, volume));
    await this.#writeStatus(claims, bound, boundStatus(bound, volume));
  }

  /** Releasing a volume can end in the loss of its data, so the cache's word that its claim is gone is not enough. */
  async #claimOf(volume: PersistentVolume): Promise<PersistentVolumeClaim | undefined> {
    const { client, claims } = this.#deps;
    const { namespace, name, uid } = volume.spec.claimRef ?? {};
    if (!uid || !namespace || !name) return undefined;
    let claim = claims.get({ namespace, name });
    if (claim?.metadata.uid !== uid && !isReleased(volume)) {
      const read = client.get(PERSISTENT_VOLUME_CLAIMS, { namespace, name }, { signal: this.#signal });
      claim = await ignoring("NotFound", read);
    }
    return claim?.metadata.uid === uid ? claim : undefined;
  }

  async #setPhase(volume: PersistentVolume, phase: PersistentVolume["status"]["phase"], failure?: Occurrence) {
    if (volume.status.phase === phase) return;
    await this.#writeStatus(this.#deps.volumes, volume, { ...volume.status, phase, message: failure?.message });
    if (failure) this.#tell(PERSISTENT_VOLUMES, volume, failure);
  }

  async #write<T extends KubeObject>(objects: Overlay<T>, old: T, next: T, subresource?: string): Promise<T> {
    return semanticEqual(old, next) ? old : await objects.update(next, { subresource, signal: this.#signal });
  }

  #writeStatus<T extends KubeObject & { status: unknown }>(objects: Overlay<T>, old: T, status: T["status"]) {
    return this.#write(objects, old, { ...old, status }, "status");
  }

  #tell(resource: Resource<unknown>, object: KubeObject, event: Occurrence): void {
    if (this.#told.get(object) !== event.message) this.#deps.events.record(referenceTo(resource, object), event);
    this.#told.set(object, event.message);
  }
}
