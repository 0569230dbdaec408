/** The drivers of one type that are registered. During an upgrade two may have one name, and the newer is called. */
export class Roster<T> {
  readonly #entries = new Set<{ name: string; driver: T }>();
  readonly #listeners = new Set<(name: string) => void>();

  /** It stays until the signal aborts. */
  add(name: string, driver: T, signal: AbortSignal): void {
    signal.throwIfAborted();
    const entry = { name, driver };
    this.#entries.add(entry);
    signal.addEventListener("abort", () => this.#entries.delete(entry) && this.#tell(name), { once: true });
    this.#tell(name);
  }

  get(name: string): T | undefined {
    return [...this.#entries].findLast((entry) => entry.name === name)?.driver;
  }

  names(): string[] {
    return Array.from(this.#entries, ({ name }) => name);
  }

  /** Calls back when a driver comes or goes. */
  subscribe(listener: (name: string) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #tell(name: string): void {
    for (const listener of this.#listeners) listener(name);
  }
}
