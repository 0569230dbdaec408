import { afterEach, expect, test, vi } from "vitest";
import { backoffMs, sleep, systemClock } from "./clock.ts";
import { FakeClock } from "./fake.ts";

const DAY_MS = 86_400_000;
afterEach(() => vi.useRealTimers());

test("a delay past setTimeout's 24 days fires when it is due, not at once", () => {
  vi.useFakeTimers();
  const fired = vi.fn();
  systemClock.after(60 * DAY_MS, fired);
  vi.advanceTimersByTime(60 * DAY_MS - 1);
  expect(fired).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(fired).toHaveBeenCalledOnce();
});

test("a step of the wall clock does not end a sleep", async () => {
  const clock = new FakeClock();
  const woke = vi.fn();
  const sleeping = sleep(clock, 1000, new AbortController().signal).then(woke);
  clock.step(DAY_MS);
  await clock.advance(999);
  expect(woke).not.toHaveBeenCalled();
  await clock.advance(1);
  await sleeping;
});

test("an aborted sleep rejects and leaves no timer", async () => {
  const clock = new FakeClock();
  const abort = new AbortController();
  const sleeping = sleep(clock, 1000, abort.signal);
  abort.abort(new Error("stop"));
  await expect(sleeping).rejects.toThrow("stop");
  expect(clock.pendingTimers).toBe(0);
});

test("back-off doubles up to its bound", () => {
  const delays = [1, 2, 3, 4, 5000].map((failures) => backoffMs({ initialMs: 10, maxMs: 50 }, failures));
  expect(delays).toEqual([10, 20, 40, 50, 50]);
});
