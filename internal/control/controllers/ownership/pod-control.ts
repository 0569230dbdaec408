import { PODS, type Pod, type PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import { generateName } from "../../../api/names.ts";
import { type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { hasReason } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { EventRecorder, type Occurrence, referenceTo } from "../../../client/event-recorder.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { allEnded } from "../../../lifecycle/run.ts";
import type { ControllerContext } from "../context.ts";
import { isNamespaceGoing, unlessNamespaceIsGoing, wasRefused } from "../refusals.ts";
import type { Family } from "./family.ts";
import { podFromTemplate, startSlowly } from "./pods.ts";

export interface NewPod {
  template: PodTemplateSpec | undefined;
  /** Of its name. The default is the owner's name and a dash. */
  prefix?: string;
  /** What it alone is for, such as a node or an index. */
  slot?: string;
}

/** Each with its slot. */
type UnsureNames = Map<string, string | undefined>;

/** Creates and deletes an owner's pods, and tells of it in Events. */
export class PodControl<Owner extends KubeObject> {
  readonly #client: Client;
  readonly #family: Family<Owner, Pod>;
  readonly #resource: Resource<Owner>;
  readonly #events: EventRecorder;
  readonly #signal: AbortSignal;
  // Names of creates whose outcome is unknown. Trying the same name again makes one pod, however late the first lands.
  readonly #unsureNames = new Map<string, UnsureNames>();

  constructor(
    context: ControllerContext,
    family: Family<Owner, Pod>,
    { owner, component }: { owner: Resource<Owner>; component: string },
    signal: AbortSignal,
  ) {
    this.#client = context.client;
    this.#family = family;
    this.#resource = owner;
    this.#events = new EventRecorder(context, { component }, signal);
    this.#signal = signal;
  }

  async create(owner: Owner, wanted: readonly NewPod[], existing: readonly Pod[]): Promise<void> {
    const key = keyText(owner.metadata);
    const unsure = this.#unsureNames.get(key) ?? new Map<string, string | undefined>();
    for (const { metadata } of existing) unsure.delete(metadata.name);
    this.#unsureNames.set(key, unsure);
    await unlessNamespaceIsGoing(startSlowly(wanted, (pod) => this.#createOne(owner, pod, unsure)));
    if (unsure.size === 0) this.forget(key);
  }

  async delete(owner: Owner, pods: readonly Pod[]): Promise<void> {
    await allEnded(pods.map((pod) => this.#deleteOne(owner, pod)));
  }

  forget(key: string): void {
    this.#unsureNames.delete(key);
  }

  async #createOne(owner: Owner, wanted: NewPod, unsureNames: UnsureNames): Promise<void> {
    const { template, slot, prefix = `${owner.metadata.name}-` } = wanted;
    const [name = generateName(prefix)] = unsureNames.entries().find(([, itsSlot]) => itsSlot === slot) ?? [];
    unsureNames.delete(name);
    const pod = podFromTemplate(this.#resource, owner, template, { name, generateName: prefix });
    try {
      const call = this.#client.create(PODS, pod, { signal: this.#signal });
      await this.#family.writeChild(owner, call);
      this.record(owner, { type: "Normal", reason: "SuccessfulCreate", message: `Created pod: ${name}` });
    } catch (error) {
      if (!wasRefused(error)) unsureNames.set(name, slot);
      if (!isNamespaceGoing(error) && !hasReason(error, "AlreadyExists")) {
        // Without the random part of the name, repeats count up in one Event.
        const message = `Error creating: ${messageOf(error).replaceAll(name, prefix)}`;
        this.record(owner, { type: "Warning", reason: "FailedCreate", message });
      }
      throw error;
    }
  }

  async #deleteOne(owner: Owner, pod: Pod): Promise<void> {
    try {
      await this.#family.deleteChild(owner, pod);
      this.record(owner, { type: "Normal", reason: "SuccessfulDelete", message: `Deleted pod: ${pod.metadata.name}` });
    } catch (error) {
      this.record(owner, { type: "Warning", reason: "FailedDelete", message: `Error deleting: ${messageOf(error)}` });
      throw error;
    }
  }

  record(owner: Owner, occurrence: Occurrence): void {
    this.#events.record(referenceTo(this.#resource, owner), occurrence);
  }
}
