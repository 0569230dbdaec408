import type { LabelSelector, OwnerReference } from "../../../api/generated/meta-v1.ts";
import { formatSelector, matchesSelector } from "../../../api/labels.ts";
import { type Key, type KubeObject, keyText, type Resource } from "../../../api/object.ts";
import { controllerOf, controllerReference, isTerminating } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { allSynced, type Informer } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { allEnded } from "../../../lifecycle/run.ts";
import type { ControllerContext } from "../context.ts";
import { OwnWrites } from "./own-writes.ts";
import { ownersWithout, patchMetadata } from "./owner-references.ts";

export interface FamilyKinds<Owner, Child> {
  owner: Resource<Owner>;
  child: Resource<Child>;
  selectorOf: (owner: Owner) => LabelSelector;
  /** What a child must meet besides the selector. */
  isMember?: (owner: Owner, child: Child) => boolean;
  /** Put on an orphan as it is adopted. */
  finalizer?: string;
}

// A reconcile goes through all the children. In a large family their changes wait, and are taken together.
const LARGE_FAMILY = 200;
const WAIT_MS_PER_CHILD = 0.1;

/** Owners that control the children which their selectors match: what every workload controller starts from. */
export class Family<Owner extends KubeObject, Child extends KubeObject> {
  readonly owners: Informer<Owner>;
  readonly children: Informer<Child>;
  readonly queue: WorkQueue;
  readonly #client: Client;
  readonly #kinds: FamilyKinds<Owner, Child>;
  readonly #writes: OwnWrites;
  readonly #filedUnder: (value: string) => Child[];
  readonly #largeSizes = new Map<string, number>();
  readonly #signal: AbortSignal;

  /** An owner's second kind of children shares the `queue` of the first. */
  constructor(
    context: ControllerContext,
    kinds: FamilyKinds<Owner, Child>,
    signal: AbortSignal,
    queue = new WorkQueue(context),
  ) {
    this.owners = context.informers.of(kinds.owner);
    this.children = context.informers.of(kinds.child);
    this.queue = queue;
    this.#client = context.client;
    this.#kinds = kinds;
    this.#writes = new OwnWrites(context.clock, this.queue);
    this.#filedUnder = this.children.index((child) => [filingOf(child, controllerOf(child)?.uid)]);
    this.#signal = signal;
  }

