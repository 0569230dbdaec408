import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { fuzz } from "./engine/fuzz.ts";
import { Watchdog } from "./engine/watchdog.ts";
import { removeScratch } from "./scratch.ts";
import { TARGETS, WITHOUT_TARGET } from "./targets.ts";

const INTERNAL = join(import.meta.dirname, "../../internal");
const EXPORTED_PARSER = /^export (?:async )?(?:function\*?|const) ((?:parse|decode)(?:[A-Z]\w*)?)\b/gm;

const watchdog = new Watchdog();
afterAll(() => watchdog[Symbol.asyncDispose]());
afterAll(removeScratch);

test("every exported parser has a target, or a reason to have none", async () => {
  const covered = new Set(TARGETS.flatMap(({ run, covers = [] }) => [run, ...covers]));
  const uncovered = [];
  for (const file of globSync("**/*.ts", { cwd: INTERNAL, exclude: ["**/*.{test,suite}.ts"] })) {
    for (const [, name] of readFileSync(join(INTERNAL, file), "utf8").matchAll(EXPORTED_PARSER)) {
      const place = `${file} ${name}`;
      if (place in WITHOUT_TARGET || !covered.has((await import(join(INTERNAL, file)))[name])) uncovered.push(place);
    }
  }
  expect(uncovered.sort(), "add it to test/fuzz/targets").toEqual(Object.keys(WITHOUT_TARGET).sort());
});

test.for(TARGETS)("$name", { timeout: 600_000 }, async (target) => {
  expect((await fuzz(target, watchdog)).join("\n\n")).toBe("");
});
