import type { OwnerReference } from "../../../api/generated/meta-v1.ts";
import {
  groupResourceOf,
  type Key,
  type KubeObject,
  keyText,
  parseApiVersion,
  type Resource,
} from "../../../api/object.ts";
import type { Change } from "../../../client/informer.ts";
import type { ServedResource } from "../../../client/transport.ts";
import type { Inventory, Watched } from "../inventory.ts";
import { ownersOf } from "../ownership/owner-references.ts";
import type { Item } from "./plan.ts";

export interface OwnerPlace {
  resource: ServedResource;
  key: Key;
  /** Undefined for a kind that cannot be watched, or is not yet. */
  watched: Watched | undefined;
}

/** Names an object of any kind in a work queue. */
export function itemKey(resource: Resource, key: Key): string {
  return `${groupResourceOf(resource)}/${keyText(key)}`;
}

/** Who owns whom, as far as the caches know. It only ever says where to look. */
export class OwnerGraph {
  readonly #inventory: Inventory;
  readonly #owners = new Map<string, { dependents: Set<string>; wasDeleted: boolean }>();

  constructor(inventory: Inventory) {
    this.#inventory = inventory;
  }

  apply(resource: Resource, { old, current, object }: Change<KubeObject>): void {
    const key = itemKey(resource, object.metadata);
    const uids = new Set(current && ownersOf(current).map(({ uid }) => uid));
    for (const { uid } of old === undefined ? [] : ownersOf(old)) {
      const dependents = this.#owners.get(uid)?.dependents;
      if (!uids.has(uid) && dependents?.delete(key) && dependents.size === 0) this.#owners.delete(uid);
    }
    for (const uid of uids) {
      const owner = this.#owners.get(uid) ?? { dependents: new Set<string>(), wasDeleted: false };
      owner.dependents.add(key);
      this.#owners.set(uid, owner);
    }
    const asOwner = this.#owners.get(object.metadata.uid);
    // The objects of a kind that is no longer watched only seem to be deleted.
    if (asOwner !== undefined) asOwner.wasDeleted = !current && !!this.#inventory.watched(groupResourceOf(resource));
  }

  item(key: string): Item | undefined {
    const slash = key.indexOf("/");
    const watched = this.#inventory.watched(key.slice(0, slash));
    const object = watched?.informer.get(key.slice(slash + 1));
    return watched && object && { resource: watched.resource, object };
  }

  dependentKeys({ metadata }: KubeObject): Iterable<string> {
    return this.#owners.get(metadata.uid)?.dependents ?? [];
  }

  dependents(owner: KubeObject): KubeObject[] {
    return [...this.dependentKeys(owner)].flatMap((key) => this.item(key)?.object ?? []);
  }

  sawDeletionOf({ uid }: OwnerReference): boolean {
    return this.#owners.get(uid)?.wasDeleted === true;
  }

  /** Where the owner would be, or undefined if the server does not have its kind. */
  placeOf({ apiVersion, kind, name }: OwnerReference, dependent: KubeObject): OwnerPlace | undefined {
    const resource = this.#inventory.resourceOf(parseApiVersion(apiVersion).group, kind);
    if (resource === undefined) return undefined;
    const key = { namespace: resource.namespaced ? dependent.metadata.namespace : undefined, name };
    return { resource, key, watched: this.#inventory.watched(groupResourceOf(resource)) };
  }
}
