import type { LabelSelector, OwnerReference } from "../../../api/generated/meta-v1.ts";
import { formatSelector, matchesSelector } from "../../../api/labels.ts";
import { type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { controllerOf, controllerReference, isTerminating } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import type { Informer } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { allSynced, type ControllerContext } from "../context.ts";
import { allEnded } from "../refusals.ts";
import { OwnWrites } from "./own-writes.ts";
import { ownersWithout, patchMetadata } from "./owner-references.ts";

export interface FamilyKinds<Owner, Child> {
  owner: Resource<Owner>;
  child: Resource<Child>;
  selectorOf: (owner: Owner) => LabelSelector;
}

/** Owners that control the children which their selectors match: what every workload controller starts from. */
export class Family<Owner extends KubeObject, Child extends KubeObject> {
  readonly owners: Informer<Owner>;
  readonly children: Informer<Child>;
  readonly queue: WorkQueue;
  readonly #client: Client;
  readonly #kinds: FamilyKinds<Owner, Child>;
  readonly #writes: OwnWrites;
  readonly #filedUnder: (value: string) => Child[];
  readonly #signal: AbortSignal;

  constructor(context: ControllerContext, kinds: FamilyKinds<Owner, Child>, signal: AbortSignal) {
    this.owners = context.informers.of(kinds.owner);
    this.children = context.informers.of(kinds.child);
    this.queue = new WorkQueue(context);
    this.#client = context.client;
    this.#kinds = kinds;
    this.#writes = new OwnWrites(context.clock, this.queue);
    this.#filedUnder = this.children.index((child) => [filingOf(child, controllerOf(child)?.uid)]);
    this.#signal = signal;
  }

  /** Reconciles an owner whenever it, a child of it, or an orphan that it could adopt changes. */
  async run(reconcile: (owner: Owner) => Promise<Result | undefined>, forget: (key: string) => void): Promise<void> {
    await allSynced([this.owners, this.children], this.#signal);
    this.owners.subscribe(({ object }) => this.queue.add(keyText(object.metadata)));
    this.children.subscribe(({ old, object }) => {
      if (old !== undefined && controllerOf(old)?.uid !== controllerOf(object)?.uid) this.#wakeOwnersOf(old);
      this.#wakeOwnersOf(object);
    });
    await this.queue.run(async (key) => {
      const owner = this.owners.get(key);
      if (owner !== undefined) return await reconcile(owner);
      this.#writes.forget(key);
      forget(key);
    }, this.#signal);
  }

  /** The children that the cache shows under this owner. */
  childrenOf(owner: KubeObject): Child[] {
    return this.#filedUnder(filingOf(owner, owner.metadata.uid));
  }

  /**
   * Adopts and releases, and returns the owner's children. Undefined means that a cache is behind,
   * and that the owner is woken when it has caught up. `fresh` reads the children from the server.
   */
  async claim(owner: Owner, { fresh }: { fresh: boolean }): Promise<Child[] | undefined> {
    const { namespace, uid } = owner.metadata;
    const selector = this.#kinds.selectorOf(owner);
    const matches = ({ metadata }: Child): boolean => matchesSelector(selector, metadata.labels);
    const candidates = await this.#writes.read(keyText(owner.metadata), {
      cached: () => [...this.childrenOf(owner), ...this.#filedUnder(filingOf(owner, undefined))],
      live: async () => {
        const options = { namespace, labelSelector: formatSelector(selector), signal: this.#signal };
        const { items } = await this.#client.list(this.#kinds.child, options);
        return items.filter((child) => (controllerOf(child)?.uid ?? uid) === uid);
      },
      isListed: matches,
      fresh,
    });
    if (candidates === undefined) return undefined;
    const { keep, adopt, release } = planClaim(owner, candidates, matches);
    if (adopt.length > 0 && !(await this.isCurrent(owner))) return undefined;
    await allEnded(release.map((child) => this.#setOwners(owner, child, [])));
    const reference = controllerReference(this.#kinds.owner, owner);
    return [...keep, ...(await allEnded(adopt.map((child) => this.#setOwners(owner, child, [reference]))))];
  }

  wouldClaim(owner: Owner, child: Child): boolean {
    const selector = this.#kinds.selectorOf(owner);
    const { keep, adopt } = planClaim(owner, [child], ({ metadata }) => matchesSelector(selector, metadata.labels));
    return keep.length + adopt.length > 0;
  }

  /** Asks the server whether the owner still wants what this copy says. If not, its event is on the way. */
  async isCurrent({ metadata }: Owner): Promise<boolean> {
    const live = await ignoring("NotFound", this.#client.get(this.#kinds.owner, metadata, { signal: this.#signal }));
    return (
      live?.metadata.uid === metadata.uid && live.metadata.generation === metadata.generation && !isTerminating(live)
    );
  }

  /** Every create, update and patch of a child goes through here, so that `claim` can wait for it. */
  writeChild(owner: Owner, call: Promise<Child>): Promise<Child> {
    return this.#writes.write(keyText(owner.metadata), this.children, call);
  }

  deleteChild(owner: Owner, child: Child): Promise<void> {
    const options = { preconditions: { uid: child.metadata.uid }, signal: this.#signal };
    const call = this.#client.delete(this.#kinds.child, child.metadata, options);
    return this.#writes.delete(keyText(owner.metadata), this.children, child, call);
  }

  async updateStatus(owner: Owner): Promise<void> {
    const options = { subresource: "status", signal: this.#signal };
    const call = this.#client.update<KubeObject>(this.#kinds.owner, owner, options) as Promise<Owner>;
    await this.#writes.write(keyText(owner.metadata), this.owners, call);
  }

  #setOwners(owner: Owner, child: Child, added: OwnerReference[]): Promise<Child> {
    const ownerReferences = [...ownersWithout(child, owner), ...added];
    return this.writeChild(
      owner,
      patchMetadata(this.#client, this.#kinds.child, child, { ownerReferences }, this.#signal),
    );
  }

  #wakeOwnersOf(child: Child): void {
    const { namespace, labels } = child.metadata;
    const controller = controllerOf(child);
    if (controller?.kind === this.#kinds.owner.kind) this.queue.add(keyText({ namespace, name: controller.name }));
    if (controller !== undefined) return;
    for (const owner of this.owners.list(namespace)) {
      if (matchesSelector(this.#kinds.selectorOf(owner), labels)) this.queue.add(keyText(owner.metadata));
    }
  }
}

/** Sorts an owner's children and the orphans beside them. An owner that is being deleted changes nothing. */
export function planClaim<Child extends KubeObject>(
  owner: KubeObject,
  candidates: readonly Child[],
  matches: (child: Child) => boolean,
): Record<"keep" | "adopt" | "release", Child[]> {
  const owned = candidates.filter((child) => controllerOf(child)?.uid === owner.metadata.uid);
  const keep = owned.filter(matches);
  if (isTerminating(owner)) return { keep, adopt: [], release: [] };
  const adopt = candidates.filter((child) => !controllerOf(child) && !isTerminating(child) && matches(child));
  return { keep, adopt, release: owned.filter((child) => !matches(child)) };
}

// With the namespace, since a reference to an owner in another namespace means nothing.
function filingOf({ metadata }: KubeObject, controllerUid: string | undefined): string {
  return `${metadata.namespace}/${controllerUid ?? ""}`;
}
