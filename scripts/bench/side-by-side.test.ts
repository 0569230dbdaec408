import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { sideBySide } from "./side-by-side.ts";

const runOf = (steps, name) => async (settled) => {
  steps.push(`${name} starts`);
  await setImmediate();
  steps.push(`${name} is set up`);
  await settled().finally(() => steps.push(`${name} goes on`));
  return name;
};

test("runs set up one after the other, and go on together", async () => {
  const steps = [];
  const runs = [runOf(steps, "a"), async () => "none", runOf(steps, "b")];
  expect(await sideBySide(runs, async () => steps.push("settling"))).toEqual(["a", "none", "b"]);
  expect(steps).toEqual(["a starts", "a is set up", "b starts", "b is set up", "settling", "a goes on", "b goes on"]);
});

test("a failed set-up ends those before it, and starts no other", async () => {
  const steps = [];
  const runs = [runOf(steps, "a"), () => Promise.reject(new Error("broken")), runOf(steps, "b")];
  await expect(sideBySide(runs, async () => {})).rejects.toThrow("broken");
  expect(steps).toEqual(["a starts", "a is set up", "a goes on"]);
});
