import { expect, test } from "vitest";
import { isSmallHost } from "./small-host.ts";

test.each([
  { limit: 256e6, machine: 8e9, isSmall: true },
  { limit: 0, machine: 480e6, isSmall: true },
  { limit: 2 ** 64, machine: 480e6, isSmall: true },
  { limit: 0, machine: 1e9, isSmall: false },
  { limit: 1e9, machine: 8e9, isSmall: false },
])("a limit of $limit on a machine of $machine is small: $isSmall", ({ limit, machine, isSmall }) => {
  expect(isSmallHost(limit, machine)).toBe(isSmall);
});
