import { expect, test } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { createLogger } from "./logger.ts";

function capture(debug = false) {
  const lines = [];
  return { lines, log: createLogger({ clock: new FakeClock(), write: (line) => lines.push(line), debug }) };
}

test("an event is one line with its component and fields", () => {
  const { lines, log } = capture();
  log.named("kubelet").warn("probe failed", { pod: "default/web", error: new Error("no answer"), skipped: undefined });
  expect(lines).toEqual(['2030-01-01T00:00:00.000Z WARN kubelet: probe failed pod=default/web error="no answer"\n']);
});

test("users' text cannot forge a line or drive the terminal", () => {
  const { lines, log } = capture();
  log.info("a\nb", { name: "x\n\u001b[2J\u009b" });
  expect(lines).toEqual(['2030-01-01T00:00:00.000Z INFO proa: a\\u000ab name="x\\n\\u001b[2J\\u009b"\n']);
});

test.each([false, true])("debug lines follow the switch (%s)", (debug) => {
  const { lines, log } = capture(debug);
  log.debug("detail");
  expect(lines).toHaveLength(debug ? 1 : 0);
});
