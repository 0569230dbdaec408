import { expect, onTestFinished, test, vi } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { silentLogger } from "../log/logger.ts";
import { QUIET_MS, returnSpareMemory, WORTH_A_PAUSE_BYTES, WORTH_RETURNING_BYTES } from "./spare-memory.ts";

const RESTING_BYTES = 100e6;

function start(isOnSmallHost = false) {
  const state = { bytes: RESTING_BYTES, busyMs: 0 };
  const giveBack = vi.fn(() => Object.assign(state, { bytes: RESTING_BYTES }));
  const process = { residentBytes: () => state.bytes, busyMs: () => state.busyMs, giveBack, isOnSmallHost };
  const [clock, stop, log] = [new FakeClock(), new AbortController(), { ...silentLogger, warn: vi.fn() }];
  const running = returnSpareMemory({ process, clock, log }, stop.signal);
  onTestFinished(() => stop.abort() ?? running.catch(() => {}));
  const spend = async (busyMs, grownBytes) => {
    Object.assign(state, { bytes: state.bytes + grownBytes, busyMs: state.busyMs + busyMs });
    await clock.advance(QUIET_MS);
    return giveBack.mock.calls.length;
  };
  return { spend, giveBack, running, log };
}

test("memory is given back once after each burst, when all is quiet again", async () => {
  const { spend } = start();
  expect([await spend(1000, 0), await spend(10, 0), await spend(10, 0)]).toEqual([0, 1, 1]);
  expect([await spend(5000, 50e6), await spend(600, 0), await spend(10, 0), await spend(10, 0)]).toEqual([1, 1, 2, 2]);
  expect([await spend(10, WORTH_RETURNING_BYTES - 1), await spend(10, 1)]).toEqual([2, 3]);
});

test("on a small host, much of it is given back during a burst too", async () => {
  const { spend } = start(true);
  expect([await spend(5000, 0), await spend(5000, WORTH_A_PAUSE_BYTES - 1), await spend(5000, 1)]).toEqual([1, 1, 2]);
});

test("a failure is logged once, and stops nothing else", async () => {
  const { spend, giveBack, running, log } = start();
  giveBack.mockImplementation(() => {
    throw new Error("every folder is mounted noexec");
  });
  await spend(0, 0);
  await running;
  expect(log.warn).toHaveBeenCalledOnce();
});
