import { setImmediate } from "node:timers/promises";
import { deepEqual } from "../../api/json.ts";
import { groupResourceOf, type KubeObject, type Resource } from "../../api/object.ts";
import { type Change, Informer, type InformerDeps } from "../../client/informer.ts";
import type { ServedResource } from "../../client/transport.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { abortable } from "../../lifecycle/run.ts";

// Many, short-lived, and never anyone's owner.
const UNWATCHED = new Set(["events", "events.events.k8s.io"]);
const DEFINE_KINDS = new Set(["customresourcedefinitions.apiextensions.k8s.io", "apiservices.apiregistration.k8s.io"]);
// With the value `onstart`, it marks the APIServices of built-in kinds, which are served from the first.
const MANAGED_LABEL = "kube-aggregator.kubernetes.io/automanaged";
// Discovery follows a definition with some delay, and no event tells when it has.
const REDISCOVER_AFTER_MS = [1000, 3000, 10_000];
const DISCOVERY = "discovery";

export interface Watched {
  resource: ServedResource;
  informer: Informer<KubeObject>;
  isSynced: boolean;
}

export type InventoryListener = (resource: ServedResource, change: Change<KubeObject>) => void;

export function isWatchable(resource: ServedResource): boolean {
  const hasVerbs = ["list", "watch", "delete"].every((verb) => resource.verbs.includes(verb));
  return hasVerbs && !UNWATCHED.has(groupResourceOf(resource));
}

/** The metadata of every object of every kind that can be deleted. It follows the kinds as they come and go. */
export class Inventory {
  readonly #deps: InformerDeps;
  readonly #queue: WorkQueue;
  readonly #watched = new Map<string, Watched & { stop: () => void }>();
  readonly #listeners = new Set<InventoryListener>();
  readonly #kindListeners: (() => void)[] = [];
  #served = new Map<string, ServedResource>();
  #followUpsMs: number[] = [];

  constructor(deps: InformerDeps) {
    this.#deps = deps;
    this.#queue = new WorkQueue(deps);
  }

  /** Calls back for each change from now on. The objects of a kind that is no longer served show as deleted. */
  subscribe(listener: InventoryListener): void {
    this.#listeners.add(listener);
  }

  /** Resolves once such an object exists, which is never for a kind that is not served. */
  async untilAny(
    resource: Resource<unknown>,
    signal: AbortSignal,
    isWanted: (object: KubeObject) => boolean = () => true,
  ): Promise<void> {
    if (this.watched(groupResourceOf(resource))?.informer.list().some(isWanted)) return;
    const found = Promise.withResolvers<void>();
    const listener: InventoryListener = ({ group, plural }, { object }) => {
      if (plural === resource.plural && group === resource.group && isWanted(object)) found.resolve();
    };
    this.#listeners.add(listener);
    await abortable(found.promise, signal).finally(() => this.#listeners.delete(listener));
  }

  resources(): ServedResource[] {
    return [...this.#served.values()];
  }

  /** Calls back when a kind has been discovered or its objects have been listed. */
  onKindsChanged(listener: () => void): void {
    this.#kindListeners.push(listener);
  }

  resourceOf(group: string, kind: string): ServedResource | undefined {
    return this.#served.get(`${group}/${kind}`);
  }

  watched(groupResource: string): Watched | undefined {
    return this.#watched.get(groupResource);
  }

  async run(signal: AbortSignal): Promise<void> {
    this.#queue.add(DISCOVERY);
    await this.#queue.run(async () => {
      await this.#discover(signal);
      return { requeueAfterMs: this.#followUpsMs.shift() };
    }, signal);
  }

  async #discover(signal: AbortSignal): Promise<void> {
    const served = await this.#deps.client.discover(signal);
    this.#served = new Map(served.map((resource) => [`${resource.group}/${resource.kind}`, resource]));
    const wanted = new Map(served.filter(isWatchable).map((resource) => [groupResourceOf(resource), resource]));
    for (const [id, { resource, informer, stop }] of this.#watched) {
      if (deepEqual({ ...wanted.get(id), verbs: undefined }, { ...resource, verbs: undefined })) continue;
      stop();
      this.#watched.delete(id);
      for (const old of informer.list()) this.#notify(resource, { old, current: undefined, object: old });
    }
    for (const [id, resource] of wanted) {
      if (this.#watched.has(id)) continue;
      // One at a time, so that a starting server's first requests need not wait for sixty lists.
      await setImmediate();
      this.#watch(resource, signal);
    }
    this.#kindsChanged();
  }

  #watch(resource: ServedResource, signal: AbortSignal): void {
    const id = groupResourceOf(resource);
    const stopped = new AbortController();
    const running = AbortSignal.any([signal, stopped.signal]);
    const informer = new Informer(this.#deps, resource, { metadataOnly: true });
    const watched = { resource, informer, isSynced: false, stop: () => stopped.abort() };
    this.#watched.set(id, watched);
    informer.subscribe((change) => {
      const isBuiltIn = change.old === undefined && change.object.metadata.labels?.[MANAGED_LABEL] === "onstart";
      if (DEFINE_KINDS.has(id) && !isBuiltIn) {
        this.#followUpsMs = [...REDISCOVER_AFTER_MS];
        this.#queue.add(DISCOVERY);
      }
      this.#notify(resource, change);
    });
    const onSynced = (): void => {
      watched.isSynced = true;
      this.#kindsChanged();
    };
    informer.synced(running).then(onSynced, () => {});
    void informer.run(running);
  }

  #notify(resource: ServedResource, change: Change<KubeObject>): void {
    for (const listener of this.#listeners) listener(resource, change);
  }

  #kindsChanged(): void {
    for (const listener of this.#kindListeners) listener();
  }
}
