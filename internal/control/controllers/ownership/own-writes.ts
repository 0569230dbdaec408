import type { KubeObject } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { hasReason } from "../../../api/status.ts";
import type { Informer } from "../../../client/informer.ts";
import type { WorkQueue } from "../../../client/work-queue.ts";
import type { Clock } from "../../../clock/clock.ts";
import { wasRefused } from "../refusals.ts";

// A write's own event wakes its key. This timer is for the event that never comes, as when an informer lists anew.
const LOOK_AGAIN_MS = 1000;
// After this, the server is asked instead: a restored store may never reach the version that is waited for.
const PATIENCE_MS = 5000;

interface Unseen {
  checks: (() => boolean)[];
  lastWriteMs: number;
  /** The cache is not believed until it agrees with the server. */
  inDoubt: boolean;
}

export interface Reading<T> {
  cached: () => T[];
  live: () => Promise<T[]>;
  /** Which of the cached objects `live` would return too. */
  isListed?: (object: T) => boolean;
  /** Asks the server even if no write is in doubt. */
  fresh?: boolean;
}

/** Keeps a controller from planning, for one key, on a cache that lacks what it wrote for that key. */
export class OwnWrites {
  readonly #clock: Clock;
  readonly #queue: WorkQueue;
  readonly #unseen = new Map<string, Unseen>();

  constructor(clock: Clock, queue: WorkQueue) {
    this.#clock = clock;
    this.#queue = queue;
  }

  /** Objects that reflect every earlier write, or undefined while the cache catches up. The key is then woken again. */
  async read<T extends KubeObject>(key: string, reading: Reading<T>): Promise<T[] | undefined> {
    const unseen = this.#unseen.get(key);
    const isBehind = unseen?.checks.some((isSeen) => !isSeen()) === true;
    if (isBehind && !unseen.inDoubt && this.#clock.monotonicMs() - unseen.lastWriteMs < PATIENCE_MS) {
      this.#queue.addAfter(key, LOOK_AGAIN_MS);
      return undefined;
    }
    if (!isBehind && !unseen?.inDoubt && !reading.fresh) {
      this.forget(key);
      return reading.cached();
    }
    const live = await reading.live();
    const cached = reading.cached();
    const agrees = sameVersions(live, cached.filter(reading.isListed ?? (() => true)));
    this.forget(key);
    if (agrees) return cached;
    this.#pending(key).inDoubt = true;
    this.#queue.addAfter(key, LOOK_AGAIN_MS);
    return live;
  }

  /** Notes a create, an update or a patch. */
  async write<T extends KubeObject>(key: string, informer: Informer<T>, call: Promise<T>): Promise<T> {
    const written = await this.#outcome(key, call);
    const { resourceVersion } = written.metadata;
    this.#expect(key, () => informer.hasSeen(resourceVersion));
    return written;
  }

  /** Notes a delete. An object that is gone already counts as deleted. */
  async delete<T extends KubeObject>(
    key: string,
    informer: Informer<T>,
    object: T,
    call: Promise<unknown>,
  ): Promise<void> {
    try {
      await this.#outcome(key, call);
    } catch (error) {
      if (!hasReason(error, "NotFound")) throw error;
    }
    const { namespace, name, uid } = object.metadata;
    this.#expect(key, () => {
      const cached = informer.get({ namespace, name });
      return cached?.metadata.uid !== uid || isTerminating(cached);
    });
  }

  forget(key: string): void {
    this.#unseen.delete(key);
  }

  async #outcome<T>(key: string, call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      if (!wasRefused(error) || hasReason(error, "AlreadyExists")) this.#pending(key).inDoubt = true;
      throw error;
    }
  }

  #expect(key: string, isSeen: () => boolean): void {
    this.#pending(key).checks.push(isSeen);
    this.#queue.addAfter(key, LOOK_AGAIN_MS);
  }

  #pending(key: string): Unseen {
    const unseen = this.#unseen.get(key) ?? { checks: [], lastWriteMs: 0, inDoubt: false };
    unseen.lastWriteMs = this.#clock.monotonicMs();
    this.#unseen.set(key, unseen);
    return unseen;
  }
}

function sameVersions(a: readonly KubeObject[], b: readonly KubeObject[]): boolean {
  const versions = new Map(a.map(({ metadata }) => [metadata.uid, metadata.resourceVersion]));
  return a.length === b.length && b.every(({ metadata }) => versions.get(metadata.uid) === metadata.resourceVersion);
}
