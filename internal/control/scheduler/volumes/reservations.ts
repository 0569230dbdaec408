import { isFullyBound, isReachableFrom, isReservedFor, pointedAt, SELECTED_NODE } from "../../../api/claim-binding.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  PERSISTENT_VOLUMES,
  type PersistentVolume,
  type PersistentVolumeClaim,
  type Pod,
} from "../../../api/generated/core-v1.ts";
import { isTerminating } from "../../../api/owners.ts";
import { abortable } from "../../../lifecycle/run.ts";
import type { ClaimDeps } from "../claim-deps.ts";
import type { Placement } from "../framework.ts";
import type { Choice, Planner } from "./binding-plan.ts";
import type { Storage } from "./storage.ts";

interface Reservation {
  choices: Choice[];
  /** What is assumed, and has yet to be written. Another pod of the same claim may have done either already. */
  volumes: PersistentVolume[];
  claims: PersistentVolumeClaim[];
}

/** The claims of the pods that have been given a node, from that choice until they are bound. */
export class Reservations {
  readonly #deps: ClaimDeps;
  readonly #storage: Storage;
  readonly #byPod = new Map<string, Reservation>();
  readonly #waiters = new Set<() => void>();

  constructor(deps: ClaimDeps, storage: Storage) {
    this.#deps = deps;
    this.#storage = storage;
    storage.claims.informer.subscribe(() => this.#recheck());
    storage.volumes.informer.subscribe(() => this.#recheck());
    deps.nodes.subscribe(({ current }) => !current && this.#recheck());
    deps.pods.subscribe(({ object }) => this.#byPod.has(object.metadata.uid) && this.#recheck());
  }

  /** From here on, later cycles see the volumes as taken and the claims as tied to this node. */
  reserve({ pod, nodeName }: Placement, plan: Planner): void {
    const node = this.#deps.nodes.get(nodeName);
    const choices = node ? plan(node).choices : [];
    if (choices.length === 0) return;
    const reservation: Reservation = { choices, volumes: [], claims: [] };
    for (const { claim, volume } of choices) {
      const { annotations } = claim.metadata;
      if (volume && !isReservedFor(volume, claim)) reservation.volumes.push(pointedAt(volume, claim));
      if (volume || annotations?.[SELECTED_NODE] === nodeName) continue;
      const metadata = { ...claim.metadata, annotations: { ...annotations, [SELECTED_NODE]: nodeName } };
      reservation.claims.push({ ...claim, metadata });
    }
    for (const volume of reservation.volumes) this.#storage.volumes.assume(volume);
    for (const claim of reservation.claims) this.#storage.claims.assume(claim);
    this.#byPod.set(pod.metadata.uid, reservation);
  }

  /** What has been written stays: a provisioner or the binder may be acting on it. */
  cancel({ metadata: { uid } }: Pod): void {
    const { volumes = [], claims = [] } = this.#byPod.get(uid) ?? {};
    this.#byPod.delete(uid);
    for (const object of volumes) {
      this.#storage.volumes.retract(object);
      this.#deps.notify({ of: "object", change: "written", resource: PERSISTENT_VOLUMES, object });
    }
    for (const object of claims) {
      this.#storage.claims.retract(object);
      this.#deps.notify({ of: "object", change: "written", resource: PERSISTENT_VOLUME_CLAIMS, object });
    }
    this.#recheck();
  }

  /** Writes what was assumed, and waits for the binder and the provisioners to finish the work. */
  async bind(placement: Placement, timeoutMs: number, signal: AbortSignal): Promise<void> {
    const { uid } = placement.pod.metadata;
    const reservation = this.#byPod.get(uid);
    if (reservation === undefined) return;
    for (const volume of reservation.volumes) await this.#storage.volumes.update(volume, { signal });
    for (const claim of reservation.claims) await this.#storage.claims.update(claim, { signal });

    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const fail = (why: string): void => reject(new Error(`binding volumes: ${why}`));
    const check = (): void => {
      const states = reservation.choices.map((choice) => this.#stateOf(choice, placement));
      const failure = states.find((state) => typeof state === "string");
      if (failure !== undefined) fail(failure);
      else if (states.every(Boolean)) resolve();
    };
    const cancelTimer = this.#deps.clock.after(timeoutMs, () => {
      fail(`a claim is still unbound after ${timeoutMs / 1000} s; its Events say whom it waits for`);
    });
    this.#waiters.add(check);
    check();
    try {
      await this.#deps.idly(abortable(promise, signal));
    } finally {
      cancelTimer();
      this.#waiters.delete(check);
    }
    this.#byPod.delete(uid);
  }

  #recheck(): void {
    for (const check of this.#waiters) check();
  }

  /** Whether the claim is bound, or why waiting is of no use. */
  #stateOf(choice: Choice, { pod: { metadata }, nodeName }: Placement): boolean | string {
    const { claims, volumes } = this.#storage;
    const [pod, node] = [this.#deps.pods.get(metadata), this.#deps.nodes.get(nodeName)];
    if (pod?.metadata.uid !== metadata.uid || isTerminating(pod)) return "the pod was deleted";
    if (node === undefined) return `node "${nodeName}" was deleted`;
    const { name, uid } = choice.claim.metadata;
    const claim = claims.get(choice.claim.metadata);
    if (claim?.metadata.uid !== uid || isTerminating(claim)) return `PVC "${name}" was deleted`;
    if (claim.spec.volumeName) {
      const volume = isFullyBound(claim) ? volumes.get(claim.spec.volumeName) : undefined;
      if (volume === undefined) return false;
      return isReachableFrom(volume, node) || `node "${nodeName}" cannot reach the volume that PVC "${name}" got`;
    }
    if (choice.volume === undefined) {
      return claim.metadata.annotations?.[SELECTED_NODE] !== nodeName && `provisioning failed for PVC "${name}"`;
    }
    const volume = volumes.get(choice.volume.metadata);
    return !(volume && isReservedFor(volume, claim)) && `the volume for PVC "${name}" is no longer held for it`;
  }
}
