import { CONFIG_MAPS, SECRETS } from "../../../api/generated/core-v1.ts";
import { type Key, type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { Informer, type InformerDeps } from "../../../client/informer.ts";
import type { PodObjects } from "../../volumes/projection.ts";

interface Watch {
  informer: Informer<KubeObject>;
  /** The pods that have read it, each with what to call on a change. */
  readers: Map<symbol, () => void>;
  stop: AbortController;
  isSynced: boolean;
}

const SYNC_TIMEOUT_MS = 5000;

/**
 * The ConfigMaps and Secrets that this node's pods use. A node may read no others, so each has a watch of its own,
 * which lasts from the first read until its last reader is gone.
 */
export class ObjectWatches {
  readonly #deps: InformerDeps;
  readonly #watches = new Map<string, Watch>();

  constructor(deps: InformerDeps) {
    this.#deps = deps;
  }

  /** One pod's view. `onChange` is called when something that it has read, or found missing, changes. */
  open(namespace: string, onChange: () => void): PodObjects & Disposable {
    const reader = Symbol();
    const read = async <T extends KubeObject>(resource: Resource<T>, name: string): Promise<T | undefined> => {
      if (name === "") return undefined;
      const watch = this.#watch(resource, { namespace, name });
      watch.readers.set(reader, onChange);
      if (!watch.isSynced) await this.#untilSynced(watch, `${resource.kind.toLowerCase()} "${name}"`);
      return watch.informer.get({ namespace, name }) as T | undefined;
    };
    return {
      configMap: (name) => read(CONFIG_MAPS, name),
      secret: (name) => read(SECRETS, name),
      [Symbol.dispose]: () => this.#release(reader),
    };
  }

  #watch(resource: Resource, key: Key): Watch {
    const id = `${resource.plural}/${keyText(key)}`;
    const known = this.#watches.get(id);
    if (known !== undefined) return known;
    const fieldSelector = `metadata.name=${key.name.replace(/[\\,=]/g, "\\$&")}`;
    const informer = new Informer(this.#deps, resource, { namespace: key.namespace, fieldSelector });
    const watch: Watch = { informer, readers: new Map(), stop: new AbortController(), isSynced: false };
    informer.subscribe(() => {
      if (watch.isSynced) for (const onChange of watch.readers.values()) onChange();
    });
    void informer.run(watch.stop.signal);
    this.#watches.set(id, watch);
    return watch;
  }

  async #untilSynced(watch: Watch, what: string): Promise<void> {
    const limit = new AbortController();
    const cancelTimer = this.#deps.clock.after(SYNC_TIMEOUT_MS, () =>
      limit.abort(new Error(`the API server has not sent ${what}`)),
    );
    await watch.informer.synced(limit.signal).finally(cancelTimer);
    watch.isSynced = true;
  }

  #release(reader: symbol): void {
    for (const [id, { readers, stop }] of this.#watches) {
      if (!readers.delete(reader) || readers.size > 0) continue;
      stop.abort();
      this.#watches.delete(id);
    }
  }
}