  /** Reconciles an owner whenever it, a child of it, or an orphan that it could adopt changes. */
  async run(reconcile: (owner: Owner) => Promise<Result | undefined>, forget: (key: string) => void): Promise<void> {
    await this.watchChildren();
    this.owners.subscribe(({ object }) => this.queue.add(keyText(object.metadata)));
    await this.queue.run(async (key) => {
      const owner = this.owners.get(key);
      if (owner !== undefined) return await reconcile(owner);
      this.queue.cancelDelay(key);
      this.forget(key);
      forget(key);
    }, this.#signal);
  }

  async watchChildren(): Promise<void> {
    await allSynced([this.owners, this.children], this.#signal);
    this.children.subscribe(({ old, object }) => {
      if (old !== undefined && controllerOf(old)?.uid !== controllerOf(object)?.uid) this.#wakeOwnersOf(old);
      this.#wakeOwnersOf(object);
    });
  }

  forget(key: string): void {
    this.#writes.forget(key);
    this.#largeSizes.delete(key);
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
    const candidates = await this.#writes.read(keyText(owner.metadata), {
      cached: () => [...this.childrenOf(owner), ...this.#filedUnder(filingOf(owner, undefined))],
      live: async () => {
        const options = { namespace, labelSelector: formatSelector(selector), signal: this.#signal };
        const { items } = await this.#client.list(this.#kinds.child, options);
        return items.filter((child) => (controllerOf(child)?.uid ?? uid) === uid);
      },
      isListed: ({ metadata }) => matchesSelector(selector, metadata.labels),
      fresh,
    });
    if (candidates === undefined) return undefined;
    if (candidates.length >= LARGE_FAMILY) this.#largeSizes.set(keyText(owner.metadata), candidates.length);
    else this.#largeSizes.delete(keyText(owner.metadata));
    const { keep, adopt, release } = planClaim(owner, candidates, (child) => this.#matches(owner, child));
    if (adopt.length > 0 && !(await this.isCurrent(owner))) return undefined;
    await allEnded(release.map((child) => this.#setOwners(owner, child, [])));
    const reference = controllerReference(this.#kinds.owner, owner);
    return [...keep, ...(await allEnded(adopt.map((child) => this.#setOwners(owner, child, [reference]))))];
  }

  wouldClaim(owner: Owner, child: Child): boolean {
    const { keep, adopt } = planClaim(owner, [child], () => this.#matches(owner, child));
    return keep.length + adopt.length > 0;
  }

  /** Asks the server whether the owner still wants what this copy says. If not, its event is on the way. */
  async isCurrent({ metadata }: Owner): Promise<boolean> {
    const live = await this.#liveOwner(metadata);
    return (
      live?.metadata.uid === metadata.uid && live.metadata.generation === metadata.generation && !isTerminating(live)
    );
  }

  /** As `isCurrent`, for an owner whose status is a record that decisions rest on. */
  async isLatest({ metadata }: Owner): Promise<boolean> {
    return (await this.#liveOwner(metadata))?.metadata.resourceVersion === metadata.resourceVersion;
  }

  /** Every create, update and patch of a child goes through here, so that `claim` can wait for it. */
  writeChild(owner: Owner, call: Promise<Child>): Promise<Child> {
    return this.write(owner, this.children, call);
  }

  /** As `writeChild`, for an object of any kind. */
  write<T extends KubeObject>(owner: Owner, informer: Informer<T>, call: Promise<T>): Promise<T> {
    return this.#writes.write(keyText(owner.metadata), informer, call);
  }

  deleteChild(owner: Owner, child: Child): Promise<void> {
    // Left to its default, a Job would orphan its pods.
    const options = {
      preconditions: { uid: child.metadata.uid },
      propagationPolicy: "Background",
      signal: this.#signal,
    } as const;
    const call = this.#client.delete(this.#kinds.child, child.metadata, options);
    return this.#writes.delete(keyText(owner.metadata), this.children, child, call);
  }

  async updateStatus(owner: Owner): Promise<Owner> {
    const options = { subresource: "status", signal: this.#signal };
    const call = this.#client.update<KubeObject>(this.#kinds.owner, owner, options) as Promise<Owner>;
    return await this.write(owner, this.owners, call);
  }

  #liveOwner(key: Key): Promise<Owner | undefined> {
    return ignoring("NotFound", this.#client.get(this.#kinds.owner, key, { signal: this.#signal }));
  }

  #matches(owner: Owner, child: Child): boolean {
    const { selectorOf, isMember } = this.#kinds;
    return (isMember?.(owner, child) ?? true) && matchesSelector(selectorOf(owner), child.metadata.labels);
  }

  #setOwners(owner: Owner, child: Child, added: OwnerReference[]): Promise<Child> {
    const ownerReferences = [...ownersWithout(child, owner), ...added];
    const { finalizer } = this.#kinds;
    const isTracked = finalizer !== undefined && added.length > 0;
    const finalizers = isTracked ? [...new Set(child.metadata.finalizers).add(finalizer)] : undefined;
    const call = patchMetadata(
      this.#client,
      this.#kinds.child,
      child,
      { ownerReferences, ...(finalizers && { finalizers }) },
      this.#signal,
    );
    return this.writeChild(owner, call);
  }

  #wake(key: string): void {
    const size = this.#largeSizes.get(key);
    if (size === undefined) this.queue.add(key);
    else this.queue.addAfter(key, size * WAIT_MS_PER_CHILD);
  }

  #wakeOwnersOf(child: Child): void {
    const { namespace } = child.metadata;
    const controller = controllerOf(child);
    if (controller?.kind === this.#kinds.owner.kind) this.#wake(keyText({ namespace, name: controller.name }));
    if (controller !== undefined) return;
    for (const owner of this.owners.list(namespace)) {
      if (this.#matches(owner, child)) this.queue.add(keyText(owner.metadata));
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
  const { true: keep = [], false: release = [] } = Object.groupBy(owned, (child) => `${matches(child)}`);
  if (isTerminating(owner)) return { keep, adopt: [], release: [] };
  const adopt = candidates.filter((child) => !controllerOf(child) && !isTerminating(child) && matches(child));
  return { keep, adopt, release };
}

// With the namespace, since a reference to an owner in another namespace means nothing.
function filingOf({ metadata }: KubeObject, controllerUid: string | undefined): string {
  return `${metadata.namespace}/${controllerUid ?? ""}`;
}
