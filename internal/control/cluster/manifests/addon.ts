import { basename } from "node:path";
import { deepEqual } from "../../../api/json.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { ensureDefinition, field, type OwnKind, sha256, struct } from "../definitions.ts";

/** The record of one manifest. */
export interface Addon extends KubeObject {
  spec: { source: string; checksum?: string };
  status?: { error?: string; objects?: AppliedObject[] };
}

export interface AppliedObject {
  group: string;
  version: string;
  plural: string;
  kind: string;
  namespace?: string;
  name: string;
  uid: string;
}

export const ADDONS: Resource<Addon> = {
  group: "k3s.cattle.io",
  version: "v1",
  plural: "addons",
  kind: "Addon",
  namespaced: true,
};

const NAMESPACE = "kube-system";
const MAX_NAME_LENGTH = 200;

const APPLIED_FIELDS = ["group", "version", "plural", "kind", "namespace", "name", "uid"];
const ADDON_KIND: OwnKind = {
  resource: ADDONS,
  description: "The record of one file in the server's manifests folder.",
  columns: { Source: ".spec.source", Checksum: ".spec.checksum", Error: ".status.error" },
  properties: {
    spec: struct("The file.", {
      source: field("string", "Its path on the server."),
      checksum: field("string", "The SHA-256 of the content that was last applied in full."),
    }),
    status: struct("What came of applying it.", {
      error: field("string", "Why the present content is not applied in full."),
      objects: {
        type: "array",
        description: "The objects that came from it. Each is deleted once the file no longer has it.",
        items: { type: "object", properties: Object.fromEntries(APPLIED_FIELDS.map((it) => [it, { type: "string" }])) },
      },
    }),
  },
};

/** The cluster's Addons, as read at one moment and written since. */
export class Addons {
  readonly #client: Client;
  readonly #signal: AbortSignal;
  readonly #byName = new Map<string, Addon>();

  constructor(client: Client, signal: AbortSignal) {
    this.#client = client;
    this.#signal = signal;
  }

  define(): Promise<void> {
    return ensureDefinition(this.#client, ADDON_KIND, this.#signal);
  }

  /** False if the kind is not served. */
  async load(): Promise<boolean> {
    const list = await ignoring("NotFound", this.#client.list(ADDONS, { namespace: NAMESPACE, signal: this.#signal }));
    this.#byName.clear();
    // Anyone may have made one by hand.
    for (const addon of list?.items ?? []) {
      this.#byName.set(addon.metadata.name, { ...addon, spec: { ...addon.spec, source: addon.spec?.source ?? "" } });
    }
    return list !== undefined;
  }

  all(): Addon[] {
    return [...this.#byName.values()];
  }

  /** The file's own, made if need be. `files` are all that are in the folder. */
  async claim(source: string, files: ReadonlySet<string>): Promise<Addon> {
    const own = this.all().find(({ spec }) => spec.source === source);
    if (own !== undefined) return own;
    const plainName = addonNameOf(source);
    const isTaken = files.has(this.#byName.get(plainName)?.spec.source ?? "");
    const name = isTaken ? `${plainName}-${sha256(source).slice(0, 8)}` : plainName;
    const former = this.#byName.get(name);
    if (former === undefined) {
      const draft = { apiVersion: "k3s.cattle.io/v1", kind: "Addon", metadata: { namespace: NAMESPACE, name } };
      return this.#keep(await this.#client.create(ADDONS, { ...draft, spec: { source } }, { signal: this.#signal }));
    }
    // A namesake must not prune what a deleted file left.
    return await this.save(former, { spec: { source }, status: { objects: [] } });
  }

  async save(addon: Addon, changes: Pick<Addon, "spec" | "status">): Promise<Addon> {
    const next = { ...addon, ...changes };
    if (deepEqual(next, addon)) return addon;
    // Whatever else has changed, the record of what was applied must not be lost to a conflict.
    const body = Object.entries(changes).map(([key, value]) => ({ op: "add", path: `/${key}`, value }));
    return this.#keep(
      await this.#client.patch(ADDONS, addon.metadata, { type: "json", body }, { signal: this.#signal }),
    );
  }

  async delete({ metadata }: Addon): Promise<void> {
    await ignoring("NotFound", this.#client.delete(ADDONS, metadata, { signal: this.#signal }));
    this.#byName.delete(metadata.name);
  }

  #keep(addon: Addon): Addon {
    this.#byName.set(addon.metadata.name, addon);
    return addon;
  }
}

/** The file's name up to its first dot, as far as an object's name allows. */
export function addonNameOf(path: string): string {
  const [stem = ""] = basename(path).split(".");
  return (
    stem
      .toLowerCase()
      .slice(0, MAX_NAME_LENGTH)
      .match(/[a-z\d]+(?:-+[a-z\d]+)*/g) ?? ["manifest"]
  ).join("-");
}
