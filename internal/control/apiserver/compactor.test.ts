import { expect, test, vi } from "vitest";
import { startPart } from "../../../test/support/running.ts";
import { FakeClock } from "../../clock/fake.ts";
import { StoreError } from "../../kine/store.ts";
import { runAll } from "../../lifecycle/run.ts";
import { silentLogger as log } from "../../log/logger.ts";
import { COMPACTION_INTERVAL_BYTES, COMPACTION_INTERVAL_MS, Compactor } from "./compactor.ts";

function setUp() {
  let revision = 0;
  const [clock, store] = [new FakeClock(), { currentRevision: async () => ++revision, compact: vi.fn(async () => {}) }];
  const compactor = new Compactor({ store, clock, log });
  return { clock, store, compactor, running: startPart((signal) => runAll([(own) => compactor.run(own)], signal)) };
}

test("a compaction that fails is tried until it works, and shows as lag meanwhile", async () => {
  const { clock, store, compactor, running } = setUp();
  await using _ = running;
  store.compact.mockRejectedValue(new StoreError("Unavailable", "the disk is slow"));
  await clock.advance(COMPACTION_INTERVAL_MS + 90_000);
  expect(compactor.lagMs).toBe(90_000);
  store.compact.mockResolvedValue(undefined);
  await clock.advance(30_000);
  expect([compactor.lagMs, store.compact.mock.lastCall]).toEqual([0, [1]]);
  await clock.advance(COMPACTION_INTERVAL_MS);
  expect(store.compact.mock.lastCall).toEqual([2]);
});

test("much history ends an interval early, and what was made in it is kept for one more", async () => {
  const { clock, store, compactor, running } = setUp();
  await using _ = running;
  for (const [bytes, calls] of [
    [COMPACTION_INTERVAL_BYTES - 1, []],
    [1, [[1]]],
    [1, [[1]]],
  ]) {
    await clock.advance(0);
    compactor.noteHistory(bytes);
    await clock.advance(0);
    expect(store.compact.mock.calls).toEqual(calls);
  }
});
