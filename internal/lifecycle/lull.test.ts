import { expect, test, vi } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { LONGEST_WAIT_MS, LULL_MS, untilLull } from "./lull.ts";

function start() {
  const [clock, ended, loop] = [new FakeClock(), vi.fn(), { busyMs: 0 }];
  void untilLull(clock, new AbortController().signal, () => loop.busyMs).then(ended);
  return async (busyMs) => {
    loop.busyMs += busyMs;
    await clock.advance(LULL_MS);
    return ended.mock.calls.length > 0;
  };
}

test("work waits until the process has little to do", async () => {
  const spend = start();
  expect([await spend(LULL_MS), await spend(LULL_MS / 2), await spend(1)]).toEqual([false, false, true]);
});

test("a process that stays busy does not hold work back for ever", async () => {
  const spend = start();
  for (let ms = LULL_MS; ms < LONGEST_WAIT_MS; ms += LULL_MS) expect(await spend(LULL_MS)).toBe(false);
  expect(await spend(LULL_MS)).toBe(true);
});
