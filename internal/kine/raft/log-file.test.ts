import { readFileSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { temporaryDirectory } from "../helpers.suite.ts";
import { DamagedDatabaseError, NewerFormatError } from "../sqlite/refusals.ts";
import { LogFile } from "./log-file.ts";

const entry = (index, term) => ({ index, term, command: Buffer.from(`${index}/${term}`) });
const WRITES = [
  { ballot: { term: 1 }, base: { index: 4, term: 1 }, entries: [entry(5, 1)] },
  { ballot: { term: 1 }, entries: [entry(6, 1), entry(7, 1)] },
  { ballot: { term: 2, votedFor: "b" }, entries: [entry(6, 2)] },
];

async function written() {
  const path = join(temporaryDirectory(), "raft.log");
  await using file = new LogFile(path, { id: "a" });
  const ends = [];
  for (const write of WRITES) ends.push(await file.write(write).then(() => statSync(path).size));
  return { path, ends, content: readFileSync(path) };
}

async function reopen(path, write = undefined) {
  const opened = await LogFile.open(path);
  await using file = opened.file;
  if (write !== undefined) await file.write(write);
  return opened.stored;
}

const flipped = (content, offset) => Buffer.from(content).fill(content[offset] ^ 1, offset, offset + 1);

test("later entries replace earlier ones, and a new base all of them", async () => {
  const { path } = await written();
  const fresh = { ballot: { term: 3 }, base: { index: 9, term: 3 }, entries: [] };
  expect(await reopen(path, fresh)).toEqual({
    identity: { id: "a" },
    ballot: { term: 2, votedFor: "b" },
    base: { index: 4, term: 1 },
    entries: [entry(5, 1), entry(6, 2)],
  });
  expect(await reopen(path)).toEqual({ identity: { id: "a" }, ...fresh });
});

test("a last record that is torn is dropped whole, and writing goes on in its place", async () => {
  const { path, ends, content } = await written();
  const holed = Buffer.from(content).fill(0, ends[1], ends[1] + 20);
  const cuts = [1, 11, 12, 40].map((bytes) => content.subarray(0, ends[1] + bytes));
  for (const torn of [holed, flipped(content, content.length - 1), ...cuts]) {
    writeFileSync(path, torn);
    expect((await reopen(path, { ballot: { term: 1 }, entries: [entry(8, 1)] })).ballot).toEqual({ term: 1 });
    expect((await reopen(path)).entries).toEqual([5, 6, 7, 8].map((index) => entry(index, 1)));
  }
});

test("a changed bit in any earlier record is refused, and the file left alone", async () => {
  const { path, ends, content } = await written();
  for (let offset = 12; offset < ends[1]; offset += 3) {
    writeFileSync(path, flipped(content, offset));
    await expect(reopen(path)).rejects.toThrow(DamagedDatabaseError);
    expect(statSync(path).size).toBe(content.length);
  }
  writeFileSync(path, "");
  await expect(reopen(path)).rejects.toThrow(/is damaged.*join again/s);
  writeFileSync(path, flipped(content, 10));
  await expect(reopen(path)).rejects.toThrow(NewerFormatError);
});

test("a write whose sync fails is written anew when it is tried again", async () => {
  const { path } = await written();
  await using sample = await open(path);
  const sync = vi.spyOn(Object.getPrototypeOf(sample), "datasync").mockRejectedValueOnce(new Error("EIO"));
  onTestFinished(() => sync.mockRestore());
  await using file = (await LogFile.open(path)).file;
  const write = { ballot: { term: 2 }, entries: [entry(7, 2)] };
  await expect(file.write(write)).rejects.toThrow("EIO");
  const sizeBytes = statSync(path).size;
  await file.write(write);
  expect([statSync(path).size, (await reopen(path)).entries.at(-1)]).toEqual([sizeBytes, entry(7, 2)]);
});
