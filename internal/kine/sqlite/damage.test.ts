import { randomBytes } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ALL, put, temporaryDirectory } from "../helpers.suite.ts";
import { openDatabaseFile } from "./database-file.ts";
import { findLogDamage } from "./log-damage.ts";
import { open } from "./open.suite.ts";
import { DamagedDatabaseError } from "./refusals.ts";

const BLOCK = 4096;
const FRAME = 24 + BLOCK;

/** The files as a crash leaves them, and as a stop does. */
async function filledStore() {
  const [stopped, crashed] = [temporaryDirectory(), temporaryDirectory()];
  await using store = await open(stopped);
  for (let index = 0; index < 8; index++) await put(store, `k${index}`, "v".repeat(100 + 2000 * index));
  for (const name of ["state.db", "state.db-wal"]) cpSync(join(stopped, name), join(crashed, name));
  return { stopped, crashed, entries: (await store.range(ALL)).entries };
}

test("whichever block of the database is overwritten, it is refused or its rows are whole", async () => {
  const path = join((await filledStore()).stopped, "state.db");
  const rowsOf = async () => {
    using connection = await openDatabaseFile(path, undefined);
    return connection.rows("SELECT hex(key), revision, hex(value) FROM history").join();
  };
  const [sound, rows, refusals] = [readFileSync(path), await rowsOf(), []];
  for (let at = BLOCK; at < sound.length; at += BLOCK) {
    for (const filler of [0, randomBytes(BLOCK)]) {
      writeFileSync(path, Buffer.from(sound).fill(filler, at, at + BLOCK));
      const outcome = await rowsOf().catch((error) => error);
      if (outcome instanceof DamagedDatabaseError) refusals.push(outcome.message);
      else expect(outcome === rows, `at byte ${at}`).toBe(true);
    }
  }
  expect(refusals.join()).toMatch(/"k\d" at revision \d+ is not as it was written/);
});

test("no bytes of a key or a value, and no lease, pass for damage", async () => {
  const directory = temporaryDirectory();
  await using store = await open(directory);
  const { id: lease } = await store.grantLease({ id: -(2n ** 63n), ttlSeconds: 60 });
  const values = [new Uint8Array(), Uint8Array.of(0), Uint8Array.of(0xff, 0xfe, 0, 0xc3), randomBytes(9000)];
  await store.transact({ success: values.map((value, at) => ({ kind: "put", key: `\0\xff${at}`, value, lease })) });
  await store.revokeLease(lease);
  using connection = await openDatabaseFile(join(directory, "state.db"), undefined);
  expect(connection.number("SELECT count(checksum) FROM history")).toBe(8);
});

test.each([0, 10 * BLOCK])("a log that is overwritten at byte %i is refused and left alone", async (at) => {
  const { crashed } = await filledStore();
  const path = join(crashed, "state.db-wal");
  const spoiled = readFileSync(path).fill(0, at, at + BLOCK);
  writeFileSync(path, spoiled);
  await expect(open(crashed)).rejects.toThrow(/is damaged: its log is broken at byte/);
  expect(readFileSync(path).equals(spoiled)).toBe(true);
});

test("a log whose last commit is torn, anywhere, is no damage, and loses that commit alone", async () => {
  const { crashed, entries } = await filledStore();
  const path = join(crashed, "state.db-wal");
  const log = readFileSync(path);
  let start = log.length - FRAME;
  while (log.readUInt32BE(start - FRAME + 4) === 0) start -= FRAME;
  for (let at = start; at < log.length; at += 512) {
    expect(findLogDamage(Buffer.from(log).fill(0, at, Math.min(at + 512, log.length)))).toBeUndefined();
  }
  writeFileSync(path, log.fill(0, start, start + BLOCK));
  expect((await (await open(crashed)).range(ALL)).entries).toEqual(entries.slice(0, -1));
});
