import { expect, test } from "vitest";
import { FakeClock } from "../../../clock/fake.ts";
import { Heartbeats } from "./heartbeats.ts";

const GRACE_MS = 50_000;

function watch() {
  const fake = new FakeClock();
  const state = { pausedMs: 0, wakeUps: 0 };
  const clock = {
    nowMs: () => fake.nowMs(),
    monotonicMs: () => fake.monotonicMs() + state.pausedMs,
    after: (delayMs, callback) => fake.after(delayMs, () => callback(state.wakeUps++)),
  };
  const changes = [];
  const heartbeats = new Heartbeats(clock, 12_500, (name) => changes.push(heartbeats.livenessOf(name)));
  heartbeats.hear("a", GRACE_MS);
  return { fake, state, changes, heartbeats };
}

test("a node is silent exactly when its grace period ends, and then needs no timer", async () => {
  const { fake, changes, heartbeats } = watch();
  await fake.advance(GRACE_MS - 1);
  expect(changes).toEqual(["overdue"]);
  await fake.advance(1);
  expect([changes, fake.pendingTimers]).toEqual([["overdue", "silent"], 0]);
  heartbeats.hear("a", GRACE_MS);
  expect(changes.at(-1)).toBe("heard");
});

test("a node that beats on time never wakes the server, whatever the wall clock does", async () => {
  const { fake, state, changes, heartbeats } = watch();
  for (const stepMs of [0, 86_400_000, -172_800_000, 0, 0, 0, 0]) {
    fake.step(stepMs);
    await fake.advance(10_000);
    heartbeats.hear("a", GRACE_MS);
  }
  expect([changes, state.wakeUps]).toEqual([[], 0]);
});

test.each([20_000, 3_600_000])("after the server was stopped for %d ms, the count starts again", async (pausedMs) => {
  const { fake, state, heartbeats } = watch();
  await fake.advance(40_000);
  state.pausedMs = pausedMs;
  await fake.advance(10_000 + GRACE_MS - 1);
  expect(heartbeats.livenessOf("a")).toBe("overdue");
  await fake.advance(1);
  expect(heartbeats.livenessOf("a")).toBe("silent");
});
