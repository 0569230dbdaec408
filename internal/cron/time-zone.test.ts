import { expect, test } from "vitest";
import { isTimeZone } from "./time-zone.ts";

test("every zone that Intl lists is one, and so are aliases", () => {
  const aliases = ["UTC", "EST", "Etc/GMT+1", "US/Pacific", "Asia/Kolkata", "Europe/Kiev", "Europe/Kyiv"];
  expect([...Intl.supportedValuesOf("timeZone"), ...aliases].filter((name) => !isTimeZone(name))).toEqual([]);
});

test.each(["", "Local", "utc", "Europe/PARIS", "us/pacific", "PST", "+01", "Europe", "Europe/Atlantis", "../UTC"])(
  "%j is no time zone",
  (name) => {
    expect(isTimeZone(name)).toBe(false);
  },
);
