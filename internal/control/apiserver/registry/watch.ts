import { conform } from "../../../api/codec/conform.ts";
import type { KubeObject, StoredMeta } from "../../../api/object.ts";
import { expiredError } from "../../../api/status.ts";
import { isStoreError } from "../../../kine/store.ts";
import { loopTurn } from "../../../lifecycle/loop-turn.ts";
import { type CacheEvent, namespaceOf } from "../cache/collection.ts";
import type { Entry } from "../cache/entry.ts";
import type { Notice, TakeNotices, WatchOutcome } from "../request.ts";
import { awaitFreshness } from "./freshness.ts";
import { currentCandidates } from "./list.ts";
import { booleanParameter, integerParameter, parseResourceVersion } from "./options.ts";
import type { Scope } from "./scope.ts";
import { parseSelection, type Selection, validateListOptions } from "./selection.ts";
import { partialObject } from "./served-kind.ts";

const BATCH_SIZE = 100;
const BOOKMARK_INTERVAL_MS = 60_000;
const INITIAL_EVENTS_END = { "k8s.io/initial-events-end": "true" };

export function handleWatch(scope: Scope): WatchOutcome {
  const { query } = scope.request;
  const selection = parseSelection(scope);
  validateListOptions(scope, "watch");
  const revision = parseResourceVersion(query.get("resourceVersion"));
  const options = {
    revision,
    sendsInitialEvents: booleanParameter(query, "sendInitialEvents") ?? revision === 0,
    sendsBookmarks: booleanParameter(query, "allowWatchBookmarks") ?? false,
    timeoutMs: (integerParameter(query, "timeoutSeconds") ?? 0) * 1000,
  };
  const follow: WatchOutcome["follow"] = (take, signal) =>
    new Watcher({ ...scope, signal }, selection, options).follow(take).catch(explainCompaction);
  return { type: "watch", follow, presentation: scope.kind.strategy };
}

interface WatchOptions {
  revision: number;
  sendsInitialEvents: boolean;
  sendsBookmarks: boolean;
  /** 0 for none. */
  timeoutMs: number;
}

function explainCompaction(error: unknown): never {
  throw isStoreError(error, "Compacted")
    ? expiredError("The resourceVersion for the provided watch is too old.")
    : error;
}

function entriesIn({ previous, current }: CacheEvent): Entry[] {
  return [previous, current].filter((entry) => entry !== undefined);
}

/** A place in a collection's history. It holds no events of its own: one that falls off the history gets a 410. */
class Watcher {
  readonly #scope: Scope;
  readonly #selection: Selection;
  readonly #options: WatchOptions;
  /** Watchers with the same one share a notice. */
  readonly #noticeIds: Record<"ADDED" | "MODIFIED" | "DELETED", string>;
  #position: number;
  /** No write after this revision is of any concern to it. */
  #lastOfConcern = 0;
  #wake: (() => void) | undefined;
  #isBookmarkDue = false;
  #isTimeUp = false;
  #cancelBookmark: (() => void) | undefined;

  constructor(scope: Scope, selection: Selection, options: WatchOptions) {
    this.#scope = scope;
    this.#selection = selection;
    this.#options = options;
    this.#position = options.revision;
    const view = `${scope.kind.serial} ${scope.request.metadataOnly}`;
    this.#noticeIds = { ADDED: `+${view}`, MODIFIED: `~${view}`, DELETED: `-${view}` };
  }

