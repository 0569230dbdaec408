import { RESOURCE_FACTS } from "../../../api/schema.ts";
import type { Collection } from "../cache/collection.ts";
import type { Address } from "../registry/registry.ts";
import type { StorageDeps } from "../registry/storage.ts";
import type { CustomKind } from "./custom-kind.ts";
import { Definition } from "./definition.ts";

const BUILT_IN_GROUPS = new Set(RESOURCE_FACTS.map(({ group }) => group));

/** The cluster's CustomResourceDefinitions, as the watch cache has them now. Each is read when it is first asked for. */
export class Definitions {
  readonly #stored: Collection;
  readonly #deps: StorageDeps;
  readonly #read = new Map<string, Definition>();
  #names: Map<string, string[]> | undefined;

  constructor(stored: Collection, deps: StorageDeps) {
    this.#stored = stored;
    this.#deps = deps;
    stored.listen(({ previous, current, revision }) => {
      if (previous === undefined || current === undefined) this.#names = undefined;
      const name = previous?.key ?? "";
      if (this.#read.get(name)?.follow(current, revision) === false) this.#read.delete(name);
    });
  }

  get groups(): string[] {
    return [...this.#namesByGroup().keys()];
  }

  /** Calls back with the group of each definition that is written from now on. */
  listen(listener: (group: string) => void): () => void {
    return this.#stored.listen(({ previous, current }) => listener(groupOf((current ?? previous)?.key ?? "")));
  }

  get(name: string): Definition | undefined {
    const entry = this.#stored.get(name);
    if (entry !== undefined && !this.#read.has(name)) this.#read.set(name, new Definition(entry, this.#deps));
    return this.#read.get(name);
  }

  inGroup(group: string): Definition[] {
    return (this.#namesByGroup().get(group) ?? []).flatMap((name) => this.get(name) ?? []);
  }

  find({ group, version, plural }: Address): CustomKind | undefined {
    if (plural.includes(".") || isBuiltInGroup(group)) return undefined;
    return this.get(`${plural}.${group}`)?.servedKinds.find((kind) => kind.version.name === version);
  }

  served(): CustomKind[] {
    const definitions = this.groups.flatMap((group) => (isBuiltInGroup(group) ? [] : this.inGroup(group)));
    return definitions.flatMap(({ servedKinds }) => servedKinds);
  }

  #namesByGroup(): Map<string, string[]> {
    this.#names ??= Map.groupBy(
      this.#stored.list().map(({ key }) => key),
      groupOf,
    );
    return this.#names;
  }
}

/** A definition's name is its plural, which has no dot, and its group. */
function groupOf(definitionName: string): string {
  return definitionName.slice(definitionName.indexOf(".") + 1);
}

/** As upstream, a definition in such a group is accepted and never served: its keys could be those of a built-in kind. */
export function isBuiltInGroup(group: string): boolean {
  return BUILT_IN_GROUPS.has(group);
}
