import type { Container, Probe } from "../../../api/generated/core-v1.ts";
import { type Clock, sleep } from "../../../clock/clock.ts";
import type { Health } from "../pods/state.ts";
import type { Outcome } from "./checks.ts";

export interface ProberOptions {
  clock: Clock;
  container: Container;
  /** How long the container has been running. */
  ageMs: number;
  /** What the pod's status says of this very container. With it, a restart of proa changes nothing. */
  reported?: { started?: boolean; ready: boolean };
  check(probe: Probe, signal: AbortSignal, kind: Lowercase<Kind>): Promise<Outcome>;
  onChange(): void;
  onTrouble(message: string): void;
}

type Kind = "Startup" | "Liveness" | "Readiness";

const FIRST_EARLY_RETRY_MS = 100;

/** Runs one container's probes until it is disposed of. */
export class Prober implements Disposable {
  readonly #options: ProberOptions;
  readonly #stop = new AbortController();
  readonly #bornMs: number;
  #health: Health;

  constructor(options: ProberOptions) {
    const { clock, container, reported, ageMs } = options;
    this.#options = options;
    this.#bornMs = clock.monotonicMs() - Math.max(0, ageMs);
    const started = container.startupProbe === undefined || reported?.started === true;
    this.#health = { started, ready: started && (container.readinessProbe === undefined || reported?.ready === true) };
    // Only disposal makes it reject.
    this.#run().catch(() => {});
  }

  get health(): Health {
    return this.#health;
  }

  [Symbol.dispose](): void {
    this.#stop.abort();
  }

  async #run(): Promise<void> {
    const { startupProbe, livenessProbe, readinessProbe } = this.#options.container;
    if (startupProbe && !this.#health.started) {
      const { value: passed } = await this.#verdicts("Startup", startupProbe).next();
      this.#update(passed ? { started: true, ready: readinessProbe === undefined } : { failed: "startup" });
      if (!passed) return;
    }
    await Promise.all([
      livenessProbe && this.#watchLiveness(livenessProbe),
      readinessProbe && this.#watchReadiness(readinessProbe),
    ]);
  }

  async #watchLiveness(probe: Probe): Promise<void> {
    for await (const passed of this.#verdicts("Liveness", probe)) {
      if (!passed) return this.#update({ failed: "liveness" });
    }
  }

  async #watchReadiness(probe: Probe): Promise<void> {
    for await (const ready of this.#verdicts("Readiness", probe)) {
      if (ready !== this.#health.ready) this.#update({ ready });
    }
  }

  /** Probes without end, and yields each result that has come often enough in a row. */
  async *#verdicts(kind: Kind, probe: Probe): AsyncGenerator<boolean> {
    const { clock, check, onTrouble } = this.#options;
    const { initialDelaySeconds = 0, periodSeconds = 10, successThreshold = 1, failureThreshold = 3 } = probe;
    const { signal } = this.#stop;
    const periodMs = periodSeconds * 1000;
    // A probe that can kill gives the container one period first. Readiness is asked at once, and again soon
    // until it first passes: most programs listen a moment after they start, and would wait a whole period.
    let earlyRetryMs = kind === "Readiness" && !this.#health.ready ? FIRST_EARLY_RETRY_MS : periodMs;
    let dueMs = this.#bornMs + Math.max(initialDelaySeconds * 1000, kind === "Readiness" ? 0 : periodMs);
    let streak = { passed: false, length: 0 };
    for (;;) {
      await sleep(clock, dueMs - clock.monotonicMs(), signal);
      const askedMs = clock.monotonicMs();
      const outcome = await check(probe, signal, kind.toLowerCase() as Lowercase<Kind>);
      signal.throwIfAborted();
      const passed = outcome.result === "success";
      const isEarly = !passed && earlyRetryMs < periodMs;
      dueMs = askedMs + (isEarly ? earlyRetryMs : periodMs);
      earlyRetryMs = isEarly ? earlyRetryMs * 2 : periodMs;
      if (isEarly) continue;
      if (outcome.result !== "success")
        onTrouble(`${kind} probe ${outcome.result === "failure" ? "failed" : "errored"}: ${outcome.message}`);
      if (outcome.result === "unknown") continue;
      streak = { passed, length: streak.passed === passed ? streak.length + 1 : 1 };
      if (streak.length >= (passed ? successThreshold : failureThreshold)) yield passed;
    }
  }

  #update(change: Partial<Health>): void {
    this.#health = { ...this.#health, ...change };
    this.#options.onChange();
  }
}
