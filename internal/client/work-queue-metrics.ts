import { Histogram, type Labels, type Metric, sampled, Tally } from "../metrics/metrics.ts";

/** What a queue holds just now. */
export interface QueueLoad {
  depth: number;
  /** How long each key that is being reconciled has taken so far. */
  workingMs: number[];
}

/** Where the queues of one name report. */
export interface QueueMeter {
  added(): void;
  retried(): void;
  waited(ms: number): void;
  worked(ms: number): void;
  /** Has the load read at each scrape, until disposal. */
  track(read: () => QueueLoad): Disposable;
}

const BOUNDS_SECONDS = [1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10];

/** Work queues' counts, under the names that dashboards for upstream query. */
export class WorkQueueMetrics implements Metric {
  readonly #adds = new Tally("counter", "workqueue_adds_total", "Keys added.");
  readonly #retries = new Tally("counter", "workqueue_retries_total", "Reconciles that failed.");
  readonly #waits = new Histogram("workqueue_queue_duration_seconds", "How long keys waited.", BOUNDS_SECONDS);
  readonly #work = new Histogram("workqueue_work_duration_seconds", "How long reconciles took.", BOUNDS_SECONDS);
  readonly #running = new Map<() => QueueLoad, string>();

  meter(name: string): QueueMeter {
    const labels = { name };
    return {
      added: () => this.#adds.add(labels),
      retried: () => this.#retries.add(labels),
      waited: (ms) => this.#waits.observe(labels, ms / 1000),
      worked: (ms) => this.#work.observe(labels, ms / 1000),
      track: (read) => {
        for (const counter of [this.#adds, this.#retries]) counter.add(labels, 0);
        this.#running.set(read, name);
        return { [Symbol.dispose]: () => this.#running.delete(read) };
      },
    };
  }

  render(): string {
    const byName = [...Map.groupBy(this.#running, ([, name]) => name)];
    const loads = byName.map(([name, queues]) => ({ name, all: queues.map(([read]) => read()) }));
    const gauge = (name: string, help: string, value: (all: QueueLoad[]) => number): Metric =>
      sampled("gauge", name, help, () => loads.map(({ name, all }): [Labels, number] => [{ name }, value(all)]));
    const seconds = (all: QueueLoad[]): number[] => all.flatMap(({ workingMs }) => workingMs.map((ms) => ms / 1000));
    const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
    return [
      this.#adds,
      this.#retries,
      this.#waits,
      this.#work,
      gauge("workqueue_depth", "Keys that wait.", (all) => sum(all.map(({ depth }) => depth))),
      gauge("workqueue_unfinished_work_seconds", "Time spent in reconciles under way.", (all) => sum(seconds(all))),
      gauge("workqueue_longest_running_processor_seconds", "The longest of them.", (all) =>
        Math.max(0, ...seconds(all)),
      ),
    ]
      .map((metric) => metric.render())
      .join("");
  }
}
