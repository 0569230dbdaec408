import { mkdtempDisposable, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CODE_CACHE, PROGRAM, wrapProgram } from "./program.ts";
import { recordFirstStart, recordTopLevel } from "./rehearsal.ts";

const BROKEN = `console.error(Buffer.from(require("node:sea").getRawAsset("why")).toString()); process.exit(1)`;

async function recordingIn(folder) {
  await writeFile(join(folder, PROGRAM), wrapProgram(BROKEN));
  await writeFile(join(folder, "why"), "no store");
  return { node: process.execPath, v8Flags: [], folder };
}

test("a server that cannot start fails the build, with what it said", async () => {
  await using folder = await mkdtempDisposable(join(tmpdir(), "proa-rehearsal-"));
  await expect(recordFirstStart(await recordingIn(folder.path))).rejects.toThrow(/the new server .*no store/s);
});

test("a program of another kind is compiled, and not run", async () => {
  await using folder = await mkdtempDisposable(join(tmpdir(), "proa-rehearsal-"));
  await recordTopLevel(await recordingIn(folder.path));
  expect((await readFile(join(folder.path, CODE_CACHE))).length).toBeGreaterThan(0);
});
