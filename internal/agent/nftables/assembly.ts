import { compareBytes } from "../../api/json.ts";
import { type Chain, emptyTable, setIn, type Table } from "./table.ts";

/** As an element's value: its owner has the key, and wants nothing under it. */
export const VACANT = "-";

/**
 * A table that is put together from its owners' parts, so that a change costs what the part does and not what the table
 * does. Owners may share a chain, a set or an element. Where they disagree, the lowest rank has its way.
 */
export class Assembly {
  readonly #parts = new Map<string, Table>();
  readonly #chains = new Claims<Chain>();
  readonly #sets = new Claims<string>();
  /** By `SET KEY`. */
  readonly #elements = new Claims<string>();

  put(owner: string, part: Table | undefined, rank = ""): void {
    const old = this.#parts.get(owner);
    if (old !== undefined) this.#visit(old, (claims, key) => claims.remove(key, owner));
    if (part === undefined) return void this.#parts.delete(owner);
    this.#parts.set(owner, part);
    this.#visit(part, (claims, key, value) => claims.add(key, owner, { rank, value }));
  }

  /** All that may have changed since the last call, as it was and as it is. */
  takeChange(): { old: Table; next: Table } {
    const setsOfElements = this.#elements.touched().map((key) => key.slice(0, key.indexOf(" ")));
    const keys = {
      chains: this.#chains.touched(),
      sets: [...new Set([...this.#sets.touched(), ...setsOfElements])],
      elements: this.#elements.touched(),
    };
    const change = { old: this.#table(keys, "before"), next: this.#table(keys, "now") };
    for (const claims of [this.#chains, this.#sets, this.#elements]) claims.settle();
    return change;
  }

  whole(): Table {
    return this.#table(
      { chains: this.#chains.keys(), sets: this.#sets.keys(), elements: this.#elements.keys() },
      "now",
    );
  }

  #table(keys: Record<"chains" | "sets" | "elements", string[]>, when: "before" | "now"): Table {
    const table = emptyTable();
    for (const name of keys.chains) {
      const chain = this.#chains[when](name);
      if (chain !== undefined) table.chains.set(name, chain);
    }
    for (const name of keys.sets) {
      const definition = this.#sets[when](name);
      if (definition !== undefined) setIn(table, name, definition);
    }
    for (const key of keys.elements) {
      const [value = VACANT, at] = [this.#elements[when](key), key.indexOf(" ")];
      if (value !== VACANT) table.sets.get(key.slice(0, at))?.elements.set(key.slice(at + 1), value);
    }
    return table;
  }

  #visit({ chains, sets }: Table, visit: <T>(claims: Claims<T>, key: string, value: T) => void): void {
    for (const [name, chain] of chains) visit(this.#chains, name, chain);
    for (const [name, { definition, elements }] of sets) {
      visit(this.#sets, name, definition);
      for (const [key, value] of elements) visit(this.#elements, `${name} ${key}`, value);
    }
  }
}

interface Claim<T> {
  rank: string;
  value: T;
}

class Claims<T> {
  readonly #byKey = new Map<string, Map<string, Claim<T>>>();
  readonly #before = new Map<string, T | undefined>();

  add(key: string, owner: string, claim: Claim<T>): void {
    this.#touch(key);
    this.#byKey.set(key, (this.#byKey.get(key) ?? new Map()).set(owner, claim));
  }

  remove(key: string, owner: string): void {
    this.#touch(key);
    const owners = this.#byKey.get(key);
    if (owners?.delete(owner) && owners.size === 0) this.#byKey.delete(key);
  }

  now(key: string): T | undefined {
    let best: Claim<T> | undefined;
    for (const claim of this.#byKey.get(key)?.values() ?? []) {
      if (best === undefined || compareBytes(claim.rank, best.rank) < 0) best = claim;
      if (best.rank === "") break;
    }
    return best?.value;
  }

  before(key: string): T | undefined {
    return this.#before.has(key) ? this.#before.get(key) : this.now(key);
  }

  keys(): string[] {
    return [...this.#byKey.keys()];
  }

  touched(): string[] {
    return [...this.#before.keys()];
  }

  settle(): void {
    this.#before.clear();
  }

  #touch(key: string): void {
    if (!this.#before.has(key)) this.#before.set(key, this.now(key));
  }
}
