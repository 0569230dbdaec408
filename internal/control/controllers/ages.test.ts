import { expect, test } from "vitest";
import { formatTime } from "../../api/time.ts";
import { FakeClock } from "../../clock/fake.ts";
import { Ages } from "./ages.ts";

test.each([86_400_000, -86_400_000])("a step of the wall clock by %d ms changes no age", async (stepMs) => {
  const clock = new FakeClock();
  const ages = new Ages(clock);
  const timestamp = formatTime(clock.nowMs() - 4000);
  expect(ages.of("a")(timestamp)).toBe(4000);
  clock.step(stepMs);
  await clock.advance(1000);
  expect(ages.of("a")(timestamp)).toBe(5000);
});

test("a timestamp from the future ages from when it is first seen", async () => {
  const clock = new FakeClock();
  const ages = new Ages(clock);
  expect(ages.of("a")("2099-01-01T00:00:00Z")).toBe(0);
  await clock.advance(1000);
  expect(ages.of("a")("2099-01-01T00:00:00Z")).toBe(1000);
});
