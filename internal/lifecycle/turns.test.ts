import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { Turns } from "./turns.ts";

test("tasks wait their turn, and neither a failure nor a cancelled wait keeps one", async () => {
  const turns = new Turns(2);
  const ends = new Map();
  const take = (name, signal) =>
    turns.take(() => new Promise((_, reject) => ends.set(name, reject)), signal).catch(() => {});
  const cancel = new AbortController();
  const all = [take("a"), take("b"), take("c", cancel.signal), take("d"), take("e")];
  cancel.abort();
  await setImmediate();
  expect([...ends.keys()]).toEqual(["a", "b"]);
  ends.get("b")();
  await setImmediate();
  expect([...ends.keys()]).toEqual(["a", "b", "d"]);
  for (const name of ["a", "d", "e"]) await setImmediate(ends.get(name)());
  await Promise.all(all);
  expect(turns.isIdle).toBe(true);
});
