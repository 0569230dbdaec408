import { CONTROLLER_REVISIONS, type ControllerRevision } from "../../../api/generated/apps-v1.ts";
import type { Key } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { hasReason } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import type { WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { Family } from "../ownership/family.ts";
import { isNamespaceGoing } from "../refusals.ts";
import { type HistoryKind, hasTemplateOf, planRevision, type Versioned } from "./plan.ts";

export interface Revisions {
  /** It has the owner's template. */
  newest: ControllerRevision;
  others: ControllerRevision[];
}

/** Keeps the templates that a StatefulSet or a DaemonSet has had, as ControllerRevisions. */
export class History<Owner extends Versioned> {
  readonly family: Family<Owner, ControllerRevision>;
  readonly #client: Client;
  readonly #kind: HistoryKind<Owner>;
  readonly #signal: AbortSignal;

  constructor(context: ControllerContext, kind: HistoryKind<Owner>, queue: WorkQueue, signal: AbortSignal) {
    const selectorOf = ({ spec }: Owner) => spec.selector ?? {};
    this.family = new Family(context, { owner: kind.owner, child: CONTROLLER_REVISIONS, selectorOf }, signal, queue);
    this.#client = context.client;
    this.#kind = kind;
    this.#signal = signal;
  }

  /** Records the owner's template. Undefined means that there is nothing to go on until the owner is woken again. */
  async record(owner: Owner): Promise<Revisions | undefined> {
    const { family } = this;
    // That no revision has the template is never taken from the cache: one to adopt may have just been orphaned.
    const fresh = !isTerminating(owner) && !family.childrenOf(owner).some((it) => hasTemplateOf(owner, it));
    const revisions = await family.claim(owner, { fresh });
    if (revisions === undefined) return undefined;
    const plan = planRevision(this.#kind, owner, revisions);
    const others = revisions.filter(({ metadata }) => metadata.name !== plan.revision.metadata.name);
    if (plan.kind === "keep") return { newest: plan.revision, others };
    if (isTerminating(owner) || !(await family.isCurrent(owner))) return undefined;
    const write = plan.kind === "create" ? "create" : "update";
    try {
      const call = this.#client[write](CONTROLLER_REVISIONS, plan.revision, { signal: this.#signal });
      return { newest: await family.writeChild(owner, call), others };
    } catch (error) {
      if (isNamespaceGoing(error)) return undefined;
      if (hasReason(error, "AlreadyExists") && (await this.#countCollision(owner, plan.revision.metadata)))
        return undefined;
      throw error;
    }
  }

  async delete(owner: Owner, revisions: readonly ControllerRevision[]): Promise<void> {
    for (const revision of revisions) await this.family.deleteChild(owner, revision);
  }

  /** Moves on to another name, unless the revision that holds this one is about to be claimed. */
  async #countCollision(owner: Owner, key: Key): Promise<boolean> {
    const holder = await this.#client.get(CONTROLLER_REVISIONS, key, { signal: this.#signal });
    if (hasTemplateOf(owner, holder) && this.family.wouldClaim(owner, holder)) return false;
    const collisionCount = (owner.status.collisionCount ?? 0) + 1;
    await this.family.updateStatus({ ...owner, status: { ...owner.status, collisionCount } });
    return true;
  }
}
