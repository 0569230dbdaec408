import { expect, test } from "vitest";
import { renderReport } from "./report.ts";

const samples = (contender, values) => values.map((value) => ({ contender, measure: "Start", unit: "s", value }));

test("shows medians, ranges and the ratio of the medians", () => {
  expect(renderReport([...samples("a", [10, 0.5, 2]), ...samples("b", [1200, 9, 7, 1])]).split("\n")).toEqual([
    "| Measure   | a                    | b                   | a / b |",
    "| --------- | -------------------- | ------------------- | ----- |",
    "| Start (s) | 2.00 (0.500 to 10.0) | 8.00 (1.00 to 1200) | 0.25  |",
  ]);
});

test("one round of one contender has no range and no ratio", () => {
  expect(renderReport(samples("a", [3])).split("\n")[2]).toBe("| Start (s) | 3.00 |");
});
