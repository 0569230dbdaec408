import { expect, onTestFinished } from "vitest";
import { systemClock } from "../clock/clock.ts";
import { silentLogger } from "../log/logger.ts";
import { openExternalBackend } from "./external.ts";
import { ALL, get, putOf, startWatch } from "./helpers.suite.ts";

/** It closes with the test. */
export async function openExternal(endpoint, options = {}) {
  const all = { endpoint, clock: systemClock, log: silentLogger, ...options };
  const store = await openExternalBackend(all, new AbortController().signal);
  onTestFinished(() => store[Symbol.asyncDispose]());
  return store;
}

/** Every server raises one counter by compare-and-swap, and every server's watch must show each step. */
export async function checkSharedCounter(stores, steps, meanwhile = async () => {}) {
  const fromRevision = (await stores[0].currentRevision()) + 1;
  const watches = stores.map((store) => startWatch(store, { ...ALL, fromRevision }).events(fromRevision + steps - 1));
  const acknowledged = [];
  const count = async (store) => {
    for (;;) {
      try {
        const { value = "0", modRevision = 0 } = (await get(store, "counter")) ?? {};
        if (Number(value) === steps) return;
        const compare = [{ key: "counter", target: "modRevision", operator: "=", operand: modRevision }];
        const result = await store.transact({ compare, success: [putOf("counter", `${Number(value) + 1}`)] });
        if (!result.succeeded) continue;
        acknowledged.push([result.revision, Number(value) + 1]);
        if (Number(value) + 1 === Math.floor(steps / 2)) disturbing = meanwhile();
      } catch (error) {
        if (error.code !== "Unavailable" || disturbing === undefined) throw error;
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
    }
  };
  let disturbing;
  await Promise.all(stores.map(count));
  await disturbing;
  const expected = Array.from({ length: steps }, (_, index) => [fromRevision + index, index + 1]);
  for (const events of await Promise.all(watches)) {
    expect(events.map(({ entry }) => [entry.modRevision, Number(entry.value)])).toEqual(expected);
  }
  expect(expected).toEqual(expect.arrayContaining(acknowledged));
  expect(new Set(acknowledged.map(String)).size).toBe(acknowledged.length);
}
