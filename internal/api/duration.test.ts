import { expect, test } from "vitest";
import { formatDurationNanos, parseDurationNanos } from "./duration.ts";

test.each(["0s", "1ns", "1.5µs", "250ms", "1.000000001s", "10s", "5m0s", "1m30.5s", "1h0m0s", "-2h3m4s"])(
  "%s is written as Go writes it",
  (text) => expect(formatDurationNanos(parseDurationNanos(text))).toBe(text),
);
