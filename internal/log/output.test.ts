import { mkdtemp, readFile, rm, stat, truncate } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { createLogger } from "./logger.ts";
import { MAX_LOG_BYTES, openLog } from "./open.ts";
import { withProgress } from "./progress.ts";

test("a JSON log has one object a line, whose head no field replaces, in a file that is bounded", async () => {
  const folder = await mkdtemp(join(tmpdir(), "proa-log-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const file = join(folder, "new/proa.log");
  const log = openLog({ debug: false, format: "json", file, usesStderr: false }, new FakeClock());
  await truncate(file, MAX_LOG_BYTES + 1);
  log.named("store").warn("a\nb", { message: "\u009b", count: 2, id: 2n ** 60n, error: new Error("no") });
  const text = await readFile(file, "utf8");
  expect(text).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(text)).toEqual({
    time: "2030-01-01T00:00:00.000Z",
    level: "warn",
    component: "store",
    message: "a\nb",
    "field.message": "\u009b",
    count: 2,
    id: "1152921504606846976",
    error: "no",
  });
  expect((await stat(`${file}.1`)).size).toBe(MAX_LOG_BYTES + 1);
});

test("long work reports ever more rarely, and stops when it ends", async () => {
  const [clock, lines, work] = [new FakeClock(), [], Promise.withResolvers()];
  const log = createLogger({ clock, write: (line) => lines.push(line.split(": ")[1]) });
  const done = withProgress({ clock, log }, "copying", () => work.promise, { file: "a" });
  for (let second = 0; second < 10; second++) await clock.advance(1000);
  work.resolve(7);
  expect(await done).toBe(7);
  await clock.advance(60_000);
  expect(lines).toEqual(["still copying file=a seconds=3\n", "still copying file=a seconds=9\n"]);
});
