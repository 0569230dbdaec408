import { parseArgs } from "node:util";
import { messageOf } from "../internal/errors/inspect.ts";
import { OperatorError } from "../internal/errors/operator-error.ts";
import { openNetwork } from "../internal/sandbox/network.ts";
import { CONTENDERS } from "./bench/contenders.ts";
import { customKinds } from "./bench/custom-kinds.ts";
import { firstStart } from "./bench/first-start.ts";
import { fleet } from "./bench/fleet.ts";
import { underFlood } from "./bench/flood.ts";
import { describeHardware } from "./bench/hardware.ts";
import { agentAlone, durableWear, idle, wear } from "./bench/idle.ts";
import { leaderDeath } from "./bench/leader-death.ts";
import { dnsLatency, endpointChanges, ingressThroughput } from "./bench/network.ts";
import { renderReport, type Sample } from "./bench/report.ts";
import { sandboxRun } from "./bench/sandbox-run.ts";
import type { Contender, Scenario, Settings } from "./bench/scenario.ts";
import { STORE_PUTS } from "./bench/store-puts.ts";
import { restartWithObjects, traffic } from "./bench/traffic.ts";

const SCENARIOS: Scenario[] = [
  firstStart,
  restartWithObjects,
  idle,
  agentAlone,
  wear,
  durableWear,
  traffic,
  fleet,
  ...STORE_PUTS,
  sandboxRun,
  customKinds,
  endpointChanges,
  ingressThroughput,
  dnsLatency,
  underFlood,
  leaderDeath,
];

try {
  await bench(parseSettings());
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}

async function bench(settings: Settings): Promise<void> {
  const { contenders, scenarios, rounds } = settings;
  const samples: Sample[] = [];
  for (let round = 1; round <= rounds; round++) {
    for (const scenario of scenarios) {
      // Each takes its turn at going first, so that neither always follows the other's teardown.
      for (const contender of round % 2 === 1 ? contenders : contenders.toReversed()) {
        console.error(`round ${round} of ${rounds}: ${scenario.name}, ${contender.name}`);
        samples.push(...(await sample(scenario, contender, settings)));
      }
    }
  }
  console.log(`\n${describeHardware()}`);
  console.log(`Median (least to most) of ${rounds} round${rounds === 1 ? "" : "s"}.`);
  console.log(`Memory is PSS, ${settings.settleMs / 1000} s after the last request.\n`);
  console.log(renderReport(samples));
}

async function sample(scenario: Scenario, contender: Contender, settings: Settings): Promise<Sample[]> {
  await using network = await openNetwork();
  const host = await network.addHost();
  const readings = await scenario.run(() => contender.prepare(host), host, settings, { network, contender });
  return readings.map((reading) => ({ ...reading, contender: contender.name }));
}

function parseSettings(): Settings {
  const { values } = parseArgs({
    options: {
      rounds: { type: "string", default: "5" },
      "settle-seconds": { type: "string", default: "30" },
      "idle-seconds": { type: "string", default: "600" },
      scale: { type: "string", default: "1" },
      only: { type: "string" },
      scenario: { type: "string" },
    },
  });
  return {
    contenders: chosen(CONTENDERS, "--only", values.only),
    scenarios: chosen(SCENARIOS, "--scenario", values.scenario),
    rounds: parseCount("--rounds", values.rounds),
    settleMs: parseCount("--settle-seconds", values["settle-seconds"]) * 1000,
    idleMs: parseCount("--idle-seconds", values["idle-seconds"]) * 1000,
    scale: parseCount("--scale", values.scale),
  };
}

/** All of them, unless the flag names some. */
function chosen<T extends { name: string }>(all: T[], flag: string, wanted: string | undefined): T[] {
  const found = all.filter(({ name }) => wanted === undefined || wanted.split(",").includes(name));
  if (wanted === undefined || found.length === wanted.split(",").length) return found;
  const names = all.map(({ name }) => `"${name}"`).join(" or ");
  throw new OperatorError(`${flag} cannot be "${wanted}"`, { fix: `give ${names}` });
}

function parseCount(flag: string, text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text)) return Number(text);
  throw new OperatorError(`${flag} cannot be "${text}"`, { fix: "give a whole number from 1 to 9999" });
}
