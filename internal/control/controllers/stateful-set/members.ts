import { STATEFUL_SETS, type StatefulSet } from "../../../api/generated/apps-v1.ts";
import {
  PERSISTENT_VOLUME_CLAIMS,
  type PersistentVolumeClaim,
  PODS,
  type Pod,
} from "../../../api/generated/core-v1.ts";
import type { Draft } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { EventRecorder, type Occurrence, referenceTo } from "../../../client/event-recorder.ts";
import type { Informer } from "../../../client/informer.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { ControllerContext } from "../context.ts";
import type { Family } from "../ownership/family.ts";
import { isNamespaceGoing } from "../refusals.ts";
import { goesWithFormerPod, newClaim, planClaimOwners } from "./claims.ts";
import { claimNameOf, identityLabels, isWanted, POD_NAME_LABEL, podNameOf } from "./identity.ts";

type Verb = "Create" | "Update" | "Delete";

/** Writes a StatefulSet's pods and their claims, and tells of it in Events. */
export class Members {
  readonly claims: Informer<PersistentVolumeClaim>;
  readonly #client: Client;
  readonly #family: Family<StatefulSet, Pod>;
  readonly #events: EventRecorder;
  readonly #options: { signal: AbortSignal };

  constructor(context: ControllerContext, family: Family<StatefulSet, Pod>, signal: AbortSignal) {
    this.claims = context.informers.of(PERSISTENT_VOLUME_CLAIMS);
    this.#client = context.client;
    this.#family = family;
    this.#events = new EventRecorder(context, { component: "statefulset-controller" }, signal);
    this.#options = { signal };
  }

  /** Does nothing while an old claim is on its way out: that claim's deletion wakes the set. */
  async create(set: StatefulSet, ordinal: number, pod: Draft<Pod>): Promise<void> {
    const subject = `Pod ${podNameOf(set, ordinal)}`;
    for (const template of set.spec.volumeClaimTemplates ?? []) {
      // From the server: a pod that names a claim which has just been deleted would keep it from going.
      const key = { namespace: set.metadata.namespace, name: claimNameOf(set, template, ordinal) };
      const claim = await ignoring("NotFound", this.#client.get(PERSISTENT_VOLUME_CLAIMS, key, this.#options));
      if (claim === undefined) await this.#createClaim(set, template, ordinal);
      else if (goesWithFormerPod(set, ordinal, claim)) return;
      else if (isTerminating(claim)) return this.#failed(set, "Create", subject, `pvc ${key.name} is being deleted`);
    }
    await this.#told(
      set,
      "Create",
      subject,
      this.#family.writeChild(set, this.#client.create(PODS, pod, this.#options)),
    );
  }

  delete(set: StatefulSet, pod: Pod): Promise<void> {
    return this.#told(set, "Delete", `Pod ${pod.metadata.name}`, this.#family.deleteChild(set, pod));
  }

  /** The writes that would put a pod's labels and claims right. */
  repairsOf(set: StatefulSet, ordinal: number, pod: Pod): (() => Promise<unknown>)[] {
    const { namespace, name, labels, uid } = pod.metadata;
    const isKept = isWanted(set, ordinal) && !isTerminating(pod);
    const repairs: (() => Promise<unknown>)[] = [];
    if (isKept && labels?.[POD_NAME_LABEL] !== name) {
      const patch = { type: "merge", body: { metadata: { uid, labels: identityLabels(set, ordinal) } } } as const;
      const write = () => this.#family.writeChild(set, this.#client.patch(PODS, pod.metadata, patch, this.#options));
      repairs.push(() => this.#told(set, "Update", `Pod ${name}`, write()));
    }
    for (const template of set.spec.volumeClaimTemplates ?? []) {
      const claim = this.claims.get({ namespace, name: claimNameOf(set, template, ordinal) });
      if (claim === undefined) {
        const isWaiting = isKept && pod.status.phase === "Pending";
        if (isWaiting) repairs.push(() => this.#createClaim(set, template, ordinal));
        continue;
      }
      const { ownerReferences, isContested } = planClaimOwners(set, ordinal, pod, claim);
      if (isContested) {
        const message = `PersistentVolumeClaim ${claim.metadata.name} has another controller, so the retention policy does not apply to it`;
        this.#record(set, { type: "Warning", reason: "ConflictingController", message });
      }
      if (ownerReferences === undefined) continue;
      const owned = { ...claim, metadata: { ...claim.metadata, ownerReferences } };
      const update = () => this.#client.update(PERSISTENT_VOLUME_CLAIMS, owned, this.#options);
      repairs.push(() => this.#family.write(set, this.claims, update()));
    }
    return repairs;
  }

  #createClaim(set: StatefulSet, template: PersistentVolumeClaim, ordinal: number): Promise<void> {
    const call = this.#client.create(PERSISTENT_VOLUME_CLAIMS, newClaim(set, template, ordinal), this.#options);
    const subject = `Claim ${claimNameOf(set, template, ordinal)} Pod ${podNameOf(set, ordinal)}`;
    return this.#told(set, "Create", subject, this.#family.write(set, this.claims, call), "success");
  }

  async #told(
    set: StatefulSet,
    verb: Verb,
    subject: string,
    write: Promise<unknown>,
    outcome = "successful",
  ): Promise<void> {
    try {
      await write;
    } catch (error) {
      if (!isNamespaceGoing(error) && !hasReason(error, "AlreadyExists"))
        this.#failed(set, verb, subject, messageOf(error));
      throw error;
    }
    const message = `${verb.toLowerCase()} ${subject} in StatefulSet ${set.metadata.name} ${outcome}`;
    this.#record(set, { type: "Normal", reason: `Successful${verb}`, message });
  }

  #failed(set: StatefulSet, verb: Verb, subject: string, why: string): void {
    const message = `${verb.toLowerCase()} ${subject} in StatefulSet ${set.metadata.name} failed error: ${why}`;
    this.#record(set, { type: "Warning", reason: `Failed${verb}`, message });
  }

  #record(set: StatefulSet, occurrence: Occurrence): void {
    this.#events.record(referenceTo(STATEFUL_SETS, set), occurrence);
  }
}
