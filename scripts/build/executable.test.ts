import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { bundle } from "./bundle.ts";
import { buildExecutable } from "./executable.ts";

function newDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "proa-build-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

test("a bundle is ASCII, and runs an import() only when it is reached", async () => {
  const directory = newDirectory();
  writeFileSync(join(directory, "main.ts"), 'seen.push("é"); seen.load = () => import("./lazy.ts");');
  writeFileSync(join(directory, "lazy.ts"), 'export const lazy = seen.push(/^é$/.test("\\xe9"));');
  const [script, seen] = [await bundle(join(directory, "main.ts")), []];
  expect(Buffer.byteLength(script)).toBe(script.length);
  runInNewContext(script, { seen });
  expect([...seen]).toEqual(["é"]);
  await seen.load();
  expect([...seen]).toEqual(["é", true]);
});

test("the executable runs its store with nothing from the host, and takes no orders from it", async () => {
  const directory = newDirectory();
  const [output, data] = [join(directory, "probe"), join(directory, "db")];
  await buildExecutable({ entry: join(import.meta.dirname, "testdata/probe.ts"), output });
  const env = { NODE_OPTIONS: "--require /absent.js", TMPDIR: "/absent" };
  const { stdout, stderr } = await promisify(execFile)(output, [data], { env, cwd: directory });
  // A code cache that V8 refuses would print a warning here.
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({ revision: 2, stack: expect.stringContaining("at probe (proa.cjs:") });
  expect(readdirSync(directory)).toEqual(["db", "probe"]);
  expect(readdirSync(data)).toEqual(["lock", "state.db", "state.db-shm", "state.db-wal"]);
}, 240_000);
