import type {
  ContainerState,
  ContainerStateWaiting,
  ContainerStatus,
  Pod,
  VolumeMount,
  VolumeMountStatus,
} from "../../../api/generated/core-v1.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import { isRecursivelyReadOnly } from "../spec/mounts.ts";
import { letsNextStart } from "./plan.ts";
import { crashDelayMs, isEnding, restartsAfter } from "./restarts.ts";
import { type Exit, type Member, membersOf, type PodState, type Run, runsOf } from "./state.ts";

export interface StatusContext {
  runtimeName: string;
  finished: boolean;
  /** Whether the pod's runtime can make the mounts below a mount read-only too. */
  hasRecursiveReadOnly: boolean;
}

const INITIALIZING = "PodInitializing";
const LOST: Exit = {
  code: 137,
  reason: "ContainerStatusUnknown",
  message: "The runtime has no record of this container",
};

export function renderContainerStatus(state: PodState, member: Member, context: StatusContext): ContainerStatus {
  const { container, role } = member;
  const [latest, previous] = runsOf(state, container.name);
  const waiting = waitingOf(state, member, latest, context);
  const stateOf = (run: Run): ContainerState => renderRun(run, context.runtimeName);
  const last = waiting ? latest : previous;
  const isRunning = latest?.state === "running";
  const reported = containerStatusesOf(state.pod).find(({ name }) => name === container.name);
  return {
    name: container.name,
    state: waiting
      ? { waiting }
      : latest
        ? stateOf(latest)
        : {
            terminated: {
              exitCode: LOST.code,
              reason: LOST.reason,
              message: "The pod ended before this container started",
              startedAt: null,
              finishedAt: null,
            },
          },
    lastState: last?.exit ? stateOf(last) : {},
    ready:
      role === "init" ? latest?.exit?.code === 0 : isRunning && role !== "ephemeral" && latest.health?.ready === true,
    restartCount: latest?.attempt ?? 0,
    image: latest?.image ?? container.image ?? "",
    imageID: latest?.imageId ?? "",
    containerID: latest && `${context.runtimeName}://${latest.id}`,
    started: role === "ephemeral" ? undefined : isRunning && latest.health?.started === true,
    allocatedResources: latest && container.resources.requests,
    resources: latest && ((isRunning && latest.resize && reported?.resources) || container.resources),
    volumeMounts: container.volumeMounts?.map((mount) => renderMount(mount, context)),
    user: latest?.user,
  };
}

/**
 * The runs that the pod's status tells of and the runtime does not, as when its disk was wiped. Without them, a
 * container that has done its work would run again, and restart counts would fall.
 */
export function forgottenRuns(pod: Pod, known: readonly Run[]): Run[] {
  return containerStatusesOf(pod)
    .flatMap((status): Run[] => {
      const { name, restartCount, image, imageID: imageId, state, lastState } = status;
      return [state, lastState]
        .filter(({ running, terminated }) => running ?? terminated?.containerID)
        .map(({ running, terminated }, age) => ({
          id: runtimeIdOf(terminated?.containerID ?? status.containerID),
          ...{ name, image, imageId, attempt: restartCount - age, state: "exited", crashes: 0 },
          startedMs: timeMs((running ?? terminated)?.startedAt),
          exit: terminated
            ? {
                code: terminated.exitCode,
                reason: terminated.reason ?? "",
                message: terminated.message,
                finishedMs: timeMs(terminated.finishedAt),
              }
            : LOST,
        }));
    })
    .filter((run) => !known.some(({ id }) => id === run.id));
}

export function containerStatusesOf({ status }: Pick<Pod, "status">): ContainerStatus[] {
  return [status.initContainerStatuses, status.containerStatuses, status.ephemeralContainerStatuses].flatMap(
    (list) => list ?? [],
  );
}

/** Whether this is how a container's status stays when its pod has ended. */
export function isFinal({ state }: ContainerStatus): boolean {
  return state.terminated !== undefined || state.waiting?.reason === INITIALIZING;
}

/** Strips the runtime's name from a status's `containerID`. */
export function runtimeIdOf(containerID = ""): string {
  return containerID.replace(/^.*:\/\//, "");
}

function waitingOf(
  state: PodState,
  member: Member,
  latest: Run | undefined,
  { finished }: StatusContext,
): ContainerStateWaiting | undefined {
  const { metadata, spec } = state.pod;
  const { name } = member.container;
  if (finished) return latest === undefined && awaitsItsTurn(state, member) ? { reason: INITIALIZING } : undefined;
  const failure = state.failures.get(name);
  if (latest === undefined)
    return failure ?? { reason: spec.initContainers?.length ? INITIALIZING : "ContainerCreating" };
  if (latest.state === "unknown") return { reason: LOST.reason };
  if (latest.state !== "exited" || isEnding(state) || !restartsAfter(state, member, latest)) return undefined;
  const delayMs = crashDelayMs(state, member, latest);
  if (failure !== undefined || delayMs === 0) return failure;
  const delay =
    delayMs < 60_000 ? `${delayMs / 1000}s` : `${Math.floor(delayMs / 60_000)}m${(delayMs % 60_000) / 1000}s`;
  const podText = `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
  return {
    reason: "CrashLoopBackOff",
    message: `back-off ${delay} restarting failed container=${name} pod=${podText}`,
  };
}

// Such a container still waits once its pod has ended: as failed, it would hide the init container that is to blame.
function awaitsItsTurn(state: PodState, { container, role }: Member): boolean {
  const members = membersOf(state.pod);
  const hasRun = (member: Member): boolean => runsOf(state, member.container.name).length > 0;
  if (role === "ephemeral" || members.some((member) => member.role === "regular" && hasRun(member))) return false;
  const initializers = members.filter((member) => member.role === "init" || member.role === "sidecar");
  if (role !== "regular") return container.name !== initializers[0]?.container.name;
  const last = initializers.at(-1);
  return last !== undefined && !letsNextStart(last, runsOf(state, last.container.name)[0]);
}

function renderRun({ id, startedMs, exit }: Run, runtimeName: string): ContainerState {
  const startedAt = startedMs === undefined ? null : formatTime(startedMs);
  if (exit === undefined) return { running: { startedAt } };
  const { code, reason, message, finishedMs } = exit;
  const finishedAt = finishedMs === undefined ? null : formatTime(finishedMs);
  const containerID = `${runtimeName}://${id}`;
  return {
    terminated: {
      exitCode: code,
      reason: reason || undefined,
      message: message || undefined,
      startedAt,
      finishedAt,
      containerID,
    },
  };
}

function renderMount(mount: VolumeMount, { hasRecursiveReadOnly }: StatusContext): VolumeMountStatus {
  const { name, mountPath, readOnly } = mount;
  const recursiveReadOnly = isRecursivelyReadOnly(mount, hasRecursiveReadOnly) ? "Enabled" : "Disabled";
  return readOnly ? { name, mountPath, readOnly, recursiveReadOnly } : { name, mountPath };
}
