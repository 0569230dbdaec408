import { afterAll, expect, test } from "vitest";
import { StatusError } from "../../internal/api/status.ts";
import { ALL_SEEDS } from "../differential/support/seeds.ts";
import { fuzz, type Target } from "./engine/fuzz.ts";
import { Watchdog } from "./engine/watchdog.ts";
import { targetsOfKind } from "./server/bodies.ts";
import { Caller } from "./server/caller.ts";
import { requestTargets } from "./server/requests.ts";

const LONG = { timeout: 900_000 };

const watchdog = new Watchdog();
afterAll(() => watchdog[Symbol.asyncDispose]());

async function expectNoFailure(targets: Iterable<Target> | AsyncIterable<Target>): Promise<void> {
  const failures = [];
  for await (const target of targets) failures.push(...(await fuzz({ ...target, refusals: [StatusError] }, watchdog)));
  expect(failures.join("\n\n")).toBe("");
}

test(
  "no path, query, header or body gets a 500, loses its connection or leaves an error in the log",
  LONG,
  async () => {
    await using caller = await Caller.open();
    await expectNoFailure(await requestTargets(caller));
  },
);

test("nor does an object of any kind, however it is written", LONG, async () => {
  await using caller = await Caller.open();
  await caller.call("POST", "/api/v1/namespaces/default/serviceaccounts", { body: { metadata: { name: "default" } } });
  await expectNoFailure(targetsOfEveryKind(caller));
});

async function* targetsOfEveryKind(caller: Caller): AsyncGenerator<Target> {
  // A Binding needs a pod that has no node.
  for (const seeds of ALL_SEEDS) if (seeds.resource.kind !== "Binding") yield* targetsOfKind(caller, seeds);
}
