import { PODS, type Pod, type PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import { generateName } from "../../../api/names.ts";
import { type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { controllerReference } from "../../../api/owners.ts";
import { hasReason } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { EventRecorder, type Occurrence, referenceTo } from "../../../client/event-recorder.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { ControllerContext } from "../context.ts";
import { allEnded, isNamespaceGoing, unlessNamespaceIsGoing, wasRefused } from "../refusals.ts";
import type { Family } from "./family.ts";

/** Creates and deletes an owner's pods, and tells of it in Events. */
export class PodControl<Owner extends KubeObject> {
  readonly #client: Client;
  readonly #family: Family<Owner, Pod>;
  readonly #resource: Resource<Owner>;
  readonly #events: EventRecorder;
  readonly #signal: AbortSignal;
  // Names of creates whose outcome is unknown. Trying the same name again makes one pod, however late the first lands.
  readonly #unsureNames = new Map<string, string[]>();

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

  /** In batches that double, so that a quota or a bad template costs one refusal and not hundreds. */
  async create(owner: Owner, template: PodTemplateSpec | undefined, count: number, existing: Pod[]): Promise<void> {
    const key = keyText(owner.metadata);
    const landed = new Set(existing.map(({ metadata }) => metadata.name));
    const unsure = (this.#unsureNames.get(key) ?? []).filter((name) => !landed.has(name));
    this.#unsureNames.set(key, unsure);
    const inBatches = async (): Promise<void> => {
      for (let left = count, size = 1; left > 0; left -= size, size *= 2) {
        await allEnded(Array.from({ length: Math.min(size, left) }, () => this.#createOne(owner, template, unsure)));
      }
    };
    await unlessNamespaceIsGoing(inBatches());
    if (unsure.length === 0) this.forget(key);
  }

  async delete(owner: Owner, pods: readonly Pod[]): Promise<void> {
    await allEnded(pods.map((pod) => this.#deleteOne(owner, pod)));
  }

  forget(key: string): void {
    this.#unsureNames.delete(key);
  }

  async #createOne(owner: Owner, template: PodTemplateSpec | undefined, unsureNames: string[]): Promise<void> {
    const prefix = `${owner.metadata.name}-`;
    const name = unsureNames.pop() ?? generateName(prefix);
    const { labels, annotations, finalizers } = template?.metadata ?? {};
    const metadata = {
      namespace: owner.metadata.namespace,
      name,
      generateName: prefix,
      labels,
      annotations,
      finalizers,
      ownerReferences: [controllerReference(this.#resource, owner)],
    };
    try {
      const call = this.#client.create(PODS, { metadata, spec: template?.spec }, { signal: this.#signal });
      await this.#family.writeChild(owner, call);
      this.#record(owner, { type: "Normal", reason: "SuccessfulCreate", message: `Created pod: ${name}` });
    } catch (error) {
      if (!wasRefused(error)) unsureNames.push(name);
      if (!isNamespaceGoing(error) && !hasReason(error, "AlreadyExists")) {
        // Without the random part of the name, repeats count up in one Event.
        const message = `Error creating: ${messageOf(error).replaceAll(name, prefix)}`;
        this.#record(owner, { type: "Warning", reason: "FailedCreate", message });
      }
      throw error;
    }
  }

  async #deleteOne(owner: Owner, pod: Pod): Promise<void> {
    try {
      await this.#family.deleteChild(owner, pod);
      this.#record(owner, { type: "Normal", reason: "SuccessfulDelete", message: `Deleted pod: ${pod.metadata.name}` });
    } catch (error) {
      this.#record(owner, { type: "Warning", reason: "FailedDelete", message: `Error deleting: ${messageOf(error)}` });
      throw error;
    }
  }

  #record(owner: Owner, occurrence: Occurrence): void {
    this.#events.record(referenceTo(this.#resource, owner), occurrence);
  }
}
