import { NODES, type Node } from "../../api/generated/core-v1.ts";
import { VOLUME_ATTACHMENTS } from "../../api/generated/storage-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import { ignoring } from "../../api/status.ts";
import { abortable } from "../../lifecycle/run.ts";
import { Turns } from "../../lifecycle/turns.ts";
import type { CsiDeps } from "./deps.ts";
import { attachmentNameOf, type CsiVolume, uniqueNameOf } from "./layout.ts";

const ATTACH_WAIT_MS = 30_000;

/**
 * The node's half of the promise that keeps a volume off two nodes. The controller detaches nothing that is in
 * `volumesInUse`, so a volume is listed there before it is seen to be attached, and until it is unstaged.
 */
export class Attachments {
  readonly #deps: CsiDeps;
  readonly #listHeld: () => CsiVolume[];
  readonly #needed = new Set<string>();
  readonly #turns = new Turns();
  #written: Node | undefined;

  /** `listHeld` gives the volumes that pods want, and those that may be staged or published. */
  constructor(deps: CsiDeps, listHeld: () => CsiVolume[]) {
    this.#deps = deps;
    this.#listHeld = listHeld;
  }

  /** Resolves with what the driver's controller wants its node to know. The volume must be held. */
  async untilAttached(volume: CsiVolume, signal: AbortSignal): Promise<Record<string, string>> {
    const { client, config } = this.#deps;
    const name = attachmentNameOf(volume, config.nodeName);
    this.#needed.add(uniqueNameOf(volume));
    const isListed = await this.#untilListed(uniqueNameOf(volume), await this.report(signal), signal);
    // A node is forbidden what does not exist.
    const found = await ignoring(["NotFound", "Forbidden"], client.get(VOLUME_ATTACHMENTS, { name }, { signal }));
    const { attached, attachError, attachmentMetadata = {} } = found?.status ?? {};
    if (found?.metadata.deletionTimestamp) throw new Error(`its VolumeAttachment ${name} is being deleted`);
    if (isListed && attached) return attachmentMetadata;
    const why = found ? (attachError?.message ?? `see the VolumeAttachment ${name}`) : "another node may still have it";
    throw new Error(`it is not attached to this node yet: ${why}`);
  }

  /** Brings `volumesInUse` up to date. Resolves with a Node that shows it. */
  report(signal: AbortSignal): Promise<Node> {
    const { client, node } = this.#deps;
    return this.#turns.take(async () => {
      const seen = await node.registered(signal);
      const known = this.#written !== undefined && isNewer(this.#written, seen) ? this.#written : seen;
      const { volumesInUse = [], volumesAttached = [] } = known.status;
      const held = new Set(this.#listHeld().map(uniqueNameOf));
      for (const name of this.#needed) if (!held.has(name)) this.#needed.delete(name);
      // Of what was found on disk, only the Node tells whether it attaches.
      const attaching = new Set([...this.#needed, ...volumesInUse, ...volumesAttached.map(({ name }) => name)]);
      const names = [...held.intersection(attaching)].sort();
      if (semanticEqual(names, volumesInUse)) return known;
      const patch = { type: "merge", body: { status: { volumesInUse: names } } } as const;
      // Should the answer be lost, the write may still have been made.
      this.#written = undefined;
      this.#written = await client.patch(NODES, known.metadata, patch, { subresource: "status", signal });
      return this.#written;
    }, signal);
  }

  async #untilListed(uniqueName: string, reported: Node, signal: AbortSignal): Promise<boolean> {
    const { node, clock } = this.#deps;
    const lists = ({ status }: Node): boolean =>
      status.volumesAttached?.some(({ name }) => name === uniqueName) ?? false;
    if (lists(reported)) return true;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    using stack = new DisposableStack();
    stack.defer(node.subscribe((current) => isNewer(current, reported) && lists(current) && resolve(true)));
    stack.defer(clock.after(ATTACH_WAIT_MS, () => resolve(false)));
    return await abortable(promise, signal);
  }
}

function isNewer(node: Node, other: Node): boolean {
  return Number(node.metadata.resourceVersion) > Number(other.metadata.resourceVersion);
}
