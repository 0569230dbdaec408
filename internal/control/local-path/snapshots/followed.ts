import type { CustomResourceDefinition } from "../../../api/generated/apiextensions-v1.ts";
import { groupResourceOf, type KubeObject, type Resource } from "../../../api/object.ts";
import { type Change, Informer } from "../../../client/informer.ts";
import type { Context } from "../context.ts";

/** An informer of a custom kind whose definition may come and go. Without one, the kind has no objects. */
export class Followed<T extends KubeObject> {
  #current: { informer: Informer<T>; stop: AbortController; signal: AbortSignal } | undefined;

  constructor(
    context: Context,
    definitions: Informer<CustomResourceDefinition>,
    resource: Resource<T>,
    listeners: { onChange(change: Change<T>): void; onDefined?(): void },
  ) {
    definitions.subscribe(({ old, current, object }) => {
      if (object.metadata.name !== groupResourceOf(resource) || (old && current)) return;
      this.#current?.stop.abort();
      this.#current = undefined;
      if (current === undefined) return;
      const stop = new AbortController();
      const signal = AbortSignal.any([context.signal, stop.signal]);
      const informer = new Informer(context, resource);
      this.#current = { informer, stop, signal };
      informer.subscribe(listeners.onChange);
      void informer.run(signal);
      listeners.onDefined?.();
    });
  }

  get isDefined(): boolean {
    return this.#current !== undefined;
  }

  /** Until then, NotFound may only mean that the kind is not served yet. */
  async served(): Promise<void> {
    await this.#current?.informer.synced(this.#current.signal);
  }

  get(key: string): T | undefined {
    return this.#current?.informer.get(key);
  }

  list(namespace?: string): T[] {
    return this.#current?.informer.list(namespace) ?? [];
  }
}
