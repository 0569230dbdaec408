import { findCondition } from "../../../api/conditions.ts";
import type { Deployment, DeploymentCondition, DeploymentStatus } from "../../../api/generated/apps-v1.ts";
import { isTerminating } from "../../../api/owners.ts";
import type { AgeOf } from "../ages.ts";
import { allOf, boundsOf, type Generations, sizeOf, sum } from "./sizes.ts";

// The largest int32 is how the API spells "no deadline".
const NO_DEADLINE = 2 ** 31 - 1;
const COMPLETE = "NewReplicaSetAvailable";
const PROGRESSED = "ReplicaSetUpdated";
const TIMED_OUT = "ProgressDeadlineExceeded";
const PAUSED = "DeploymentPaused";

export interface StatusInputs {
  isRollingOut: boolean;
  /** What came of creating the current ReplicaSet in this reconcile. */
  creation?: { kind: "created" } | { kind: "failed"; message: string };
  ageOf: AgeOf;
  now: string;
}

type Verdict = Pick<DeploymentCondition, "type" | "status" | "reason" | "message">;

/** The status, and when the progress deadline will pass. */
export function planStatus(
  deployment: Deployment,
  generations: Generations,
  inputs: StatusInputs,
): { status: DeploymentStatus; requeueAfterMs: number | undefined } {
  const counts = countsOf(deployment, generations);
  const conditions = new Conditions(deployment.status.conditions, inputs.now);
  const { progressDeadlineSeconds = NO_DEADLINE } = deployment.spec;
  const hasDeadline = progressDeadlineSeconds !== NO_DEADLINE;
  if (!hasDeadline) conditions.remove("Progressing");
  else if (!isTerminating(deployment)) noteStart(conditions, deployment, generations, inputs);
  conditions.set(availability(deployment, counts));
  let requeueAfterMs: number | undefined;
  if (inputs.isRollingOut) {
    if (hasDeadline && inputs.creation?.kind !== "failed") {
      requeueAfterMs = judgeProgress(conditions, deployment, generations, counts, inputs.ageOf);
    }
    noteReplicaFailure(conditions, generations);
  }
  return { status: { ...counts, conditions: conditions.list }, requeueAfterMs };
}

export function isComplete(deployment: Deployment, status: DeploymentStatus): boolean {
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, observedGeneration = 0 } = status;
  const isObserved = observedGeneration >= (deployment.metadata.generation ?? 0);
  return isObserved && [replicas, updatedReplicas, availableReplicas].every((count) => count === sizeOf(deployment));
}

// Zeros are left out, as the server leaves them out, so that an unchanged status compares equal.
function countsOf(deployment: Deployment, generations: Generations): DeploymentStatus {
  const all = allOf(generations);
  const available = sum(all, ({ status }) => status.availableReplicas);
  return {
    observedGeneration: deployment.metadata.generation,
    replicas: sum(all, ({ status }) => status.replicas) || undefined,
    updatedReplicas: generations.current?.status.replicas || undefined,
    readyReplicas: sum(all, ({ status }) => status.readyReplicas) || undefined,
    availableReplicas: available || undefined,
    unavailableReplicas: Math.max(0, sum(all, sizeOf) - available) || undefined,
    collisionCount: deployment.status.collisionCount,
  };
}

function availability(deployment: Deployment, { availableReplicas = 0 }: DeploymentStatus): Verdict {
  const type = "Available";
  return availableReplicas >= boundsOf(deployment).minAvailable
    ? { type, status: "True", reason: "MinimumReplicasAvailable", message: "Deployment has minimum availability." }
    : {
        type,
        status: "False",
        reason: "MinimumReplicasUnavailable",
        message: "Deployment does not have minimum availability.",
      };
}

