import type { Clock } from "../../clock/clock.ts";
import { Histogram, type Labels, type Metric, sampled, Tally } from "../../metrics/metrics.ts";
import type { Decision } from "./cycle.ts";
import type { Waiting } from "./queue.ts";
import type { SchedulerState } from "./state.ts";

type Outcome = "scheduled" | "unschedulable" | "error";

const QUEUES = ["active", "backoff", "gated", "unschedulable"];
const MAX_ATTEMPTS_LABEL = 15;

function doubling(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => first * 2 ** index);
}

/** The scheduler's counts, under the names that dashboards for upstream query. They outlast a term as leader. */
export class SchedulerMetrics implements Metric {
  /** Set while the scheduler runs, from when it knows the cluster. */
  state: SchedulerState | undefined;
  readonly #clock: Clock;
  readonly #attempts = new Tally("counter", "scheduler_schedule_attempts_total", "Attempts to place a pod.");
  readonly #preemptions = new Tally("counter", "scheduler_preemption_attempts_total", "Searches for victims.");
  readonly #victims = new Histogram("scheduler_preemption_victims", "Victims of one preemption.", doubling(1, 7));
  readonly #attemptsPerPod = new Histogram(
    "scheduler_pod_scheduling_attempts",
    "Attempts until bound.",
    doubling(1, 5),
  );
  readonly #attemptSeconds = new Histogram(
    "scheduler_scheduling_attempt_duration_seconds",
    "One attempt, with its binding.",
    doubling(0.001, 15),
  );
  readonly #cycleSeconds = new Histogram(
    "scheduler_scheduling_algorithm_duration_seconds",
    "Choosing a node.",
    doubling(0.001, 15),
  );
  readonly #podSeconds = new Histogram(
    "scheduler_pod_scheduling_sli_duration_seconds",
    "From joining the queue until bound.",
    doubling(0.01, 20),
  );

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#preemptions.add({}, 0);
  }

  startAttempt({ profile, attempts, queuedMs }: Waiting): {
    decided(decision: Decision): void;
    end(as: Outcome): void;
  } {
    const startedMs = this.#clock.monotonicMs();
    const secondsSince = (fromMs: number): number => (this.#clock.monotonicMs() - fromMs) / 1000;
    const end = (result: Outcome): void => {
      this.#attempts.add({ profile: profile.name, result });
      this.#attemptSeconds.observe({ profile: profile.name, result }, secondsSince(startedMs));
      if (result !== "scheduled") return;
      this.#attemptsPerPod.observe({}, attempts);
      const label = attempts < MAX_ATTEMPTS_LABEL ? attempts : `${MAX_ATTEMPTS_LABEL}+`;
      this.#podSeconds.observe({ attempts: label }, secondsSince(queuedMs));
    };
    const decided = (decision: Decision): void => {
      this.#cycleSeconds.observe({}, secondsSince(startedMs));
      if (decision.kind === "place") return;
      const mayPreempt = profile.plugins.postFilter.some(({ name }) => name === "DefaultPreemption");
      if (mayPreempt && decision.refusedBy.size > 0) this.#preemptions.add({});
      if (decision.victims) this.#victims.observe({}, decision.victims.length);
      end("unschedulable");
    };
    return { decided, end };
  }

  render(): string {
    const waiting = this.state?.queue.list() ?? [];
    const refused = new Tally(
      "gauge",
      "scheduler_unschedulable_pods",
      "Waiting pods, by the plugins that refused them.",
    );
    for (const { state, profile, refusedBy } of waiting) {
      if (state === "unschedulable")
        for (const { name } of refusedBy) refused.add({ plugin: name, profile: profile.name });
    }
    const inQueue = (queue: string): [Labels, number] => [
      { queue },
      waiting.filter(({ state }) => state === queue).length,
    ];
    const sizes = Object.entries(this.state?.cache.size ?? {});
    return [
      this.#attempts,
      this.#attemptSeconds,
      this.#cycleSeconds,
      this.#podSeconds,
      this.#attemptsPerPod,
      this.#preemptions,
      this.#victims,
      refused,
      sampled("gauge", "scheduler_pending_pods", "Pods without a node.", () => QUEUES.map(inQueue)),
      sampled("gauge", "scheduler_cache_size", "Nodes, and pods on them.", () =>
        sizes.map(([type, size]) => [{ type }, size]),
      ),
    ]
      .map((metric) => metric.render())
      .join("");
  }
}
