import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../support/tools.ts";
import { DIFFERENCES } from "./support/compare.ts";

test("every difference that the suite excuses is in the manual", async () => {
  const docs = join(checkout, "docs");
  const manual = (await Promise.all((await readdir(docs)).map((page) => readFile(join(docs, page), "utf8")))).join("");
  expect(DIFFERENCES.map(({ name }) => name).filter((name) => !manual.includes(`| ${name} |`))).toEqual([]);
});
