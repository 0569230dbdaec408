import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { FakeClock } from "../../clock/fake.ts";
import { temporaryDirectory } from "../helpers.suite.ts";
import { DiskReserve, FIRST_FILL_DELAY_MS } from "./reserve.ts";

test("a first start does not wait on the reserve, or share the disk with it", async () => {
  const [directory, clock] = [temporaryDirectory(), new FakeClock()];
  await using reserve = new DiskReserve(directory, { clock });
  await clock.advance(FIRST_FILL_DELAY_MS - 1);
  expect([await reserve.cover("add", async () => "done"), existsSync(join(directory, "reserve"))]).toEqual([
    "done",
    false,
  ]);
  await clock.advance(1);
  await expect.poll(() => reserve.bytesFor("free")).toBe(16 * 2 ** 20);
  expect(readdirSync(join(directory, "reserve"))).toHaveLength(16);
});

test("a reserve that cannot be made for another reason than room refuses no write", async () => {
  const [directory, log] = [temporaryDirectory(), { warn: vi.fn() }];
  writeFileSync(join(directory, "reserve"), "");
  await using reserve = new DiskReserve(directory, { clock: new FakeClock(), log });
  await reserve.admit("add");
  expect([reserve.isShort, log.warn.mock.lastCall[0]]).toEqual([false, "cannot set room aside for a full disk"]);
});
