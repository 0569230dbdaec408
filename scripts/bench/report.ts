import type { Reading } from "./scenario.ts";
import { TARGETS } from "./targets.ts";

export interface Sample extends Reading {
  contender: string;
}

/** One measure's values: a list for each contender, which is empty for one that has none. */
export interface Row extends Omit<Reading, "value"> {
  series: number[][];
}

export function tabulate(samples: readonly Sample[]): { contenders: string[]; rows: Row[] } {
  const contenders = [...new Set(samples.map(({ contender }) => contender))];
  const groups = Map.groupBy(samples, ({ measure }) => measure).values();
  const rows = Array.from(groups, (group) => ({
    ...(group[0] as Sample),
    series: contenders.map((name) => group.filter(({ contender }) => contender === name).map(({ value }) => value)),
  }));
  return { contenders, rows };
}

/** A Markdown table: a row for each measure, a column for each contender, and the first's ratio to the second. */
export function renderReport(samples: readonly Sample[]): string {
  const { contenders, rows } = tabulate(samples);
  const isComparison = contenders.length > 1;
  const header = ["Measure", ...contenders, ...(isComparison ? ["Ratio", "Target"] : [])];
  const lines = rows.map((row) => [
    `${row.measure} (${row.unit})`,
    ...row.series.map(renderSeries),
    ...(isComparison ? renderComparison(row) : []),
  ]);
  const widths = header.map((_, column) => Math.max(...[header, ...lines].map((line) => line[column]?.length ?? 0)));
  return [header, widths.map((width) => "-".repeat(width)), ...lines]
    .map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`)
    .join("\n");
}

function renderComparison({ measure, series, isMoreBetter }: Row): string[] {
  const [first = Number.NaN, second = Number.NaN] = series.map(median);
  const [ratio, target] = [first / second, TARGETS.get(measure)];
  if (!Number.isFinite(ratio)) return ["", ""];
  const shown = ratio < 0.1 ? ratio.toPrecision(2) : ratio.toFixed(2);
  if (target === undefined) return [shown, ""];
  const isMet = isMoreBetter ? ratio >= target : ratio <= target;
  return [shown, `${isMoreBetter ? "≥" : "≤"} ${Number(target.toFixed(2))}${isMet ? "" : ", missed"}`];
}

function renderSeries(values: number[]): string {
  if (values.length === 0) return "";
  const range =
    values.length > 1 ? ` (${renderNumber(Math.min(...values))} to ${renderNumber(Math.max(...values))})` : "";
  return renderNumber(median(values)) + range;
}

export function renderNumber(value: number): string {
  return value >= 99.95 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}
