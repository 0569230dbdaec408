import { expect, test } from "vitest";
import { sleep } from "../clock/clock.ts";
import { FakeClock } from "../clock/fake.ts";
import { silentLogger } from "../log/logger.ts";
import { WorkQueue } from "./work-queue.ts";
import { WorkQueueMetrics } from "./work-queue-metrics.ts";

test("a queue's metrics follow its keys", async () => {
  const [clock, metrics, stop] = [new FakeClock(), new WorkQueueMetrics(), new AbortController()];
  const queue = new WorkQueue({ clock, log: silentLogger, workers: 1, meter: metrics.meter("job") });
  const read = (...names) =>
    names.map((name) => metrics.render().split(`\nworkqueue_${name}{name="job"} `)[1]?.split("\n")[0]);
  for (const key of ["a", "b", "b", "c"]) queue.add(key);
  const running = queue.run(async (key, signal) => {
    await sleep(clock, 2000, signal);
    if (key === "b") throw new Error("failed");
  }, stop.signal);

  await clock.advance(1500);
  expect(read("adds_total", "depth", "retries_total", "unfinished_work_seconds")).toEqual(["3", "2", "0", "1.5"]);
  for (const deltaMs of [500, 2000, 5]) await clock.advance(deltaMs);
  expect(read("adds_total", "depth", "retries_total")).toEqual(["4", "1", "1"]);
  expect(read("work_duration_seconds_sum", "queue_duration_seconds_sum")).toEqual(["4", "6"]);
  stop.abort();
  await running;
  expect(read("adds_total", "depth")).toEqual(["4", undefined]);
});
