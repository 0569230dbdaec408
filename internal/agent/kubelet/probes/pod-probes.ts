import type { Pod } from "../../../api/generated/core-v1.ts";
import { containerStatusesOf, runtimeIdOf } from "../pods/container-status.ts";
import type { PodContext } from "../pods/context.ts";
import { type Member, membersOf, type Run } from "../pods/state.ts";
import { targetOf } from "../pods/stop.ts";
import { check } from "./checks.ts";
import { Prober } from "./prober.ts";

const RESULT_LABELS = { success: "successful", failure: "failed", unknown: "unknown" } as const;

/** A prober for each of a pod's running containers. */
export class PodProbes implements Disposable {
  readonly #context: PodContext;
  readonly #probers = new Map<string, Prober>();

  constructor(context: PodContext) {
    this.#context = context;
  }

  /** Starts and ends probers to match the runs, and returns the runs with their health. */
  track(pod: Pod, runs: readonly Run[]): Run[] {
    for (const [id, prober] of this.#probers) {
      if (runs.some((run) => run.id === id && run.state === "running")) continue;
      prober[Symbol.dispose]();
      this.#probers.delete(id);
    }
    const members = membersOf(pod);
    return runs.map((run) => {
      const member = members.find(({ container }) => container.name === run.name);
      if (run.state !== "running" || member === undefined) return run;
      const prober = this.#probers.get(run.id) ?? this.#start(pod, member, run);
      this.#probers.set(run.id, prober);
      return { ...run, health: prober.health };
    });
  }

  [Symbol.dispose](): void {
    for (const prober of this.#probers.values()) prober[Symbol.dispose]();
    this.#probers.clear();
  }

  #start(pod: Pod, member: Member, run: Run): Prober {
    const { clock, wake, report, metrics } = this.#context;
    const { uid } = pod.metadata;
    const target = targetOf(this.#context, pod, member, run.id);
    return new Prober({
      clock,
      container: member.container,
      ageMs: clock.nowMs() - (run.startedMs ?? clock.nowMs()),
      reported: containerStatusesOf(pod).find(({ containerID }) => runtimeIdOf(containerID) === run.id),
      check: async (probe, signal, kind) => {
        const startedMs = clock.monotonicMs();
        const outcome = await check(target, probe, probe.timeoutSeconds ?? 1, signal);
        metrics.onProbe(pod, run.name, kind, RESULT_LABELS[outcome.result], (clock.monotonicMs() - startedMs) / 1000);
        return outcome;
      },
      onChange: () => wake(uid),
      onTrouble: (message) => report("Warning", "Unhealthy", message, member),
    });
  }
}
