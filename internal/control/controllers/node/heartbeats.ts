import type { Clock } from "../../../clock/clock.ts";

/** A node is overdue after half of its grace period without a heartbeat, and silent after all of it. */
export type Liveness = "heard" | "overdue" | "silent";

const STEPS_PER_GRACE = 4;
const MIN_PAUSE_MS = 1000;

interface Vigil {
  graceMs: number;
  liveness: Liveness;
  cancel: () => void;
}

/**
 * Times each node's silence on the monotonic clock: what a node's own clock says never counts.
 * Silence is added up in steps. A step that ends late shows that the server itself was stopped or starved, and could
 * have heard nobody, so the count starts again.
 */
export class Heartbeats {
  readonly #clock: Clock;
  readonly #maxStepMs: number;
  readonly #onChange: (name: string) => void;
  readonly #vigils = new Map<string, Vigil>();

  constructor(clock: Clock, maxStepMs: number, onChange: (name: string) => void) {
    this.#clock = clock;
    this.#maxStepMs = maxStepMs;
    this.#onChange = onChange;
  }

  livenessOf(name: string): Liveness {
    return this.#vigils.get(name)?.liveness ?? "heard";
  }

  /** Gives the node a whole grace period from now. */
  hear(name: string, graceMs: number): void {
    const liveness = this.livenessOf(name);
    this.forget(name);
    const vigil = { graceMs, liveness, cancel() {} };
    this.#vigils.set(name, vigil);
    this.#count(name, vigil, 0);
  }

  forget(name: string): void {
    this.#vigils.get(name)?.cancel();
    this.#vigils.delete(name);
  }

  [Symbol.dispose](): void {
    for (const name of this.#vigils.keys()) this.forget(name);
  }

  #count(name: string, vigil: Vigil, silenceMs: number): void {
    const { graceMs, liveness: before } = vigil;
    vigil.liveness = silenceMs >= graceMs ? "silent" : silenceMs >= graceMs / 2 ? "overdue" : "heard";
    if (vigil.liveness !== before) this.#onChange(name);
    if (vigil.liveness === "silent") return;
    const stepMs = Math.min(this.#maxStepMs, graceMs / STEPS_PER_GRACE, graceMs - silenceMs);
    const dueMs = this.#clock.monotonicMs() + stepMs;
    vigil.cancel = this.#clock.after(stepMs, () => {
      const wasPaused = this.#clock.monotonicMs() - dueMs > Math.max(MIN_PAUSE_MS, stepMs / 2);
      this.#count(name, vigil, wasPaused ? 0 : silenceMs + stepMs);
    });
  }
}