/** Pausing, resuming and a new ReplicaSet each restart the deadline. */
function noteStart(
  conditions: Conditions,
  { spec }: Deployment,
  { current }: Generations,
  { creation }: StatusInputs,
): void {
  const reason = conditions.get("Progressing")?.reason;
  const name = JSON.stringify(current?.metadata.name);
  if (creation?.kind === "created") {
    conditions.renew(progressing("True", "NewReplicaSetCreated", `Created new replica set ${name}`));
  } else if (creation?.kind === "failed") {
    conditions.set(progressing("False", "ReplicaSetCreateError", creation.message));
  } else if (spec.paused) {
    if (reason !== TIMED_OUT) conditions.set(progressing("Unknown", PAUSED, "Deployment is paused"));
  } else if (reason === PAUSED) {
    conditions.set(progressing("Unknown", "DeploymentResumed", "Deployment is resumed"));
  } else if (reason === undefined && current !== undefined) {
    conditions.set(progressing("True", "FoundNewReplicaSet", `Found new replica set ${name}`));
  }
}

/** Returns the time left until the deadline, while one runs. */
function judgeProgress(
  conditions: Conditions,
  deployment: Deployment,
  { current }: Generations,
  counts: DeploymentStatus,
  ageOf: AgeOf,
): number | undefined {
  const subject = current ? `ReplicaSet "${current.metadata.name}"` : `Deployment "${deployment.metadata.name}"`;
  // Once a rollout is done, pods that come and go are no new rollout.
  if (conditions.get("Progressing")?.reason === COMPLETE && counts.replicas === counts.updatedReplicas)
    return undefined;
  if (isComplete(deployment, counts)) {
    conditions.set(progressing("True", COMPLETE, `${subject} has successfully progressed.`));
  } else if (hasProgressed(deployment.status, counts) || conditions.get("Progressing")?.reason === COMPLETE) {
    conditions.renew(progressing("True", PROGRESSED, `${subject} is progressing.`));
  }
  const { reason, lastUpdateTime } = conditions.get("Progressing") ?? {};
  if (!lastUpdateTime || reason === COMPLETE || reason === TIMED_OUT) return undefined;
  // A second more, since the timestamp was rounded down.
  const leftMs = ((deployment.spec.progressDeadlineSeconds ?? NO_DEADLINE) + 1) * 1000 - ageOf(lastUpdateTime);
  if (leftMs > 0) return leftMs;
  conditions.set(progressing("False", TIMED_OUT, `${subject} has timed out progressing.`));
  return undefined;
}

function hasProgressed(before: DeploymentStatus, after: DeploymentStatus): boolean {
  const outdated = ({ replicas = 0, updatedReplicas = 0 }: DeploymentStatus): number => replicas - updatedReplicas;
  const rising = ["updatedReplicas", "readyReplicas", "availableReplicas"] as const;
  return outdated(after) < outdated(before) || rising.some((field) => (after[field] ?? 0) > (before[field] ?? 0));
}

function noteReplicaFailure(conditions: Conditions, { current, old }: Generations): void {
  const [failure] = [current, ...old].flatMap((set) => findCondition(set?.status.conditions, "ReplicaFailure") ?? []);
  if (failure === undefined) conditions.remove("ReplicaFailure");
  else conditions.set(failure);
}

function progressing(status: string, reason: string, message: string): Verdict {
  return { type: "Progressing", status, reason, message };
}

class Conditions {
  list: DeploymentCondition[];
  readonly #now: string;

  constructor(list: DeploymentCondition[] | undefined, now: string) {
    this.list = list ?? [];
    this.#now = now;
  }

  get(type: string): DeploymentCondition | undefined {
    return findCondition(this.list, type);
  }

  /** Leaves a condition of the same status and reason as it is. */
  set(verdict: Verdict): void {
    const old = this.get(verdict.type);
    if (old?.status !== verdict.status || old.reason !== verdict.reason) this.renew(verdict);
  }

  renew({ type, status, reason, message }: Verdict): void {
    const old = this.get(type);
    const lastTransitionTime = old?.status === status ? old.lastTransitionTime : this.#now;
    this.remove(type);
    this.list = [...this.list, { type, status, lastUpdateTime: this.#now, lastTransitionTime, reason, message }];
  }

  remove(type: string): void {
    this.list = this.list.filter((condition) => condition.type !== type);
  }
}
