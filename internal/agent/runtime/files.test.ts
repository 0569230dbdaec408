import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { BoundedLog } from "./bounded-log.ts";
import { mergeFolders } from "./cni-plugins.ts";
import { readImportJournal } from "./import-journal.ts";

let folder = "";
const at = (name) => join(folder, name);
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "proa-runtime-"));
});
afterEach(() => rmSync(folder, { recursive: true }));

test("a log keeps one full file and the current one", async () => {
  for (const line of ["first\n", "second\n", "3\n"]) {
    await using log = new BoundedLog(at("log"), 5);
    log.write(Buffer.from(line));
  }
  expect(readdirSync(folder).map((name) => readFileSync(at(name), "utf8"))).toEqual(["3\n", "second\n"]);
});

test("an add-on's plugin hides the distribution's for as long as it is there", () => {
  for (const name of ["add-on", "distribution"]) mkdirSync(at(name));
  for (const name of ["add-on/bridge", "add-on/own", "distribution/bridge"]) writeFileSync(at(name), name);
  const linked = () => {
    mergeFolders([at("add-on"), at("distribution"), at("absent")], at("links"));
    return readdirSync(at("links")).map((name) => readFileSync(at(`links/${name}`), "utf8"));
  };
  expect(linked()).toEqual(["add-on/bridge", "add-on/own"]);
  rmSync(at("add-on"), { recursive: true });
  expect(linked()).toEqual(["distribution/bridge"]);
});

test.each(["", "{", "null", '{"archives":{"a":{}}}'])("the damaged journal %j reads as empty", async (text) => {
  writeFileSync(at("journal"), text);
  expect(await readImportJournal(at("journal"))).toEqual({ archives: {} });
});
