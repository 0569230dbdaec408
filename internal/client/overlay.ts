import { type Draft, type Key, type KubeObject, keyText, type Resource } from "../api/object.ts";
import { hasReason } from "../api/status.ts";
import type { CallOptions, Client } from "./client.ts";
import type { Informer, Informers } from "./informer.ts";

/** An informer's objects, with the changes that its reader has made, or is about to, and that it does not show yet. */
export class Overlay<T extends KubeObject> {
  readonly informer: Informer<T>;
  readonly #client: Client;
  readonly #resource: Resource<T>;
  readonly #ahead = new Map<string, T>();

  constructor({ client, informers }: { client: Client; informers: Informers }, resource: Resource<T>) {
    this.#client = client;
    this.#resource = resource;
    this.informer = informers.of(resource);
    this.informer.subscribe(({ object: { metadata } }) => {
      const ahead = this.#ahead.get(keyText(metadata));
      if (ahead !== undefined && this.#isOvertaken(ahead)) this.#ahead.delete(keyText(metadata));
    });
  }

  get(key: Key | string): T | undefined {
    return this.#ahead.get(typeof key === "string" ? key : keyText(key)) ?? this.informer.get(key);
  }

  list(): T[] {
    const cached = this.informer.list();
    return this.#ahead.size === 0 ? cached : cached.map((object) => this.get(object.metadata) ?? object);
  }

  /** Shows this copy until the informer has a version later than the copy's. */
  assume(object: T): void {
    if (!this.#isOvertaken(object)) this.#ahead.set(keyText(object.metadata), object);
  }

  /** Returns whether this very copy was still shown. */
  retract(object: T): boolean {
    const key = keyText(object.metadata);
    return this.#ahead.get(key) === object && this.#ahead.delete(key);
  }

  async update(object: T, options: CallOptions): Promise<T> {
    try {
      const written = await this.#client.update(this.#resource, object as Draft<T>, options);
      this.assume(written);
      return written;
    } catch (error) {
      // A restored store may never reach the version that is shown.
      if (hasReason(error, "Conflict", "NotFound")) this.#ahead.delete(keyText(object.metadata));
      throw error;
    }
  }

  #isOvertaken({ metadata }: T): boolean {
    const cached = this.informer.get(metadata)?.metadata;
    return cached?.uid !== metadata.uid || Number(cached.resourceVersion) > Number(metadata.resourceVersion);
  }
}