  async follow(take: TakeNotices): Promise<void> {
    const { kind, cluster, signal } = this.#scope;
    const { timeoutMs, sendsBookmarks } = this.#options;
    const wake = (): void => this.#wake?.();
    using cleanup = new DisposableStack();
    const onWrite = ({ revision }: CacheEvent): void => {
      this.#skipTo(revision - 1);
      this.#lastOfConcern = revision;
      wake();
    };
    this.#lastOfConcern = kind.storage.cache.revision;
    cleanup.defer(kind.storage.collection.listen(onWrite, this.#selection.trigger));
    for (const ending of [signal, kind.retired]) {
      ending?.addEventListener("abort", wake);
      cleanup.defer(() => ending?.removeEventListener("abort", wake));
    }
    cleanup.defer(() => this.#cancelBookmark?.());
    if (timeoutMs !== 0) cleanup.defer(cluster.clock.after(timeoutMs, () => this.#endSoon()));
    await this.#start(take);
    if (sendsBookmarks) this.#scheduleBookmark();
    while (!signal.aborted && !this.#isTimeUp) {
      let events = this.#nextEvents();
      if (events.length > 0) {
        if (kind.storage.isUncached) events = await this.#withPrevious(events);
        if (kind.needsFetching) await this.#fetch(events.flatMap(entriesIn));
        const taken = this.#pass(events, take);
        if (taken !== undefined) await taken;
      } else if (kind.retired?.aborted) break;
      else if (this.#isBookmarkDue) {
        this.#scheduleBookmark();
        await take([this.#bookmark()]);
      } else await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    if (!sendsBookmarks || signal.aborted) return;
    this.#skipTo(this.#lastRevision);
    await take([this.#bookmark()]);
  }

  #pass(events: CacheEvent[], take: TakeNotices): Promise<void> | undefined {
    const notices: Notice[] = [];
    for (const event of events) {
      const notice = this.#noticeOf(event);
      if (notice !== undefined) notices.push(notice);
    }
    return notices.length > 0 ? take(notices) : undefined;
  }

  async #start(take: TakeNotices): Promise<void> {
    const { kind, signal } = this.#scope;
    const { revision, sendsInitialEvents, sendsBookmarks } = this.#options;
    if (revision !== 0 && !sendsInitialEvents) return;
    await awaitFreshness(this.#scope);
    this.#position = kind.storage.cache.revision;
    if (!sendsInitialEvents) return;
    const batch: Entry[] = [];
    for await (const entry of currentCandidates(this.#scope, this.#selection)) {
      if (signal.aborted) return;
      if (batch.push(entry) < BATCH_SIZE) continue;
      await this.#introduce(batch.splice(0), take);
      await loopTurn();
    }
    if (batch.length > 0) await this.#introduce(batch, take);
    if (sendsBookmarks) await take([this.#bookmark(INITIAL_EVENTS_END)]);
  }

  async #introduce(entries: Entry[], take: TakeNotices): Promise<void> {
    const { kind, request } = this.#scope;
    await this.#fetch(entries);
    const selected = entries.filter(this.#selection.matches);
    await take(selected.map((entry) => ({ type: "ADDED", object: kind.shown(entry, request.metadataOnly) })));
  }

  /** Reads a batch at a time: one revision, that of a lease's expiry, can have thousands of events. */
  async #withPrevious(events: CacheEvent[]): Promise<CacheEvent[]> {
    const { kind, namespace } = this.#scope;
    const unread = events.filter(({ unreadKey }) => !unreadKey || !namespace || namespaceOf(unreadKey) === namespace);
    const read: CacheEvent[] = [];
    while (unread.length > 0) {
      read.push(...(await Promise.all(unread.splice(0, BATCH_SIZE).map((it) => kind.storage.withPrevious(it)))));
    }
    return read;
  }

  /** Empty only when the watcher has caught up. What follows a change of the definition is for its next watch. */
  #nextEvents(): CacheEvent[] {
    const { collection } = this.#scope.kind.storage;
    const last = this.#lastRevision;
    this.#skipTo(last);
    if (this.#position < collection.historyStart) {
      throw expiredError(`too old resource version: ${this.#position} (${collection.historyStart})`);
    }
    if (this.#position >= last) return [];
    const until = Math.min(last, this.#lastOfConcern);
    const events = collection.eventsAfter(this.#position, BATCH_SIZE, until);
    this.#position = events.at(-1)?.revision ?? Math.max(this.#position, last);
    return events;
  }

  get #lastRevision(): number {
    const { storage, retired } = this.#scope.kind;
    return retired?.aborted ? Number(retired.reason) : storage.cache.revision;
  }

  /** Passes over the writes that did not wake it, unless some may have gone unseen. */
  #skipTo(revision: number): void {
    const known = Math.max(this.#lastOfConcern, this.#scope.kind.storage.collection.unbrokenSince);
    if (this.#position >= known) this.#position = Math.max(this.#position, Math.min(revision, this.#lastRevision));
  }

  async #fetch(entries: Entry[]): Promise<void> {
    const { kind, request } = this.#scope;
    const { readsObjects, matches } = this.#selection;
    if (!kind.needsFetching || (request.metadataOnly && !readsObjects)) return;
    await kind.fetch(readsObjects ? entries : entries.filter(matches), this.#scope);
  }

  // An object that comes to match is ADDED, and one that stops matching is DELETED, as it was before the write.
  #noticeOf(event: CacheEvent): Notice | undefined {
    const { kind, request } = this.#scope;
    const previous = event.previous && this.#selection.matches(event.previous) ? event.previous : undefined;
    const current = event.current && this.#selection.matches(event.current) ? event.current : undefined;
    const type = current === undefined ? "DELETED" : previous === undefined ? "ADDED" : "MODIFIED";
    const id = this.#noticeIds[type];
    const entry = current ?? previous?.at(event.revision);
    if (entry === undefined) return undefined;
    const notice = (event.derived?.get(id) as Notice | undefined) ?? {
      type,
      object: kind.shown(entry, request.metadataOnly),
    };
    event.derived?.set(id, notice);
    return notice;
  }

  #bookmark(annotations?: Record<string, string>): Notice {
    const { kind, request } = this.#scope;
    const metadata = { resourceVersion: String(this.#position), annotations } as StoredMeta;
    const object = request.metadataOnly
      ? partialObject({ metadata })
      : conform<KubeObject>(kind.struct, { ...kind.typeMeta, metadata });
    return { type: "BOOKMARK", object };
  }

  #scheduleBookmark(): void {
    this.#isBookmarkDue = false;
    this.#cancelBookmark = this.#scope.cluster.clock.after(BOOKMARK_INTERVAL_MS, () => {
      this.#isBookmarkDue = true;
      this.#wake?.();
    });
  }

  #endSoon(): void {
    this.#isTimeUp = true;
    this.#wake?.();
  }
}
