import { mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { temporaryDirectory } from "../../kine/helpers.suite.ts";
import { keepLastKnownTime, withLastKnownTime } from "./last-known-time.ts";

const TODAY_MS = Date.UTC(2027, 0, 1);
const DAY_MS = 86_400_000;

async function boot(directory, bootMs) {
  const timers = new FakeClock();
  const wall = { offsetMs: bootMs - timers.monotonicMs() };
  const monotonicMs = () => timers.monotonicMs();
  const host = { nowMs: () => wall.offsetMs + monotonicMs(), monotonicMs, after: timers.after.bind(timers) };
  const [clock, stopping] = [await withLastKnownTime(host, directory), new AbortController()];
  const running = keepLastKnownTime({ host, clock, directory, log: { warn: vi.fn() } }, stopping.signal);
  const stop = () => {
    stopping.abort();
    return running;
  };
  return { clock, timers, wall, stop };
}

test("nothing is written until the stop, and a boot in 1970 goes on from there until the clock is set", async () => {
  const directory = temporaryDirectory();
  const first = await boot(directory, TODAY_MS);
  await first.timers.advance(DAY_MS);
  expect(readdirSync(directory)).toEqual([]);
  await first.stop();

  const { clock, timers, wall, stop } = await boot(directory, 0);
  await timers.advance(1000);
  expect(clock.nowMs()).toBe(TODAY_MS + DAY_MS + 1000);
  wall.offsetMs = TODAY_MS - timers.monotonicMs();
  expect(clock.nowMs()).toBe(TODAY_MS);
  await stop();
});

test("after a power cut the store's last write is the time, also after a second cut in 1970", async () => {
  const directory = temporaryDirectory();
  const log = join(directory, "db/state.db-wal");
  mkdirSync(join(directory, "db"));
  writeFileSync(log, "");
  const boots = [];
  for (const writtenMs of [TODAY_MS, 0]) {
    utimesSync(log, writtenMs / 1000, writtenMs / 1000);
    boots.push(await boot(directory, 0));
    expect(boots.at(-1).clock.nowMs()).toBe(TODAY_MS);
    await expect.poll(() => readdirSync(directory)).toContain("last-known-time");
  }
  // Each may still be writing.
  for (const { stop } of boots) await stop();
});

test("a saved time that is no time leaves the host's clock in use", async () => {
  const directory = temporaryDirectory();
  writeFileSync(join(directory, "last-known-time"), "\0\0\0");
  expect((await boot(directory, 5)).clock.nowMs()).toBe(5);
});
