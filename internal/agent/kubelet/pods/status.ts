import { findCondition, withCondition } from "../../../api/conditions.ts";
import type { ContainerStatus, Pod, PodCondition, PodStatus } from "../../../api/generated/core-v1.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { qosClassOf } from "../../../api/pod-resources.ts";
import { formatTime } from "../../../api/time.ts";
import { containerStatusesOf, isFinal, renderContainerStatus, type StatusContext } from "./container-status.ts";
import { letsNextStart } from "./plan.ts";
import type { ResizeProgress } from "./resizer.ts";
import { type Member, membersOf, type PodState, readySandbox, runsOf } from "./state.ts";

/** Why the node will not run a pod, or no longer. */
export interface Verdict {
  reason: string;
  message: string;
}

export interface PodStatusContext extends StatusContext {
  startTime: string;
  /** Fails the pod. */
  verdict?: Verdict;
  /** The node ends the pod for a need of its own. */
  isDisrupted?: boolean;
  resize: ResizeProgress;
}

export const RESIZE_PENDING = "PodResizePending";
export const RESIZE_IN_PROGRESS = "PodResizeInProgress";

type Finding = Pick<PodCondition, "status" | "reason" | "message">;

/** The pod's whole status. What others have written there is kept. */
export function renderPodStatus(state: PodState, context: PodStatusContext): PodStatus {
  const { pod } = state;
  if (isSettled(pod)) return pod.status;
  const members = membersOf(pod);
  const statusesOf = (...roles: Member["role"][]): ContainerStatus[] =>
    members.filter(({ role }) => roles.includes(role)).map((member) => renderContainerStatus(state, member, context));
  const phase = phaseOf(state, context);
  return {
    ...pod.status,
    ...context.verdict,
    observedGeneration: pod.metadata.generation,
    phase,
    conditions: renderConditions(state, context, phase, statusesOf("sidecar", "regular")),
    startTime: context.startTime,
    initContainerStatuses: statusesOf("init", "sidecar"),
    containerStatuses: statusesOf("regular").sort((a, b) => (a.name < b.name ? -1 : 1)),
    ephemeralContainerStatuses: statusesOf("ephemeral"),
    qosClass: pod.status.qosClass ?? qosClassOf(pod.spec),
  };
}

/** The pod with its present addresses in its status. One that has ended keeps its last. */
export function withAddresses(pod: Pod, hostIps: readonly string[], sandboxIps: readonly string[] = []): Pod {
  if (isPodFinished(pod)) return pod;
  const ips = pod.spec.hostNetwork ? hostIps : sandboxIps;
  const podIPs = ips.length > 0 ? ips.map((ip) => ({ ip })) : pod.status.podIPs;
  return {
    ...pod,
    status: {
      ...pod.status,
      hostIP: hostIps[0],
      hostIPs: hostIps.map((ip) => ({ ip })),
      podIP: podIPs?.[0]?.ip,
      podIPs,
    },
  };
}

/** A pod that was turned away has no containers to tell of, so kubectl shows the reason as its status. */
export function renderRejection({ metadata, status }: Pod, verdict: Verdict, startTime: string): PodStatus {
  const message = `Pod was rejected: ${verdict.message}`;
  return {
    ...status,
    observedGeneration: metadata.generation,
    phase: "Failed",
    reason: verdict.reason,
    message,
    startTime,
  };
}

function isSettled(pod: Pod): boolean {
  return isPodFinished(pod) && containerStatusesOf(pod).every(isFinal);
}

// A final phase frees the pod's address and resources for others, so it waits until nothing runs.
function phaseOf(state: PodState, { finished, verdict }: PodStatusContext): PodStatus["phase"] {
  const { pod } = state;
  if (isPodFinished(pod)) return pod.status.phase;
  const latest = pod.spec.containers.map(({ name }) => runsOf(state, name)[0]);
  if (!finished) return latest.includes(undefined) ? "Pending" : "Running";
  return verdict === undefined && latest.every((run) => run?.exit?.code === 0) ? "Succeeded" : "Failed";
}

function renderConditions(
  state: PodState,
  context: PodStatusContext,
  phase: PodStatus["phase"],
  serving: ContainerStatus[],
): PodCondition[] {
  const { pod } = state;
  const containersReady = containersReadiness(phase, serving);
  const findings: Record<string, Finding> = {
    PodReadyToStartContainers: { status: readySandbox(state) ? "True" : "False" },
    Initialized: initialization(state, phase),
    Ready: containersReady.status === "True" ? gatesReadiness(pod) : containersReady,
    ContainersReady: containersReady,
    PodScheduled: { status: "True" },
  };
  if (!context.finished) Object.assign(findings, resizeFindings(state, context.resize));
  if (context.isDisrupted) {
    findings.DisruptionTarget = { status: "True", reason: "TerminationByKubelet", message: context.verdict?.message };
  }
  const old = pod.status.conditions ?? [];
  const observedGeneration = pod.metadata.generation;
  const ours = Object.entries(findings).flatMap(([type, finding]) =>
    withCondition(
      old.filter((condition) => condition.type === type),
      { type, observedGeneration, lastProbeTime: null, ...finding },
      formatTime(state.nowMs),
    ),
  );
  const owned = [...Object.keys(findings), RESIZE_PENDING, RESIZE_IN_PROGRESS];
  return [...old.filter(({ type }) => !owned.includes(type)), ...ours];
}

function resizeFindings({ runs }: PodState, { pending, error }: ResizeProgress): Record<string, Finding> {
  const isBehind = runs.some((run) => run.state === "running" && run.resize !== undefined);
  return {
    ...(pending && { [RESIZE_PENDING]: { status: "True", ...pending } }),
    ...(isBehind && { [RESIZE_IN_PROGRESS]: { status: "True", ...(error && { reason: "Error", message: error }) } }),
  };
}

function initialization(state: PodState, phase: PodStatus["phase"]): Finding {
  if (phase === "Succeeded") return { status: "True", reason: "PodCompleted" };
  const { spec, status } = state.pod;
  const incomplete = membersOf(state.pod)
    .filter(({ role }) => role === "init" || role === "sidecar")
    .filter((member) => !letsNextStart(member, runsOf(state, member.container.name)[0]));
  const wasInitialized =
    findCondition(status.conditions, "Initialized")?.status === "True" ||
    spec.containers.some(({ name }) => runsOf(state, name).length > 0);
  if (incomplete.length === 0 || wasInitialized) return { status: "True" };
  const names = incomplete.map(({ container }) => container.name).join(" ");
  return {
    status: "False",
    reason: "ContainersNotInitialized",
    message: `containers with incomplete status: [${names}]`,
  };
}

function containersReadiness(phase: PodStatus["phase"], serving: ContainerStatus[]): Finding {
  if (phase === "Succeeded") return { status: "False", reason: "PodCompleted" };
  if (phase === "Failed") return { status: "False", reason: "PodFailed" };
  const unready = serving.filter(({ ready }) => !ready).map(({ name }) => name);
  if (unready.length === 0) return { status: "True" };
  return {
    status: "False",
    reason: "ContainersNotReady",
    message: `containers with unready status: [${unready.join(" ")}]`,
  };
}

function gatesReadiness({ spec, status }: Pod): Finding {
  const closed = (spec.readinessGates ?? []).flatMap(({ conditionType }) => {
    const found = findCondition(status.conditions, conditionType)?.status;
    return found === "True" ? [] : [`the readiness gate "${conditionType}" is ${found ?? "not set"}`];
  });
  return closed.length === 0
    ? { status: "True" }
    : { status: "False", reason: "ReadinessGatesNotReady", message: closed.join(", ") };
}
