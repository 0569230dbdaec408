import { expect, test } from "vitest";
import { errorsIn, growthIn } from "./aftermath.ts";

test("memory may grow by a tenth from the first round to the last", () => {
  expect(growthIn([])).toEqual([]);
  expect(growthIn([200, 300, 220])).toEqual([]);
  expect(growthIn([200, 190, 221])).toEqual(["the servers' memory grew from 200 to 221 MiB"]);
});

test("errors, stacks and Node's own warnings are unexpected in a log", () => {
  const unexpected = ["2030-01-01T00:00:00.000Z ERROR api: failed", "    at run (proa.cjs:1)", "(node:7) Warning"];
  const log = ['2030-01-01T00:00:00.000Z WARN kubelet: probe failed error=" ERROR "', ...unexpected, ""];
  expect(errorsIn(log.join("\n"))).toEqual(unexpected);
});
