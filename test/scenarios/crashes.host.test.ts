import { expect, test } from "vitest";
import { fullRun, openNetwork, startProa } from "../support/index.ts";
import { startPart } from "../support/running.ts";
import { Scenario } from "../support/scenario.ts";
import { NO_HEARTBEATS } from "../support/scenario-controllers.ts";
import { killable } from "../support/scenario-kills.ts";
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
  let eventsLeft = 20;
  // Counting pods' changes, and not time, puts each kill in the midst of work.
  const server = await killable(proa, () => {
    if (--eventsLeft !== 0 || server.kills === KILLS) return;
    void server.kill(random() * 20).then(() => {
      eventsLeft = 1 + Math.floor(random() * 150);
    });
  });
  const { client } = server;
  await addSimulatedNodes(client);
  await using _ = startPart((signal) => runSimulatedNodes(client, signal));
  while (server.kills < KILLS) await expectExactChurn(await Scenario.open(client), random);
  await server.restarting;
  expect(await proa.log()).not.toContain(" ERROR ");
});
