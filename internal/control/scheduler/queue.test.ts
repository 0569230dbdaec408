import { expect, test, vi } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { createProfile } from "./profile.ts";
import { SchedulingQueue } from "./queue.ts";
import { DEFAULT_PROFILE, DEFAULT_SETTINGS } from "./settings.ts";

const pod = (uid, spec = {}) => ({ metadata: { uid }, spec, status: {} });
const PROFILE = createProfile(DEFAULT_PROFILE, {});
const FIT = { name: "Fit", mayHelp: (_, event) => event.of === "pod" };
const ROOM = { of: "pod", change: "removed", pod: pod("gone") };

function queueWith(...pods) {
  const clock = new FakeClock();
  const timers = vi.spyOn(clock, "after");
  const queue = new SchedulingQueue(clock, DEFAULT_SETTINGS.backoff, () => {});
  const set = (each) => queue.set({ pod: each }, PROFILE);
  for (const each of pods) set(each);
  const drain = () => {
    const next = queue.pop();
    return next === undefined ? "" : next.info.pod.metadata.uid + drain();
  };
  return { clock, timers, queue, set, drain };
}

test("pods come by priority, then in order of arrival", () => {
  const { drain } = queueWith(pod("a"), pod("b", { priority: -1 }), pod("c", { priority: 9 }), pod("d"));
  expect(drain()).toBe("cadb");
});

test("a pod that is being bound is not handed out again", () => {
  const { queue, set, drain } = queueWith(pod("a"));
  drain();
  set(pod("a", { tolerations: [{ operator: "Exists" }] }));
  queue.notify({ of: "node", change: "added" });
  expect(drain()).toBe("");
});

test("a parked pod needs no timer, and wakes only for what may help it", () => {
  const { queue, set, drain, timers } = queueWith(pod("a"));
  queue.park(queue.pop().info.pod, [FIT]);
  queue.notify({ of: "node", change: "labels" });
  set({ ...pod("a"), status: { message: "changed" } });
  expect(drain()).toBe("");
  expect(timers).not.toHaveBeenCalled();
  queue.notify(ROOM);
  expect(drain()).toBe("a");
});

test.each([
  [999, "ba"],
  [1000, "ab"],
])("%i ms into its back-off, an urgent pod and a new one come as %s", async (elapsedMs, order) => {
  const { clock, queue, set, drain } = queueWith(pod("a", { priority: 9 }));
  queue.park(queue.pop().info.pod, [FIT]);
  queue.notify(ROOM);
  set(pod("b"));
  await clock.advance(elapsedMs);
  expect(drain()).toBe(order);
});

test("after errors the back-off is served in full, and doubles up to ten seconds", async () => {
  const { clock, queue, drain } = queueWith(pod("a"));
  drain();
  for (const delayMs of [1000, 2000, 4000, 8000, 10_000]) {
    queue.retry(pod("a"));
    await clock.advance(delayMs - 1);
    expect(drain()).toBe("");
    await clock.advance(1);
    expect(drain()).toBe("a");
  }
  queue.retry(pod("a"));
  queue.remove(pod("a"));
  await clock.advance(10_000);
  expect(drain()).toBe("");
});
