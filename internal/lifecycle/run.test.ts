import { expect, test } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { silentLogger } from "../log/logger.ts";
import { abortable, retry, runAll, untilAborted } from "./run.ts";

const never = new AbortController().signal;

test("one failing part stops the others, and its error is thrown once they have ended", async () => {
  let stopped = false;
  const steady = async (signal) => {
    await untilAborted(signal);
    stopped = true;
  };
  await expect(runAll([steady, () => Promise.reject(new Error("broken"))], never)).rejects.toThrow("broken");
  expect(stopped).toBe(true);
});

test("a part that rejects because it was stopped is no failure", async () => {
  const abort = new AbortController();
  const running = runAll([(signal) => abortable(new Promise(() => {}), signal)], abort.signal);
  abort.abort();
  await expect(running).resolves.toBeUndefined();
});

test("retry backs off until an attempt succeeds", async () => {
  const clock = new FakeClock();
  const attemptsMs = [];
  const attempt = async () => {
    if (attemptsMs.push(clock.monotonicMs()) < 4) throw new Error("not yet");
    return "done";
  };
  const result = retry(attempt, { failure: "failed", clock, log: silentLogger, signal: never });
  await clock.advance(1000);
  expect(await result).toBe("done");
  expect(attemptsMs).toEqual([0, 100, 300, 700]);
});
