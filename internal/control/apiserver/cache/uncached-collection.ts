import { type CacheEvent, Collection } from "./collection.ts";
import type { Entry } from "./entry.ts";

/** Has the recent writes of a resource and the number of its objects. The objects themselves stay in the store. */
export class UncachedCollection extends Collection {
  count = 0;

  override get size(): number {
    return this.count;
  }

  override get(): never {
    throw new Error("an object of this resource must be read from the store");
  }

  override list(): never {
    throw new Error("the objects of this resource must be read from the store");
  }

  /** As `apply`, but what a write replaced is left for a watcher to read. */
  pass(key: string, current: Entry | undefined, revision: number, isCreation: boolean): CacheEvent {
    if (isCreation) this.count++;
    else if (current === undefined) this.count--;
    const unreadKey = isCreation ? undefined : key;
    return this.publish({ revision, previous: undefined, current, unreadKey, derived: new Map() });
  }
}
