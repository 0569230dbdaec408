import type { Pod } from "../../../api/generated/core-v1.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { Cri } from "../../runtime/cri.ts";
import type { Target } from "../probes/checks.ts";
import { runHook } from "../probes/hooks.ts";
import { DEFAULT_GRACE_SECONDS } from "../spec/labels.ts";
import type { PodContext } from "./context.ts";
import type { Member } from "./state.ts";

export interface StopOrder {
  target: Target;
  member: Member;
  /** For the Event. */
  message: string;
  /** On the monotonic clock: when the container is killed, hook included. */
  byMs: number;
  /** It was told to stop before, so its hook has had its turn. */
  isRepeat: boolean;
}

// Even a hook that takes the whole grace period leaves the program this long after its signal.
const MIN_GRACE_SECONDS = 2;
const STOP_SLACK_MS = 120_000;

export function graceSecondsOf({ metadata, spec }: Pod): number {
  return metadata.deletionGracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
}

export function targetOf(
  { runtime, clock }: PodContext,
  { status }: Pod,
  { container }: Member,
  containerId: string,
): Target {
  return { cri: runtime.cri, clock, containerId, container, podIp: status.podIP };
}

/** Runs the preStop hook, sends the stop signal, and kills what is left when the time is up. */
export async function stopContainer(context: PodContext, order: StopOrder, signal: AbortSignal): Promise<void> {
  const { clock, runtime, report } = context;
  const { target, member, byMs, isRepeat } = order;
  const preStop = member.container.lifecycle?.preStop;
  if (!isRepeat) report("Normal", "Killing", order.message, member);
  if (!isRepeat && preStop !== undefined && byMs > clock.monotonicMs()) {
    const timeUp = new AbortController();
    const cancelTimer = clock.after(byMs - clock.monotonicMs(), () =>
      timeUp.abort(new Error("the grace period ended")),
    );
    await runHook(target, preStop, AbortSignal.any([signal, timeUp.signal]))
      .catch((error: unknown) => {
        signal.throwIfAborted();
        report("Warning", "FailedPreStopHook", `PreStopHook failed: ${messageOf(error)}`, member);
      })
      .finally(cancelTimer);
  }
  await signalAndKill(runtime.cri, target.containerId, Math.round((byMs - clock.monotonicMs()) / 1000), signal);
}

export async function signalAndKill(
  cri: Cri,
  containerId: string,
  graceSeconds: number,
  signal: AbortSignal,
): Promise<void> {
  // Runtimes count in nanoseconds, where a longer wait would overflow.
  const timeout = Math.min(2 ** 31, Math.max(MIN_GRACE_SECONDS, graceSeconds));
  const timeoutMs = timeout < 86_400 ? timeout * 1000 + STOP_SLACK_MS : Number.POSITIVE_INFINITY;
  await cri.stopContainer({ containerId, timeout }, { signal, timeoutMs });
}
