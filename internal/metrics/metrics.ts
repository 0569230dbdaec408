/** Prometheus's text format. It is written here since a client library costs more to load than all of this. */

import { KUBERNETES_VERSION } from "../api/version.ts";

export type Labels = Readonly<Record<string, string | number>>;

export const METRICS_MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8";

export interface Metric {
  render(): string;
}

/** A counter or a gauge that the code moves. Labels must come from a bounded set, or be forgotten in time. */
export class Tally implements Metric {
  readonly #name: string;
  readonly #heading: string;
  readonly #values = new Map<string, number>();

  constructor(type: "counter" | "gauge", name: string, help: string) {
    this.#name = name;
    this.#heading = heading(type, name, help);
  }

  add(labels: Labels, amount = 1): void {
    const key = renderLabels(labels);
    this.#values.set(key, (this.#values.get(key) ?? 0) + amount);
  }

  forget(labels: Labels): void {
    dropSeries(this.#values, labels);
  }

  render(): string {
    return this.#heading + Array.from(this.#values, ([labels, value]) => line(this.#name, labels, value)).join("");
  }
}

export class Histogram implements Metric {
  readonly #name: string;
  readonly #heading: string;
  readonly #bounds: readonly number[];
  readonly #series = new Map<string, { counts: number[]; sum: number }>();

  constructor(name: string, help: string, bounds: readonly number[]) {
    this.#name = name;
    this.#heading = heading("histogram", name, help);
    this.#bounds = [...bounds, Infinity];
  }

  observe(labels: Labels, value: number): void {
    const key = renderLabels(labels);
    const series = this.#series.get(key) ?? { counts: this.#bounds.map(() => 0), sum: 0 };
    const bucket = this.#bounds.findIndex((bound) => value <= bound);
    series.counts[bucket] = (series.counts[bucket] ?? 0) + 1;
    series.sum += value;
    this.#series.set(key, series);
  }

  forget(labels: Labels): void {
    dropSeries(this.#series, labels);
  }

  render(): string {
    let text = this.#heading;
    for (const [labels, { counts, sum }] of this.#series) {
      let total = 0;
      for (const [index, bound] of this.#bounds.entries()) {
        total += counts[index] ?? 0;
        text += line(
          `${this.#name}_bucket`,
          `${labels}${labels && ","}le="${bound === Infinity ? "+Inf" : bound}"`,
          total,
        );
      }
      text += line(`${this.#name}_sum`, labels, sum) + line(`${this.#name}_count`, labels, total);
    }
    return text;
  }
}

/** A value that is not known is left out. */
export type Sample = [labels: Labels, value: number | undefined, atMs?: number];

/** A metric that is read when it is scraped, and costs nothing in between. */
export function sampled(type: "counter" | "gauge", name: string, help: string, read: () => Sample[]): Metric {
  return {
    render: () =>
      heading(type, name, help) +
      read()
        .map(([labels, value, atMs]) => (value === undefined ? "" : line(name, renderLabels(labels), value, atMs)))
        .join(""),
  };
}

export function buildInfoMetric(): Metric {
  const { major, minor, gitVersion } = KUBERNETES_VERSION;
  return sampled("gauge", "kubernetes_build_info", "The version.", () => [
    [{ git_version: gitVersion, major, minor }, 1],
  ]);
}

export function processMetrics(): Metric[] {
  const cpuSeconds = (): number => Object.values(process.cpuUsage()).reduce((a, b) => a + b) / 1e6;
  return [
    sampled("counter", "process_cpu_seconds_total", "CPU time used.", () => [[{}, cpuSeconds()]]),
    sampled("gauge", "process_resident_memory_bytes", "Resident memory.", () => [[{}, process.memoryUsage.rss()]]),
    sampled("gauge", "process_start_time_seconds", "When the process started.", () => [
      [{}, performance.timeOrigin / 1000],
    ]),
  ];
}

function heading(type: string, name: string, help: string): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
}

function line(name: string, labels: string, value: number, atMs?: number): string {
  return `${name}${labels && `{${labels}}`} ${value}${atMs === undefined ? "" : ` ${atMs}`}\n`;
}

const rendered = new WeakMap<Labels, string>();

/** For labels that are used again and again, so that they are rendered once. */
export function fixedLabels(labels: Labels): Labels {
  rendered.set(labels, renderLabels(labels));
  return Object.freeze(labels);
}

// The format knows these three escapes and no other.
function renderLabels(labels: Labels): string {
  return (
    rendered.get(labels) ??
    Object.entries(labels)
      .map(([name, value]) => `${name}="${String(value).replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`)
      .join(",")
  );
}

/** Drops each series that has these labels, side by side and in this order. */
function dropSeries(series: Map<string, unknown>, labels: Labels): void {
  const wanted = `,${renderLabels(labels)},`;
  for (const key of series.keys()) if (`,${key},`.includes(wanted)) series.delete(key);
}
