import { expect, onTestFinished, test, vi } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { abortable, runAll } from "../lifecycle/run.ts";
import { followHostChanges } from "./host-changes.ts";

function follow() {
  const [clock, stop, look, warn] = [new FakeClock(), new AbortController(), vi.fn(), vi.fn()];
  const monitors = [];
  const monitor = (announce, signal) => {
    const { promise, resolve } = Promise.withResolvers();
    monitors.push({ announce, end: resolve });
    return abortable(promise, signal);
  };
  const running = runAll([(own) => followHostChanges(look, { clock, log: { warn }, monitor }, own)], stop.signal);
  onTestFinished(async () => {
    stop.abort();
    await running;
    expect(clock.pendingTimers).toBe(0);
  });
  const looksIn = async (seconds) => {
    look.mockClear();
    await clock.advance(seconds * 1000);
    return look.mock.calls.length;
  };
  return { monitors, looksIn, warn };
}

test("a quiet host is looked at once a minute, and once after a burst of changes", async () => {
  const { monitors, looksIn } = follow();
  expect([await looksIn(3), monitors]).toEqual([0, []]);
  expect(await looksIn(2)).toBe(1);
  expect(await looksIn(600)).toBe(10);
  for (let change = 0; change < 5; change++) monitors[0].announce();
  expect([await looksIn(1), await looksIn(50)]).toEqual([1, 0]);
});

test("while the monitor is down, the host is polled", async () => {
  const { monitors, looksIn, warn } = follow();
  await looksIn(5);
  monitors[0].end();
  expect(await looksIn(60)).toBe(12);
  await looksIn(250);
  expect([monitors.length, await looksIn(600), warn.mock.calls.length]).toEqual([2, 10, 1]);
});
