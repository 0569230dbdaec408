import { DEPLOYMENTS, type Deployment, REPLICA_SETS, type ReplicaSet } from "../../../api/generated/apps-v1.ts";
import { PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { formatSelector } from "../../../api/labels.ts";
import { type Draft, keyText } from "../../../api/object.ts";
import { controllerOf, isTerminating } from "../../../api/owners.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { hasReason } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import type { Result } from "../../../client/work-queue.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { Ages } from "../ages.ts";
import type { ControllerContext } from "../context.ts";
import { Family } from "../ownership/family.ts";
import { isNamespaceGoing } from "../refusals.ts";
import { planDeployment } from "./plan.ts";
import { generationsOf, isEmptied } from "./revisions.ts";
import { type Generations, isRolling, REVISION, sizeOf } from "./sizes.ts";
import { planStatus, type StatusInputs } from "./status.ts";
import { hasTemplateOf, newReplicaSetName } from "./template.ts";

// A pod's end wakes a Recreate rollout. This is for a pod that the cache never saw.
const OLD_PODS_RECHECK_MS = 10_000;

/** Rolls Deployments out, by creating and sizing their ReplicaSets. */
export function runDeployments(context: ControllerContext, signal: AbortSignal): Promise<void> {
  return new DeploymentController(context, signal).run();
}

class DeploymentController {
  readonly #context: ControllerContext;
  readonly #signal: AbortSignal;
  readonly #family: Family<Deployment, ReplicaSet>;
  readonly #events: EventRecorder;
  readonly #ages: Ages;

  constructor(context: ControllerContext, signal: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
    const selectorOf = ({ spec }: Deployment) => spec.selector ?? {};
    this.#family = new Family(context, { owner: DEPLOYMENTS, child: REPLICA_SETS, selectorOf }, signal);
    this.#events = new EventRecorder(context, { component: "deployment-controller" }, signal);
    this.#ages = new Ages(context.clock);
  }

  run(): Promise<void> {
    this.#context.informers.of(PODS).subscribe(({ current, object }) => {
      if (current === undefined || isPodFinished(current)) this.#wakeRecreating(object);
    });
    return this.#family.run(
      (deployment) => this.#reconcile(deployment),
      (key) => this.#ages.forget(key),
    );
  }

  async #reconcile(deployment: Deployment): Promise<Result | undefined> {
    const family = this.#family;
    // That no ReplicaSet has the template is never taken from the cache: one to adopt may have just been orphaned.
    const mayCreate = !deployment.spec.paused && !isTerminating(deployment);
    const fresh = mayCreate && !family.childrenOf(deployment).some((set) => hasTemplateOf(deployment, set));
    const replicaSets = await family.claim(deployment, { fresh });
    if (replicaSets === undefined) return;
    const before = generationsOf(deployment, replicaSets);
    const plan = planDeployment(deployment, before, await this.#oldPodsRemain(deployment, before));
    if (plan.create !== undefined) return await this.#create(deployment, before, plan.create);
    const after = new Set(replicaSets);
    for (const { from, to } of plan.update) {
      after.delete(from);
      after.add(
        await family.writeChild(deployment, this.#context.client.update(REPLICA_SETS, to, { signal: this.#signal })),
      );
      this.#recordScaling(deployment, to, sizeOf(from));
    }
    for (const replicaSet of plan.delete) await family.deleteChild(deployment, replicaSet);
    return await this.#report(deployment, generationsOf(deployment, [...after]), plan);
  }

  async #create(
    deployment: Deployment,
    generations: Generations,
    draft: Draft<ReplicaSet>,
  ): Promise<Result | undefined> {
    if (!(await this.#family.isCurrent(deployment))) return;
    let current: ReplicaSet;
    try {
      const call = this.#context.client.create(REPLICA_SETS, draft, { signal: this.#signal });
      current = await this.#family.writeChild(deployment, call);
    } catch (error) {
      if (isNamespaceGoing(error)) return;
      if (hasReason(error, "AlreadyExists") && (await this.#countCollision(deployment))) return;
      if (!hasReason(error, "AlreadyExists")) await this.#reportFailedCreate(deployment, generations, error);
      throw error;
    }
    this.#recordScaling(deployment, current, 0);
    const creation = { kind: "created" } as const;
    return await this.#report(deployment, { current, old: generations.old }, { isRollingOut: true, creation });
  }

  /** Moves on to another name, unless the ReplicaSet that holds this one is about to be claimed. */
  async #countCollision(deployment: Deployment): Promise<boolean> {
    const key = { namespace: deployment.metadata.namespace, name: newReplicaSetName(deployment) };
    const holder = await this.#context.client.get(REPLICA_SETS, key, { signal: this.#signal });
    if (hasTemplateOf(deployment, holder) && this.#family.wouldClaim(deployment, holder)) return false;
    const collisionCount = (deployment.status.collisionCount ?? 0) + 1;
    await this.#family.updateStatus({ ...deployment, status: { ...deployment.status, collisionCount } });
    return true;
  }

  async #reportFailedCreate(deployment: Deployment, generations: Generations, error: unknown): Promise<void> {
    const message = `Failed to create new replica set "${newReplicaSetName(deployment)}": ${messageOf(error)}`;
    this.#events.record(referenceTo(DEPLOYMENTS, deployment), {
      type: "Warning",
      reason: "ReplicaSetCreateError",
      message,
    });
    await this.#report(deployment, generations, { isRollingOut: true, creation: { kind: "failed", message } });
  }

  async #report(
    deployment: Deployment,
    generations: Generations,
    { isRollingOut, creation }: Pick<StatusInputs, "isRollingOut" | "creation">,
  ): Promise<Result> {
    const ageOf = this.#ages.of(keyText(deployment.metadata));
    const now = formatTime(this.#context.clock.nowMs());
    const { status, requeueAfterMs } = planStatus(deployment, generations, { isRollingOut, creation, ageOf, now });
    // The revision goes with the status: an annotation written to the Deployment itself would raise its generation.
    const revision = generations.current?.metadata.annotations?.[REVISION];
    const { annotations } = deployment.metadata;
    const metadata = {
      ...deployment.metadata,
      annotations: revision ? { ...annotations, [REVISION]: revision } : annotations,
    };
    const next = { ...deployment, metadata, status };
    if (!semanticEqual(next, deployment)) await this.#family.updateStatus(next);
    return { requeueAfterMs };
  }

  /** Terminating pods are in no ReplicaSet's status, and a cache may not have them yet, so the server is asked. */
  async #oldPodsRemain(deployment: Deployment, { current, old }: Generations): Promise<boolean> {
    const hasStarted = current !== undefined && sizeOf(current) === sizeOf(deployment);
    if (isRolling(deployment) || deployment.spec.paused || hasStarted || old.length === 0 || !old.every(isEmptied))
      return false;
    const { items } = await this.#context.client.list(PODS, {
      namespace: deployment.metadata.namespace,
      labelSelector: formatSelector(deployment.spec.selector ?? {}),
      signal: this.#signal,
    });
    const oldUids = new Set<string | undefined>(old.map(({ metadata }) => metadata.uid));
    const remaining = items.filter((pod) => !isPodFinished(pod) && oldUids.has(controllerOf(pod)?.uid));
    const cache = this.#context.informers.of(PODS);
    if (remaining.some(({ metadata }) => cache.get(metadata) === undefined)) {
      this.#family.queue.addAfter(keyText(deployment.metadata), OLD_PODS_RECHECK_MS);
    }
    return remaining.length > 0;
  }

  #wakeRecreating(pod: Pod): void {
    const { namespace } = pod.metadata;
    const replicaSet = this.#family.children.get({ namespace, name: controllerOf(pod)?.name ?? "" });
    const deployment = replicaSet && this.#family.owners.get({ namespace, name: controllerOf(replicaSet)?.name ?? "" });
    if (deployment !== undefined && !isRolling(deployment)) this.#family.queue.add(keyText(deployment.metadata));
  }

  #recordScaling(deployment: Deployment, replicaSet: ReplicaSet, from: number): void {
    const to = sizeOf(replicaSet);
    if (to === from) return;
    const message = `Scaled ${to > from ? "up" : "down"} replica set ${replicaSet.metadata.name} from ${from} to ${to}`;
    this.#events.record(referenceTo(DEPLOYMENTS, deployment), { type: "Normal", reason: "ScalingReplicaSet", message });
  }
}
