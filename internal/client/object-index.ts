/** Objects filed under values that are computed from them, such as their node or their owner. */
export class Index<T> {
  readonly #valuesOf: (object: T) => readonly string[];
  readonly #filed = new Map<string, Set<T>>();

  constructor(valuesOf: (object: T) => readonly string[]) {
    this.#valuesOf = valuesOf;
  }

  find(value: string): T[] {
    return [...(this.#filed.get(value) ?? [])];
  }

  replace(old: T | undefined, current: T | undefined): void {
    if (old !== undefined) {
      for (const value of this.#valuesOf(old)) {
        const objects = this.#filed.get(value);
        if (objects?.delete(old) && objects.size === 0) this.#filed.delete(value);
      }
    }
    if (current !== undefined) {
      for (const value of this.#valuesOf(current)) {
        this.#filed.set(value, (this.#filed.get(value) ?? new Set<T>()).add(current));
      }
    }
  }
}
