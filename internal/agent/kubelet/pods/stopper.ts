import type { Pod } from "../../../api/generated/core-v1.ts";
import type { PodContext } from "./context.ts";
import type { Stop } from "./plan.ts";
import { membersOf, type Run } from "./state.ts";
import { graceSecondsOf, signalAndKill, stopContainer, targetOf } from "./stop.ts";
import type { Tasks } from "./tasks.ts";

const STOPPING = "stop/";

/** Stops a pod's containers, each in a task of its own, and keeps the time that a pod has to end in. */
export class PodStopper {
  readonly #context: PodContext;
  readonly #tasks: Tasks;
  readonly #onRuntimeChange: () => void;
  /** The containers that were told to stop, and whether each is to start again whatever its exit code. */
  readonly #told = new Map<string, { replaced: boolean }>();
  #endByMs = Number.POSITIVE_INFINITY;

  constructor(context: PodContext, tasks: Tasks, onRuntimeChange: () => void) {
    this.#context = context;
    this.#tasks = tasks;
    this.#onRuntimeChange = onRuntimeChange;
  }

  /** Starts the pod's grace period, or shortens it. */
  beginEnding(pod: Pod, mostSeconds = Number.POSITIVE_INFINITY): void {
    const byMs = this.#context.clock.monotonicMs() + Math.min(mostSeconds, graceSecondsOf(pod)) * 1000;
    if (byMs >= this.#endByMs) return;
    // Stops that are under way have a later time, and are given again.
    if (Number.isFinite(this.#endByMs)) this.#tasks.cancel(STOPPING);
    this.#endByMs = byMs;
  }

  /** The runs, with those marked that were stopped in order to start again. */
  track(runs: readonly Run[]): Run[] {
    for (const id of this.#told.keys()) if (!runs.some((run) => run.id === id)) this.#told.delete(id);
    return runs.map((run) => (this.#told.get(run.id)?.replaced ? { ...run, replaced: true } : run));
  }

  stop(pod: Pod, stop: Stop): void {
    this.#tasks.run(STOPPING + stop.run.id, (signal) => this.#stop(pod, stop, signal).finally(this.#onRuntimeChange));
  }

  async #stop(pod: Pod, { run, why }: Stop, signal: AbortSignal): Promise<void> {
    const { clock, runtime } = this.#context;
    const member = membersOf(pod).find(({ container }) => container.name === run.name);
    if (member === undefined) return signalAndKill(runtime.cri, run.id, 0, signal);
    const probe = why === "liveness" || why === "startup" ? member.container[`${why}Probe`] : undefined;
    const graceSeconds = probe?.terminationGracePeriodSeconds ?? graceSecondsOf(pod);
    const isRepeat = this.#told.has(run.id);
    const replaced = why === "outdated" || (why !== "ending" && pod.spec.restartPolicy !== "Never");
    this.#told.set(run.id, { replaced });
    const order = {
      target: targetOf(this.#context, pod, member, run.id),
      member,
      message: messageOf(run.name, why),
      byMs: Math.min(this.#endByMs, clock.monotonicMs() + graceSeconds * 1000),
      isRepeat: isRepeat || run.state === "unknown",
    };
    await stopContainer(this.#context, order, signal);
  }
}

function messageOf(name: string, why: Stop["why"]): string {
  if (why === "ending" || why === "lost") return `Stopping container ${name}`;
  if (why === "resized") return `Container ${name} resize requires restart`;
  return `Container ${name} ${why === "outdated" ? "definition changed" : `failed ${why} probe`}, will be restarted`;
}
