import { type Key, type KubeObject, keyText, parseKey, type Resource } from "../../api/object.ts";
import { ignoring } from "../../api/status.ts";
import type { Client } from "../../client/client.ts";
import type { Informer, Informers } from "../../client/informer.ts";

/** The few Secrets or ConfigMaps that routes name. Of all the others, only the metadata is watched. */
export class Fetched<T extends KubeObject> {
  readonly #resource: Resource<T>;
  readonly #objects = new Map<string, { version: string | undefined; object: T | undefined }>();
  #asked = new Set<string>();
  readonly informer: Informer<T>;

  constructor(resource: Resource<T>, informers: Informers, onChange: () => void) {
    this.#resource = resource;
    this.informer = informers.of(resource, { metadataOnly: true });
    this.informer.subscribe(({ object: { metadata } }) => this.#asked.has(keyText(metadata)) && onChange());
  }

  /** As of the last `refresh`. */
  get(key: Key): T | undefined {
    this.#asked.add(keyText(key));
    return this.#objects.get(keyText(key))?.object;
  }

  /** Before a plan: from now on, only what it asks for counts. */
  forgetAsked(): void {
    this.#asked = new Set();
  }

  /** After a plan. Resolves with whether it saw something out of date, and must be made again. */
  async refresh(client: Client, signal: AbortSignal): Promise<boolean> {
    for (const key of this.#objects.keys()) if (!this.#asked.has(key)) this.#objects.delete(key);
    let hasChanged = false;
    for (const key of this.#asked) {
      const version = this.informer.get(key)?.metadata.resourceVersion;
      if (version === this.#objects.get(key)?.version) continue;
      const object = await ignoring("NotFound", client.get(this.#resource, parseKey(key), { signal }));
      this.#objects.set(key, { version, object });
      hasChanged = true;
    }
    return hasChanged;
  }
}
