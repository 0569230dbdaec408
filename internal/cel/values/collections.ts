import { CelObject, equals, fail, Uint, type Value } from "./values.ts";

// Joining lists costs 1 whatever their size, so a short expression could otherwise double one without end.
const MAX_LIST_SIZE = 10_000_000;

export class CelList extends CelObject {
  readonly typeName = "list";
  readonly size: number;
  readonly at: (index: number) => Value;

  constructor(size: number, at: (index: number) => Value) {
    super();
    this.size = size;
    this.at = at;
  }

  *[Symbol.iterator](): Generator<Value, undefined> {
    for (let index = 0; index < this.size; index++) yield this.at(index);
  }

  indexOf(value: Value): number {
    for (let index = 0; index < this.size; index++) if (equals(value, this.at(index))) return index;
    return -1;
  }

  includes(value: Value): boolean {
    return this.indexOf(value) >= 0;
  }

  /** Copies nothing. */
  concat(other: CelList): CelList {
    const { size, at } = this;
    if (size === 0) return other;
    checkListSize(size + other.size);
    return new CelList(size + other.size, (index) => (index < size ? at(index) : other.at(index - size)));
  }

  equals(other: Value): boolean {
    if (!(other instanceof CelList) || other.size !== this.size) return false;
    for (let index = 0; index < this.size; index++) if (!equals(this.at(index), other.at(index))) return false;
    return true;
  }
}

export function listOf(items: readonly Value[]): CelList {
  return new CelList(items.length, (index) => items[index] as Value);
}

export function checkListSize(size: number): void {
  if (size > MAX_LIST_SIZE) fail(`a list may hold at most ${MAX_LIST_SIZE} items`);
}

/** A map, or an object with named fields. Extend it to give expressions a view of your own data. */
export abstract class CelMap extends CelObject {
  readonly typeName: string = "map";
  abstract keys(): Iterable<Value>;
  /** Undefined if the key is absent. */
  abstract get(key: Value): Value | undefined;

  has(key: Value): boolean {
    return this.get(key) !== undefined;
  }

  equals(other: Value): boolean {
    if (!(other instanceof CelMap) || other.size !== this.size) return false;
    for (const key of this.keys()) {
      const [mine, theirs] = [this.get(key), other.get(key)];
      if (mine === undefined || theirs === undefined ? mine !== theirs : !equals(mine, theirs)) return false;
    }
    return true;
  }
}

export class EntryMap extends CelMap {
  readonly #entries = new Map<unknown, readonly [Value, Value]>();

  constructor(entries: Iterable<readonly [Value, Value]> = []) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  get size(): number {
    return this.#entries.size;
  }

  keys(): Iterable<Value> {
    return this.#entries.values().map(([key]) => key);
  }

  get(key: Value): Value | undefined {
    return this.#entries.get(keyIdentity(key))?.[1];
  }

  /** Only for a map that no expression has seen yet. */
  set(key: Value, value: Value): void {
    this.#entries.set(keyIdentity(key), [key, value]);
  }
}

/** 1, 1u and 1.0 are one key. */
export function keyIdentity(key: Value): unknown {
  if (key instanceof Uint) return key.value;
  return typeof key === "number" && Number.isInteger(key) ? BigInt(key) : key;
}
