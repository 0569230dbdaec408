import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { hasReason } from "../../internal/api/status.ts";
import { httpClients } from "../support/http-clients.ts";
import { fullRun, openNetwork, startProa } from "../support/index.ts";
import { startPart } from "../support/running.ts";
import { Scenario } from "../support/scenario.ts";
import { intercepted, NO_HEARTBEATS } from "../support/scenario-controllers.ts";
import { seededRandom } from "../support/seeded-random.ts";
import { addSimulatedNodes, runSimulatedNodes } from "../support/simulated-nodes.ts";
import { expectExactChurn } from "./churn.suite.ts";

const KILLS = fullRun ? 40 : 5;
const SEED = 1;
const FLAGS = [
  "--disable-agent",
  "--disable-scheduler",
  ...NO_HEARTBEATS.map((it) => `--kube-controller-manager-arg=${it}`),
];

test(`workloads converge exactly through ${KILLS} kills of the server (seed ${SEED})`, {
  timeout: 1_200_000,
}, async () => {
  const random = seededRandom(SEED);
  await using network = await openNetwork();
  const proa = await startProa(await network.addHost(), { flags: FLAGS });
  const { client: direct } = httpClients(await proa.connect());
  let restarting = Promise.resolve();
  let kills = 0;
  let eventsLeft = 20;
  // It repeats a call that a kill has cut off.
  const client = intercepted(
    () => direct,
    async (method, args, call) => {
      for (let isRepeat = false; ; isRepeat = true) {
        await restarting;
        const killsBefore = kills;
        try {
          return await (method === "watch"
            ? call(args[0], args[1], (event) => [args[2](event), countEvent()])
            : call(...args));
        } catch (error) {
          // A write whose answer was lost may be done already.
          if (isRepeat && hasReason(error, { create: "AlreadyExists", delete: "NotFound" }[method])) return undefined;
          if (kills === killsBefore || method === "watch") throw error;
        }
      }
    },
  )();
  // Counting pods' changes, and not time, puts each kill in the midst of work.
  function countEvent() {
    if (--eventsLeft !== 0 || kills === KILLS) return;
    kills++;
    restarting = (async () => {
      await setTimeout(random() * 20);
      await proa.kill();
      await proa.start();
      eventsLeft = 1 + Math.floor(random() * 150);
    })();
  }
  await addSimulatedNodes(client);
  await using _ = startPart((signal) => runSimulatedNodes(client, signal));
  while (kills < KILLS) await expectExactChurn(await Scenario.open(client), random);
  await restarting;
  expect(await proa.log()).not.toContain(" ERROR ");
});
