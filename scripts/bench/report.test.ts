import { expect, test } from "vitest";
import { renderChart } from "./chart.ts";
import { renderReport } from "./report.ts";
import { TARGETS } from "./targets.ts";

const samples = (contender, values, more = {}) =>
  values.map((value) => ({ contender, measure: "Start", unit: "s", value, ...more }));
const cellsOf = (all) =>
  renderReport(all)
    .split("\n")[2]
    .split("|")
    .slice(1, -1)
    .map((cell) => cell.trim());

test("shows medians, ranges and the ratio of the medians", () => {
  expect(renderReport([...samples("a", [10, 0.5, 2]), ...samples("b", [1200, 9, 7, 1])]).split("\n")).toEqual([
    "| Measure   | a                    | b                    | Ratio | Target |",
    "| --------- | -------------------- | -------------------- | ----- | ------ |",
    "| Start (s) | 2.00 (0.500 to 10.0) | 8.00 (1.00 to 1,200) | 0.25  |        |",
  ]);
});

test("one round of one contender has no range and no ratio", () => {
  expect(cellsOf(samples("a", [3]))).toEqual(["Start (s)", "3.00"]);
});

test("a measure that one contender lacks has no ratio", () => {
  const other = samples("b", [1], { measure: "Stop" });
  expect(cellsOf([...samples("a", [3]), ...other])).toEqual(["Start (s)", "3.00", "", "", ""]);
});

test.each([
  [{ measure: "Idle memory" }, 25, "≤ 0.25"],
  [{ measure: "Idle memory" }, 26, "≤ 0.25, missed"],
  [{ measure: "Reads", isMoreBetter: true }, 200, "≥ 2"],
  [{ measure: "Reads", isMoreBetter: true }, 199, "≥ 2, missed"],
])("%j at %i to 100 is judged %s", (reading, value, verdict) => {
  expect(cellsOf([...samples("a", [value], reading), ...samples("b", [100], reading)]).at(-1)).toBe(verdict);
});

test("the chart has a pair of bars for each target, and is not drawn from a part of them", () => {
  const all = [...TARGETS.keys()].flatMap((measure) => [
    ...samples("a", [1], { measure }),
    ...samples("b", [4], { measure }),
  ]);
  const widths = [...renderChart(all).matchAll(/class="bar [ab]"[^>]* width="([\d.]+)"/g)].map(([, it]) => Number(it));
  expect(widths).toHaveLength(2 * TARGETS.size);
  expect(widths[1]).toBe(4 * widths[0]);
  expect(renderChart(all.slice(1))).toBeUndefined();
});
