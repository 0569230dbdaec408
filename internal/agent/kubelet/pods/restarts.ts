import { isPodFinished } from "../../../api/pod.ts";
import { type Backoff, backoffMs } from "../../../clock/clock.ts";
import { containerHash } from "../spec/labels.ts";
import { type Member, membersOf, type PodState, type Run, readySandbox, runsOf } from "./state.ts";

const CRASH_BACKOFF: Backoff = { initialMs: 10_000, maxMs: 300_000 };
const HEALTHY_RUN_MS = 600_000;

/** Whether nothing of the pod will start again. */
export function isEnding(state: PodState): boolean {
  const { pod, dismissed } = state;
  if (dismissed || pod.metadata.deletionTimestamp !== undefined || isPodFinished(pod)) return true;
  const members = membersOf(pod);
  const finalRun = (member: Member): Run | undefined => {
    const [latest] = runsOf(state, member.container.name);
    return latest?.state === "exited" && !restartsAfter(state, member, latest) ? latest : undefined;
  };
  // A new sandbox would run its init containers, or containers that were cut off, a second time.
  const lostSandbox = readySandbox(state) === undefined && state.runs.some((run) => run.state !== "created");
  return (
    (pod.spec.restartPolicy === "Never" && lostSandbox) ||
    members.some((member) => member.role === "init" && (finalRun(member)?.exit?.code ?? 0) !== 0) ||
    members.every((member) => member.role !== "regular" || finalRun(member) !== undefined)
  );
}

export function restartsAfter({ pod }: PodState, { role }: Member, run: Run): boolean {
  if (role === "ephemeral") return false;
  if (role === "sidecar" || run.replaced) return true;
  const { restartPolicy = "Always" } = pod.spec;
  return restartPolicy !== "Never" && (run.exit?.code !== 0 || (restartPolicy === "Always" && role === "regular"));
}

export function isOutdated({ container }: Member, run: Run): boolean {
  return run.hash !== undefined && run.hash !== containerHash(container);
}

/** How many short runs in a row there have been, with this one. A lost sandbox is not the container's fault. */
export function crashesAfter(state: PodState, member: Member, run: Run): number {
  if (run.sandboxId === undefined || run.sandboxId !== readySandbox(state)?.id) return 0;
  if (isOutdated(member, run) || run.resize === "restart") return 0;
  const ranMs = (run.exit?.finishedMs ?? 0) - (run.startedMs ?? Number.POSITIVE_INFINITY);
  return ranMs >= HEALTHY_RUN_MS ? 1 : run.crashes + 1;
}

/** The pause between this run's end and the next one's start. The first restart has none. */
export function crashDelayMs(state: PodState, member: Member, run: Run): number {
  const crashes = crashesAfter(state, member, run);
  return crashes <= 1 ? 0 : backoffMs(CRASH_BACKOFF, crashes - 1);
}

export function restartInMs(state: PodState, member: Member, run: Run): number {
  const sinceMs = state.nowMs - (run.exit?.finishedMs ?? 0);
  // An end in the future means that the clock has stepped back, perhaps by years.
  return sinceMs < 0 ? 0 : Math.max(0, crashDelayMs(state, member, run) - sinceMs);
}
