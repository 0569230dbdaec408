import { expect, test } from "vitest";
import { judgeRange } from "./range.ts";

const [OLD, NEW] = [["10.42.1.0/24"], ["10.42.2.0/24"]];

test.each([
  ["from the node's former range", { ips: ["10.42.1.5"], madeInRanges: OLD }, NEW, "dead"],
  ["from its present one, given as that changed", { ips: ["10.42.2.5"], madeInRanges: OLD }, NEW, "ready"],
  ["from a former range, given before it knew its own", { ips: ["10.42.1.5"], madeInRanges: [] }, NEW, "dead"],
  ["from its range, given before it knew that", { ips: ["10.42.2.5"], madeInRanges: [] }, NEW, "ready"],
  ["that an earlier release gave", { ips: ["10.42.1.5"] }, NEW, "ready"],
  ["from another CNI", { ips: ["10.42.9.5"], madeInRanges: OLD }, NEW, "ready"],
  ["on a node whose range is not known yet", { ips: ["10.42.1.5"], madeInRanges: OLD }, [], "ready"],
  ["on a node that has gained a family", { ips: ["10.42.1.5"], madeInRanges: OLD }, [...OLD, "fd00::/64"], "ready"],
])("a sandbox with an address %s", (_, sandbox, ranges, state) => {
  expect(judgeRange({ state: "ready", ...sandbox }, ranges).state).toBe(state);
});
