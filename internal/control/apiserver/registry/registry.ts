import { CUSTOM_RESOURCE_DEFINITIONS } from "../../../api/generated/apiextensions-v1.ts";
import { METRICS_FACTS } from "../../../api/metrics-facts.ts";
import { groupResourceOf, type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { RESOURCE_FACTS } from "../../../api/schema.ts";
import type { ResourceFacts } from "../../../api/schema-table.ts";
import { storagePrefixOf } from "../../../api/storage-keys.ts";
import type { Change } from "../../../client/informer.ts";
import type { Logger } from "../../../log/logger.ts";
import { PROTOBUF_FORMAT, withDefaults } from "../cache/stored-format.ts";
import type { Cached } from "../cluster.ts";
import { Definitions } from "../custom/definitions.ts";
import { ServedKind } from "./served-kind.ts";
import { Storage, type StorageDeps } from "./storage.ts";
import type { Strategy } from "./strategy.ts";

export type Address = Pick<Resource, "group" | "version" | "plural">;

const idOf = ({ group, version, plural }: Address): string => `${group}/${version}/${plural}`;

/** The kinds that the server knows. One that is turned off is not served, but its objects are still kept and cached. */
export class Registry {
  /** The built-in ones, in upstream's order of preference. */
  readonly served: readonly ServedKind[];
  readonly custom: Definitions;
  readonly #known = new Map<string, ServedKind>();
  readonly #served: ReadonlySet<ServedKind>;
  readonly #log: Logger;

  constructor(
    strategies: readonly Strategy[],
    deps: StorageDeps & { log: Logger },
    isEnabled: (facts: ResourceFacts) => boolean,
  ) {
    const byId = new Map(strategies.map((strategy) => [idOf(strategy.resource), strategy]));
    const storages = new Map(strategies.filter(ownsStorage).map((it) => [idOf(it.resource), storageOf(it, deps)]));
    for (const facts of [...RESOURCE_FACTS, ...METRICS_FACTS]) {
      const strategy = byId.get(idOf(facts));
      if (strategy === undefined) continue;
      const storage = storages.get(idOf(strategy.storedAs?.resource ?? facts));
      const subresources = facts.subresources.filter(({ name }) => strategy.subresources?.[name] !== undefined);
      this.#known.set(idOf(facts), new ServedKind({ ...facts, subresources }, strategy, storage));
    }
    linkVersions(this.#known.values());
    this.served = [...this.#known.values()].filter(({ facts }) => isEnabled(facts));
    this.#served = new Set(this.served);
    this.#log = deps.log;
    this.custom = new Definitions(this.kindOf(CUSTOM_RESOURCE_DEFINITIONS).storage.collection, deps);
  }

  find(address: Address): ServedKind | undefined {
    const kind = this.#known.get(idOf(address));
    return kind !== undefined && this.#served.has(kind) ? kind : this.custom.find(address);
  }

  /** Whether served or not. */
  kindOf(address: Address): ServedKind {
    const kind = this.#known.get(idOf(address));
    if (kind === undefined) throw new Error(`there is no strategy for ${groupResourceOf(address)}`);
    return kind;
  }

  cached<T extends KubeObject>(resource: Resource<T>): Cached<T> {
    const kind = this.kindOf(resource);
    const { collection } = kind.storage;
    const list = (namespace?: string): T[] => collection.list(namespace).map((entry) => kind.objectOf(entry) as T);
    return {
      list,
      get(key) {
        const entry = collection.get(keyText(key));
        return entry && (kind.objectOf(entry) as T);
      },
      onWrite: (listener) => collection.listen(listener),
      subscribe: (listener) => {
        for (const current of list()) listener({ old: undefined, current, object: current });
        return collection.listen((event) => {
          try {
            const [old, current] = [event.previous, event.current].map((entry) => entry && kind.objectOf(entry));
            listener({ old, current, object: current ?? old } as Change<T>);
          } catch (error) {
            this.#log.error("a listener failed", { resource: resource.plural, error });
          }
        });
      },
    };
  }
}

export function ownsStorage({ storedAs, answer, compute }: Strategy): boolean {
  return storedAs === undefined && answer === undefined && compute === undefined;
}

function linkVersions(kinds: Iterable<ServedKind>): void {
  for (const group of Map.groupBy(kinds, ({ resource }) => groupResourceOf(resource)).values()) {
    for (const kind of group) for (const other of group) kind.versions.set(other.typeMeta.apiVersion, other);
  }
}

function storageOf(strategy: Strategy, deps: StorageDeps): Storage {
  const { resource, ttlSeconds, isUncached } = strategy;
  const format = withDefaults(strategy.storedFormat ?? PROTOBUF_FORMAT, (object) => strategy.setDefaults?.(object));
  return new Storage(deps, { prefix: storagePrefixOf(resource), ttlSeconds, isUncached, format });
}
