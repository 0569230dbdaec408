import { expect, test, vi } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { silentLogger } from "../../log/logger.ts";
import { SchedulerMetrics } from "./metrics.ts";
import { placePod } from "./placer.ts";
import { SchedulingQueue } from "./queue.ts";
import { byPoint, DEFAULT_SETTINGS } from "./settings.ts";
import { SchedulerState } from "./state.ts";

const POD = { metadata: { namespace: "ns", name: "p", uid: "1" }, spec: { containers: [] }, status: {} };

async function placeWith(overrides) {
  const calls = [];
  const hooks = [
    "preEnqueue",
    "queueSort",
    "preFilter",
    "preScore",
    "reserve",
    "unreserve",
    "permit",
    "preBind",
    "bind",
    "postBind",
  ];
  const plugin = { ...Object.fromEntries(hooks.map((hook) => [hook, () => void calls.push(hook)])), ...overrides };
  const profile = { plugins: byPoint(() => [plugin]), weights: new Map() };
  const clock = new FakeClock();
  const state = new SchedulerState(new SchedulingQueue(clock, DEFAULT_SETTINGS.backoff, () => {}));
  const { cache, queue } = state;
  for (const name of ["a", "b"]) cache.setNode({ metadata: { name }, status: {} });
  const reporter = { scheduled: vi.fn(), failed: vi.fn() };
  state.onPodChange({ current: POD, object: POD }, profile);
  const metrics = new SchedulerMetrics(clock);
  const deps = { client: { get: async () => POD }, clock, log: silentLogger, state, reporter, metrics };
  await placePod(deps, queue.pop(), new AbortController().signal);
  const counted = cache.nodes().filter(({ load }) => load.pods.size > 0).length;
  return { calls: calls.join(" "), counted, failure: reporter.failed.mock.lastCall?.[1] };
}

test("a plugin's hooks run in order", async () => {
  expect(await placeWith({})).toEqual({
    calls: "preEnqueue queueSort preFilter preScore reserve permit preBind bind postBind",
    counted: 1,
  });
});

test("a hook that throws undoes the placement", async () => {
  expect(await placeWith({ preBind: () => Promise.reject(new Error("no disk")) })).toEqual({
    calls: "preEnqueue queueSort preFilter preScore reserve permit unreserve",
    counted: 0,
    failure: { reason: "SchedulerError", message: "no disk" },
  });
});

test("when no node fits, postFilter has the last word", async () => {
  const { failure } = await placeWith({
    preFilter: () => ({ filter: () => ({ reasons: ["too small"] }) }),
    postFilter: ({ refusals }) => ({ remark: `Tried ${[...refusals.keys()]}.` }),
  });
  expect(failure.message).toBe("0/2 nodes are available: 2 too small. Tried a,b.");
});
