import type { OwnerReference } from "../../../api/generated/meta-v1.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import type { Change } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { isWatchable } from "../inventory.ts";
import { ownersOf, patchMetadata } from "../ownership/owner-references.ts";
import { finishOrphaning, finishWaiting } from "./finalizers.ts";
import { itemKey, OwnerGraph, type OwnerPlace } from "./graph.ts";
import { blocks, type Item, isOrphaning, isWaiting, type OwnerState, planCollection, stateOfOwner } from "./plan.ts";

const WORKERS = 20;
// While the server knows an object that the cache does not, no event is sure to tell of its end.
const CACHE_BEHIND_RECHECK_MS = 5000;

/** Deletes objects whose owners are gone, and carries out foreground and orphaning deletions. */
export function runGarbageCollector(context: ControllerContext, signal: AbortSignal): Promise<void> {
  return new GarbageCollector(context, signal).run();
}

class GarbageCollector {
  readonly #context: ControllerContext;
  readonly #signal: AbortSignal;
  readonly #graph: OwnerGraph;
  readonly #queue: WorkQueue;
  readonly #events: EventRecorder;
  /** Objects with an owner of a kind that is not known, or not listed yet. */
  readonly #parked = new Set<string>();

  constructor(context: ControllerContext, signal: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
    this.#graph = new OwnerGraph(context.inventory);
    this.#queue = new WorkQueue({ ...context, workers: WORKERS });
    this.#events = new EventRecorder(context, { component: "garbage-collector-controller" }, signal);
  }

  run(): Promise<void> {
    const { inventory } = this.#context;
    inventory.subscribe((resource, change) => this.#onChange(resource, change));
    inventory.onKindsChanged(() => {
      for (const key of this.#parked) this.#queue.add(key);
    });
    return this.#queue.run((key) => this.#reconcile(key), this.#signal);
  }

  #onChange(resource: Resource, change: Change<KubeObject>): void {
    const { old, current, object } = change;
    this.#graph.apply(resource, change);
    const key = itemKey(resource, object.metadata);
    if (ownersOf(object).length > 0 || isTerminating(object) || this.#parked.has(key)) this.#queue.add(key);
    if (current === undefined || (isWaiting(current) && !(old && isWaiting(old)))) {
      for (const dependent of this.#graph.dependentKeys(object)) this.#queue.add(dependent);
    }
    for (const reference of old === undefined ? [] : ownersOf(old)) {
      const place = this.#graph.placeOf(reference, object);
      const owner = place?.watched?.informer.get(place.key);
      if (place && owner && isWaiting(owner)) this.#queue.add(itemKey(place.resource, place.key));
    }
  }

  async #reconcile(key: string): Promise<Result | undefined> {
    const { client } = this.#context;
    this.#parked.delete(key);
    const item = this.#graph.item(key);
    if (item === undefined) return;
    const { object } = item;
    if (!isTerminating(object)) await this.#collect(key, item);
    else if (isOrphaning(object)) await finishOrphaning(client, item, this.#signal);
    else if (isWaiting(object) && !this.#graph.dependents(object).some((dependent) => blocks(dependent, object))) {
      const outcome = await finishWaiting(client, item, this.#signal);
      if (outcome === "blocked") return { requeueAfterMs: CACHE_BEHIND_RECHECK_MS };
    }
  }

  async #collect(key: string, item: Item): Promise<void> {
    const { client } = this.#context;
    const { resource, object } = item;
    const states = new Map<string, OwnerState>();
    for (const reference of ownersOf(object)) states.set(reference.uid, await this.#stateOf(reference, key, item));
    const plan = planCollection(item, states, this.#graph.dependents(object));
    // Both writes name the version, so they fail if the object has been given other owners since this copy.
    if (plan.kind === "setOwners") {
      const { ownerReferences } = plan;
      await ignoring("NotFound", patchMetadata(client, resource, object, { ownerReferences }, this.#signal));
    } else if (plan.kind === "delete") {
      const { uid, resourceVersion } = object.metadata;
      const { propagationPolicy } = plan;
      const options = { preconditions: { uid, resourceVersion }, propagationPolicy, signal: this.#signal };
      await ignoring("NotFound", client.delete(resource, object.metadata, options));
    }
  }

  /** The cache is believed when it says that an owner is there. For anything else, the server is asked. */
  async #stateOf(reference: OwnerReference, key: string, dependent: Item): Promise<OwnerState> {
    const place = this.#graph.placeOf(reference, dependent.object);
    if (place === undefined && this.#graph.sawDeletionOf(reference)) return "absent";
    // An owner that went before its kind was listed would go without an event.
    if (place === undefined || (isWatchable(place.resource) && !place.watched?.isSynced)) {
      this.#parked.add(key);
      return "unknown";
    }
    if (place.resource.namespaced && !dependent.resource.namespaced) {
      this.#reportWrongNamespace(reference, dependent);
      return "unknown";
    }
    const informer = place.watched?.informer;
    const cached = stateOfOwner(reference, informer?.get(place.key));
    if (cached === "present") return cached;
    const live = stateOfOwner(reference, await this.#fetchOwner(reference, place));
    if (informer === undefined || cached !== "absent") return live;
    if (live !== "absent") this.#queue.addAfter(key, CACHE_BEHIND_RECHECK_MS);
    else if (
      !this.#graph.sawDeletionOf(reference) &&
      informer
        .list()
        .some(({ metadata }) => metadata.uid === reference.uid && metadata.namespace !== place.key.namespace)
    ) {
      this.#reportWrongNamespace(reference, dependent);
    }
    return live;
  }

  async #fetchOwner(reference: OwnerReference, { resource, key }: OwnerPlace): Promise<KubeObject | undefined> {
    try {
      return await this.#context.client.get(resource, key, { signal: this.#signal });
    } catch (error) {
      if (!hasReason(error, "NotFound")) throw error;
      // A 404 that names no object is about the path, as when a version is no longer served. The owner may live on.
      if (error.details?.name === key.name || this.#graph.sawDeletionOf(reference)) return undefined;
      throw error;
    }
  }

  #reportWrongNamespace({ apiVersion, kind, name, uid }: OwnerReference, { resource, object }: Item): void {
    const { namespace = "" } = object.metadata;
    const owner = `[${apiVersion}/${kind}, namespace: ${namespace}, name: ${name}, uid: ${uid}]`;
    const message = `ownerRef ${owner} does not exist in namespace "${namespace}"`;
    this.#events.record(referenceTo(resource, object), {
      type: "Warning",
      reason: "OwnerRefInvalidNamespace",
      message,
    });
  }
}
