import { join, relative } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import { messageOf } from "../internal/errors/inspect.ts";
import { OperatorError } from "../internal/errors/operator-error.ts";
import { writeFileDurably } from "../internal/files/durable.ts";
import { readTextIfPresent } from "../internal/files/read.ts";
import { openNetwork } from "../internal/sandbox/network.ts";
import { renderChart } from "./bench/chart.ts";
import { CONTENDERS } from "./bench/contenders.ts";
import { customKinds } from "./bench/custom-kinds.ts";
import { firstStart } from "./bench/first-start.ts";
import { fleet } from "./bench/fleet.ts";
import { underFlood } from "./bench/flood.ts";
import { describeHardware } from "./bench/hardware.ts";
import { agentAlone, durableWear, idle, idlePods, podStart, wear } from "./bench/idle.ts";
import { leaderDeath } from "./bench/leader-death.ts";
import { dnsLatency, endpointChanges, ingressThroughput } from "./bench/network.ts";
import { renderReport, type Sample } from "./bench/report.ts";
import { sandboxRun } from "./bench/sandbox-run.ts";
import type { Contender, Scenario, Settings } from "./bench/scenario.ts";
import { type Run, sideBySide } from "./bench/side-by-side.ts";
import { STORE_PUTS } from "./bench/store-puts.ts";
import { restartWithObjects, traffic } from "./bench/traffic.ts";

const CHART_PATH = join(import.meta.dirname, "../docs/benchmark.svg");

const SCENARIOS: Scenario[] = [
  firstStart,
  restartWithObjects,
  podStart,
  idle,
  idlePods,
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
  const { contenders, scenarios, rounds, resultsPath } = settings;
  const samples: Sample[] = JSON.parse((resultsPath && (await readTextIfPresent(resultsPath))) || "[]");
  const settle = (): Promise<void> => setTimeout(settings.settleMs);
  const keep = async (more: Sample[]): Promise<void> => {
    samples.push(...more);
    if (resultsPath !== undefined) await writeFileDurably(resultsPath, JSON.stringify(samples), { mode: 0o644 });
  };
  for (let round = 1; round <= rounds; round++) {
    for (const scenario of scenarios.filter(({ isRestful }) => !isRestful)) {
      // Each takes its turn at going first, so that neither always follows the other's teardown.
      for (const contender of round % 2 === 1 ? contenders : contenders.toReversed()) {
        console.error(`round ${round} of ${rounds}: ${scenario.name}, ${contender.name}`);
        await keep(await sample(scenario, contender, settings, settle));
      }
    }
  }
  const restful = scenarios
    .filter(({ isRestful }) => isRestful)
    .flatMap((scenario) =>
      contenders.map(
        (contender): Run<Sample[]> =>
          (settled) => {
            console.error(`side by side: ${scenario.name}, ${contender.name}`);
            return sample(scenario, contender, settings, settled);
          },
      ),
    );
  if (restful.length > 0) await keep((await sideBySide(restful, settle)).flat());
  await report(samples, settings);
}

async function report(unordered: Sample[], { settleMs }: Settings): Promise<void> {
  const names = CONTENDERS.map(({ name }) => name);
  const samples = unordered.toSorted((a, b) => names.indexOf(a.contender) - names.indexOf(b.contender));
  console.log(`\n${describeHardware()}`);
  console.log(`Median (least to most). Memory is PSS, ${settleMs / 1000} s after the last request.\n`);
  console.log(renderReport(samples));
  const chart = renderChart(samples);
  if (chart === undefined) return;
  await writeFileDurably(CHART_PATH, chart, { mode: 0o644 });
  console.log(`\nwrote ${relative(".", CHART_PATH)}`);
}

async function sample(
  scenario: Scenario,
  contender: Contender,
  settings: Settings,
  settled: () => Promise<void>,
): Promise<Sample[]> {
  await using network = await openNetwork();
  const host = await network.addHost();
  const readings = await scenario.run(() => contender.prepare(host), host, settings, { network, contender, settled });
  return readings.map((reading) => ({ ...reading, contender: contender.name }));
}

function parseSettings(): Settings {
  const { values } = parseArgs({
    options: {
      rounds: { type: "string", default: "3" },
      "settle-seconds": { type: "string", default: "30" },
      "idle-seconds": { type: "string", default: "1200" },
      scale: { type: "string", default: "1" },
      results: { type: "string" },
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
    resultsPath: values.results,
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
