import { expect, test } from "vitest";
import { FakeClock } from "../../../clock/fake.ts";
import { silentLogger as log } from "../../../log/logger.ts";
import { NodeReadings } from "./node-readings.ts";

const nodeThatIs = (status) => ({ metadata: { name: "n" }, status: { conditions: [{ type: "Ready", status }] } });

function open() {
  const clock = new FakeClock();
  const questions = [];
  const readings = new NodeReadings({ clock, log }, (_node, signal) => {
    const question = Promise.withResolvers();
    signal.addEventListener("abort", () => question.reject(signal.reason));
    questions.push(question);
    return question.promise;
  });
  return { clock, questions, read: (status = "True") => readings.read(nodeThatIs(status)) };
}

test("callers share one question and its answer, and then nothing is left running", async () => {
  const { clock, questions, read } = open();
  const both = Promise.all([read(), read()]);
  questions[0].resolve("first");
  expect([...(await both), await read()]).toEqual(["first", "first", "first"]);
  await clock.advance(5000);
  const later = read();
  questions[1].resolve("second");
  expect(await later).toBe("second");
  await clock.advance(60_000);
  expect([questions.length, clock.pendingTimers]).toEqual([2, 0]);
});

test("a silent node is waited for once, and is heard again when it is back", async () => {
  const { clock, questions, read } = open();
  const first = read();
  await clock.advance(5000);
  expect(await first).toBeUndefined();
  await clock.advance(20_000);
  expect(await read()).toBeUndefined();
  questions[1].resolve("back");
  await clock.advance(0);
  expect(await read()).toBe("back");
});

test("a node that is known to be lost is not waited for", async () => {
  expect(await open().read("Unknown")).toBeUndefined();
});
