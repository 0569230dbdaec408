import { type Key, type KubeObject, keyText, type Resource } from "../api/object.ts";
import { hasReason } from "../api/status.ts";
import { type Backoff, backoffMs, type Clock, sleep } from "../clock/clock.ts";
import { messageOf } from "../errors/inspect.ts";
import { abortable } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import type { Client, Selection } from "./client.ts";
import { Index } from "./object-index.ts";
import type { WatchEvent } from "./transport.ts";

/** An addition has no `old` and a deletion no `current`. `object` is whichever is newer. */
export interface Change<T> {
  old: T | undefined;
  current: T | undefined;
  object: T;
}

export interface InformerDeps {
  client: Client;
  clock: Clock;
  log: Logger;
}

const RECONNECT: Backoff = { initialMs: 100, maxMs: 10_000 };
// A watch that ends sooner than this counts as a failure, so that a server which hangs up at once is not hammered.
const HEALTHY_WATCH_MS = 1000;
const QUIET_FAILURES = 5;

/**
 * A live copy of a collection, which may lag. Its objects are frozen; within the server they are the watch cache's own.
 * An object that was deleted and made again under its name shows as a deletion and an addition.
 */
export class Informer<T extends KubeObject> {
  readonly #deps: InformerDeps;
  readonly #resource: Resource<T>;
  readonly #selection: Selection;
  readonly #objects = new Map<string, T>();
  readonly #indexes: Index<T>[] = [];
  readonly #listeners = new Set<(change: Change<T>) => void>();
  readonly #firstList = Promise.withResolvers<void>();
  #byNamespace: ((namespace: string) => T[]) | undefined;
  #resourceVersion: string | undefined;

  constructor(deps: InformerDeps, resource: Resource<T>, selection: Selection = {}) {
    this.#deps = deps;
    this.#resource = resource;
    this.#selection = selection;
  }

