import { expect, onTestFinished, test } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { silentLogger } from "../log/logger.ts";
import { WorkQueue } from "./work-queue.ts";

function start(reconcile, options = {}) {
  const clock = new FakeClock();
  const stop = new AbortController();
  const queue = new WorkQueue({ clock, log: silentLogger, ...options });
  const calls = [];
  const running = queue.run(async (key) => {
    calls.push(`${key}@${clock.monotonicMs()}`);
    return await reconcile(key, calls.length);
  }, stop.signal);
  onTestFinished(() => stop.abort());
  return { queue, clock, calls, stop, running };
}

test("a burst is one call, and a key added during its call gets another afterwards", async () => {
  const held = Promise.withResolvers();
  const { queue, clock, calls } = start(() => held.promise);
  for (const key of ["a", "a", "a"]) queue.add(key);
  await expect.poll(() => calls).toHaveLength(1);
  queue.add("a");
  await clock.advance(1);
  expect(calls).toEqual(["a@0"]);
  held.resolve();
  await expect.poll(() => calls).toEqual(["a@0", "a@1"]);
});

test("failures back off up to the bound, and a success holds no timer", async () => {
  const failFourTimes = (_key, count) => (count <= 4 ? Promise.reject(new Error("no")) : undefined);
  const { queue, clock, calls } = start(failFourTimes, { backoff: { initialMs: 10, maxMs: 30 } });
  queue.add("a");
  await clock.advance(1000);
  expect([calls, clock.pendingTimers]).toEqual([["a@0", "a@10", "a@30", "a@60", "a@90"], 0]);
});

test("of several delays the soonest holds, and an abort drops it", async () => {
  const { queue, clock, calls, stop, running } = start(() => ({ requeueAfterMs: 500 }));
  for (const delayMs of [300, 100, 200]) queue.addAfter("a", delayMs);
  await clock.advance(700);
  stop.abort();
  await running;
  expect([calls, clock.pendingTimers]).toEqual([["a@100", "a@600"], 0]);
});
