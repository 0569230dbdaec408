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

  constructor(stored: Collection, deps: StorageDeps) {
    this.#stored = stored;
    this.#deps = deps;
    stored.listen(({ previous, current, revision }) => {
      const name = previous?.key ?? "";
      if (this.#read.get(name)?.follow(current, revision) === false) this.#read.delete(name);
    });
  }

  get names(): string[] {
    return this.#stored.list().map(({ key }) => key);
  }

  /** Calls back with the name of each definition that is written from now on. */
  listen(listener: (name: string) => void): () => void {
    return this.#stored.listen(({ previous, current }) => listener((current ?? previous)?.key ?? ""));
  }

  get(name: string): Definition | undefined {
    const entry = this.#stored.get(name);
    if (entry !== undefined && !this.#read.has(name)) this.#read.set(name, new Definition(entry, this.#deps));
    return this.#read.get(name);
  }

  inGroup(group: string): Definition[] {
    return this.names.flatMap((name) => (groupOf(name) === group ? (this.get(name) ?? []) : []));
  }

  find({ group, version, plural }: Address): CustomKind | undefined {
    if (plural.includes(".") || isBuiltInGroup(group)) return undefined;
    return this.get(`${plural}.${group}`)?.servedKinds.find((kind) => kind.version.name === version);
  }

  served(): CustomKind[] {
    return this.names.flatMap((name) => (isBuiltInGroup(groupOf(name)) ? [] : (this.get(name)?.servedKinds ?? [])));
  }
}

/** A definition's name is its plural, which has no dot, and its group. */
export function groupOf(definitionName: string): string {
  return definitionName.slice(definitionName.indexOf(".") + 1);
}

/** As upstream, a definition in such a group is accepted and never served: its keys could be those of a built-in kind. */
export function isBuiltInGroup(group: string): boolean {
  return BUILT_IN_GROUPS.has(group);
}
