import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makeDirectoryDurably, removeLeftovers, temporaryPathIn, writeFileDurably } from "./durable.ts";
import { readTextIfPresent } from "./read.ts";

function newDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "proa-files-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

test("a file is replaced whole, with exactly the mode asked for", async () => {
  const directory = join(newDirectory(), "a/b");
  const path = join(directory, "n".repeat(255));
  await makeDirectoryDurably(directory, { mode: 0o700 });
  expect(await readTextIfPresent(path)).toBeUndefined();
  await writeFileDurably(path, "old and long", { mode: 0o600 });
  await writeFileDurably(path, "new", { mode: 0o666 });
  expect([await readTextIfPresent(path), statSync(path).mode & 0o777]).toEqual(["new", 0o666]);
  expect(readdirSync(directory)).toHaveLength(1);
});

test("a write that fails leaves no temporary file", async () => {
  const directory = newDirectory();
  mkdirSync(join(directory, "taken"));
  await expect(writeFileDurably(join(directory, "taken"), "", { mode: 0o600 })).rejects.toThrow("EISDIR");
  expect(readdirSync(directory)).toEqual(["taken"]);
});

test("only proa's own leftovers are removed", async () => {
  const directory = newDirectory();
  writeFileSync(temporaryPathIn(directory), "");
  writeFileSync(join(directory, ".notes.tmp"), "");
  await removeLeftovers(directory);
  expect(readdirSync(directory)).toEqual([".notes.tmp"]);
});
