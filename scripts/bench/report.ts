import type { Reading } from "./scenario.ts";

export interface Sample extends Reading {
  contender: string;
}

/** A Markdown table: a row for each measure, a column for each contender, and the first's ratio to each other. */
export function renderReport(samples: readonly Sample[]): string {
  const contenders = [...new Set(samples.map(({ contender }) => contender))];
  const header = ["Measure", ...contenders, ...contenders.slice(1).map((other) => `${contenders[0]} / ${other}`)];
  const rows = [...Map.groupBy(samples, ({ measure, unit }) => `${measure} (${unit})`)].map(([title, group]) => {
    const series = contenders.map((name) =>
      group.filter(({ contender }) => contender === name).map(({ value }) => value),
    );
    const [first = Number.NaN, ...others] = series.map(median);
    return [title, ...series.map(renderSeries), ...others.map((other) => (first / other).toFixed(2))];
  });
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column]?.length ?? 0)));
  return [header, widths.map((width) => "-".repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(" | ")} |`)
    .join("\n");
}

function renderSeries(values: number[]): string {
  const range =
    values.length > 1 ? ` (${renderNumber(Math.min(...values))} to ${renderNumber(Math.max(...values))})` : "";
  return renderNumber(median(values)) + range;
}

function renderNumber(value: number): string {
  return value >= 99.95 ? value.toFixed(0) : value.toPrecision(3);
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}