  /** Resolves once the first list is in. Until then, absence means nothing. */
  synced(signal: AbortSignal): Promise<void> {
    return abortable(this.#firstList.promise, signal);
  }

  get(key: Key | string): T | undefined {
    return this.#objects.get(typeof key === "string" ? key : keyText(key));
  }

  list(namespace?: string): T[] {
    if (namespace === undefined) return [...this.#objects.values()];
    this.#byNamespace ??= this.index(({ metadata }) => [metadata.namespace ?? ""]);
    return this.#byNamespace(namespace);
  }

  /** Keeps the objects filed under the values that `valuesOf` gives, and returns the look-up. */
  index(valuesOf: (object: T) => readonly string[]): (value: string) => T[] {
    const index = new Index(valuesOf);
    for (const object of this.#objects.values()) index.replace(undefined, object);
    this.#indexes.push(index);
    return (value) => index.find(value);
  }

  /** Calls back for each object that is here now, then for every change. Keep it brief: queue a key. */
  subscribe(listener: (change: Change<T>) => void): () => void {
    for (const current of this.#objects.values()) listener({ old: undefined, current, object: current });
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Resolves once the collection has such an object. */
  async until(isWanted: (object: T) => boolean, signal: AbortSignal): Promise<void> {
    const found = Promise.withResolvers<void>();
    const unsubscribe = this.subscribe(({ current }) => current !== undefined && isWanted(current) && found.resolve());
    await abortable(found.promise, signal).finally(unsubscribe);
  }

  /** Whether this copy includes the write that returned this resource version. */
  hasSeen(resourceVersion: string): boolean {
    return this.#resourceVersion !== undefined && Number(this.#resourceVersion) >= Number(resourceVersion);
  }

  /** Lists and watches until the signal aborts. It never rejects: failures are logged and retried. */
  async run(signal: AbortSignal): Promise<void> {
    const { client, clock, log } = this.#deps;
    let mustList = true;
    let failures = 0;
    // A server that is away for days must not fill the log.
    let reported: string | undefined;
    while (!signal.aborted) {
      const startedMs = clock.monotonicMs();
      try {
        if (mustList) await this.#relist(signal);
        mustList = false;
        const options = {
          ...this.#selection,
          resourceVersion: this.#resourceVersion,
          allowWatchBookmarks: true,
          signal,
        };
        await client.watch(this.#resource, options, (event) => {
          reported = undefined;
          this.#onEvent(event);
        });
      } catch (error) {
        if (signal.aborted) return;
        // A time-out means that the server is behind our version, as it is after a restore.
        if (hasReason(error, "Expired", "Gone", "Timeout")) mustList = true;
        // A custom kind can go at any time, and whoever runs this informer is about to learn of it.
        else if (hasReason(error, "NotFound") && failures < QUIET_FAILURES) mustList = true;
        else if (reported !== messageOf(error)) {
          reported = messageOf(error);
          log.warn("cannot watch", { resource: this.#resource.plural, error });
        }
      }
      failures = clock.monotonicMs() - startedMs < HEALTHY_WATCH_MS ? failures + 1 : 0;
      if (failures > 1) await sleep(clock, backoffMs(RECONNECT, failures - 1), signal).catch(() => {});
    }
  }

  async #relist(signal: AbortSignal): Promise<void> {
    const { items, metadata } = await this.#deps.client.list(this.#resource, { ...this.#selection, signal });
    const listed = new Map(items.map((object) => [keyText(object.metadata), object]));
    const gone = [...this.#objects].filter(([key]) => !listed.has(key));
    // The whole list goes in before any listener runs, so that none sees half of it.
    const changes = [
      ...gone.flatMap(([key, old]) => this.#remove(key, old)),
      ...[...listed].flatMap(([key, object]) => this.#put(key, object)),
    ];
    this.#resourceVersion = metadata.resourceVersion;
    this.#notify(changes);
    this.#firstList.resolve();
  }

  #onEvent({ type, object }: WatchEvent<T>): void {
    this.#resourceVersion = object.metadata.resourceVersion;
    if (type === "BOOKMARK") return;
    const key = keyText(object.metadata);
    this.#notify(type === "DELETED" ? this.#remove(key, object) : this.#put(key, object));
  }

  #put(key: string, current: T): Change<T>[] {
    const known = this.#objects.get(key);
    const replaced = known !== undefined && known.metadata.uid !== current.metadata.uid;
    if (!replaced && known?.metadata.resourceVersion === current.metadata.resourceVersion) return [];
    const removal = replaced ? this.#remove(key, known) : [];
    const old = replaced ? undefined : known;
    this.#objects.set(key, current);
    for (const index of this.#indexes) index.replace(old, current);
    return [...removal, { old, current, object: current }];
  }

  #remove(key: string, last: T): Change<T>[] {
    const old = this.#objects.get(key);
    if (old === undefined) return [];
    this.#objects.delete(key);
    for (const index of this.#indexes) index.replace(old, undefined);
    return [{ old, current: undefined, object: last }];
  }

  #notify(changes: Change<T>[]): void {
    for (const change of changes) {
      for (const listener of this.#listeners) {
        try {
          listener(change);
        } catch (error) {
          this.#deps.log.error("a listener failed", { resource: this.#resource.plural, error });
        }
      }
    }
  }
}

/** One informer for each collection, shared by all who ask. Each starts on first use and ends with the signal. */
export class Informers {
  readonly #deps: InformerDeps;
  readonly #signal: AbortSignal;
  readonly #started = new Map<string, Informer<KubeObject>>();

  constructor(deps: InformerDeps, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
  }

  of<T extends KubeObject>(resource: Resource<T>, selection: Selection = {}): Informer<T> {
    const { namespace, labelSelector, fieldSelector, metadataOnly = false } = selection;
    const { group, version, plural } = resource;
    const id = JSON.stringify([group, version, plural, namespace, labelSelector, fieldSelector, metadataOnly]);
    let informer = this.#started.get(id);
    if (informer === undefined) {
      informer = new Informer<KubeObject>(this.#deps, resource, selection);
      this.#started.set(id, informer);
      void informer.run(this.#signal);
    }
    return informer as unknown as Informer<T>;
  }
}

export async function allSynced(
  informers: readonly { synced(signal: AbortSignal): Promise<void> }[],
  signal: AbortSignal,
): Promise<void> {
  await Promise.all(informers.map((informer) => informer.synced(signal)));
}
