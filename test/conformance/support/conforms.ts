import { test } from "vitest";
import { Trial } from "./trial.ts";

const isQuick = process.env.PROA_CONFORMANCE_QUICK === "1";
// The longest wait is for a compaction, which can be ten minutes away.
const SLOW_TIMEOUT_MS = 15 * 60_000;

/** A test that shows these entries of upstream's list, by their ids, with spaces between. It gets a `Trial`. */
export function conforms(ids, title, show, options = {}) {
  test(`${title} [${ids}]`, options, async () => {
    await using trial = await Trial.open();
    await show(trial).catch(async (error) => {
      error.message += `\n${await trial.describe().catch((cause) => cause.message)}`;
      throw error;
    });
  });
}

/** For one that must wait over 20 s on any cluster, such as for a CronJob's minute. `--quick` leaves it out. */
conforms.slowly = (ids, title, show) =>
  isQuick ? test.skip(`${title} [${ids}]`) : conforms(ids, title, show, { timeout: SLOW_TIMEOUT_MS });
