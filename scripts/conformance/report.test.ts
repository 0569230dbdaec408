import { expect, test } from "vitest";
import { renderReport } from "./report.ts";

const entries = ["a", "b", "c", "d"].map((id) => ({ id, sig: id < "c" ? "node" : "apps", name: `entry ${id}` }));
const outcomes = (...lines) => lines.map(([id, status]) => ({ ids: [id], title: `test ${id}`, sig: "node", status }));

test("counts by SIG, and names each entry that failed once, was skipped or has no test", () => {
  const runs = new Map([
    ["proa", outcomes(["a", "passed"], ["b", "passed"], ["b", "failed"], ["c", "passed"], ["e", "passed"])],
    ["upstream", outcomes(["a", "passed"], ["b", "passed"], ["c", "skipped"])],
  ]);
  expect(renderReport(entries, runs).split("\n")).toEqual([
    "| SIG | Entries | Covered | Pass on proa | Pass on upstream |",
    "| --- | --- | --- | --- | --- |",
    "| apps | 2 | 1 | 1 | 0 |",
    "| node | 2 | 2 | 1 | 2 |",
    "| All | 4 | 3 | 2 | 2 |",
    "",
    "b node: entry b (fails on proa)",
    "c apps: entry c (not run on upstream)",
    "d apps: entry d (no test)",
    "e is not on the list: test e",
  ]);
});
