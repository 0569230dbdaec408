import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { openTestApiServer } from "../support/api-server.ts";
import { fullRun } from "../support/full-run.ts";
import { startPart } from "../support/running.ts";
import { Scenario } from "../support/scenario.ts";
import { intercepted, lagging, startControllers, WRITES } from "../support/scenario-controllers.ts";
import { seededRandom } from "../support/seeded-random.ts";
import { addSimulatedNodes, runSimulatedNodes } from "../support/simulated-nodes.ts";
import { expectExactChurn } from "./churn.suite.ts";

const MOST_WRITES_IN_A_LIFE = 40;
const SEEDS = Array.from({ length: fullRun ? 30 : 2 }, (_, index) => index + 1);

/** Runs the controllers until a random write, which is either never sent or never answered. Nothing follows it. */
async function liveOnce(clientFor, random, signal) {
  const death = Promise.withResolvers();
  let writesLeft = Math.floor(random() * MOST_WRITES_IN_A_LIFE);
  const sent = [];
  const mortal = intercepted(clientFor, async (method, args, call) => {
    if (writesLeft < 0) throw new Error("killed");
    if (!WRITES.includes(method)) return await call(...args);
    const isLast = --writesLeft < 0;
    if (isLast) void setTimeout(0).then(death.resolve);
    if (isLast && random() < 0.5) throw new Error("killed");
    // Without its signal: what has been sent lands, whatever becomes of the sender.
    sent.push(call(...args.slice(0, -1), { ...args.at(-1), signal: undefined }));
    const answer = await sent.at(-1);
    if (writesLeft < 0 || random() < 0.1) throw new Error("the answer was lost");
    return answer;
  });
  await using _ = startControllers(mortal, { write() {} });
  signal.addEventListener("abort", death.resolve);
  await death.promise;
  writesLeft = -1;
  signal.removeEventListener("abort", death.resolve);
  await Promise.allSettled(sent);
}

test.each(SEEDS)(
  "controllers that die at random writes converge exactly (seed %i)",
  { timeout: 240_000 },
  async (seed) => {
    const random = seededRandom(seed);
    await using api = await openTestApiServer();
    await addSimulatedNodes(api.client);
    await using _nodes = startPart((signal) => runSimulatedNodes(api.client, signal));
    const clientFor = seed % 2 === 0 ? lagging(api.clientFor) : api.clientFor;
    let lives = 0;
    await using _controllers = startPart(async (signal) => {
      for (; !signal.aborted; lives++) await liveOnce(clientFor, random, signal);
    });
    await expectExactChurn(await Scenario.open(api.client), seededRandom(seed));
    expect(lives).toBeGreaterThan(10);
  },
);
