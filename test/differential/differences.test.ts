import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../support/tools.ts";
import { DIFFERENCES } from "./support/compare.ts";

test("every difference that the suite excuses is in the manual", async () => {
  const manual = await readFile(join(checkout, "docs/compatibility.md"), "utf8");
  expect(DIFFERENCES.map(({ name }) => name).filter((name) => !manual.includes(`| ${name} |`))).toEqual([]);
});
