import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../internal/errors/inspect.ts";
import { OperatorError } from "../internal/errors/operator-error.ts";
import { untilAborted } from "../internal/lifecycle/run.ts";
import { openNetwork } from "../internal/sandbox/network.ts";
import { checkout } from "../test/support/tools.ts";
import { errorsIn, growthIn, memoryAtRest, untilCleared } from "./conformance/aftermath.ts";
import { CLUSTERS, type Started } from "./conformance/clusters.ts";
import { readEntries } from "./conformance/entries.ts";
import { entriesNamedBy, renderReport } from "./conformance/report.ts";
import { type Outcome, runSuite, type SuiteRun } from "./conformance/run-suite.ts";

const OPTIONS = {
  on: { type: "string", default: "proa,upstream" },
  kubeconfig: { type: "string" },
  rounds: { type: "string", default: "1" },
  quick: { type: "boolean", default: false },
  list: { type: "string", default: process.env.PROA_CONFORMANCE_LIST ?? "" },
  entries: { type: "boolean", default: false },
  keep: { type: "boolean", default: false },
  id: { type: "string" },
} as const;

const folder = await mkdtemp(join(tmpdir(), "proa-conformance-"));
try {
  await conformance(parseSettings());
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
} finally {
  await rm(folder, { recursive: true });
}

type Settings = ReturnType<typeof parseSettings>;

async function conformance(settings: Settings): Promise<void> {
  const entries = settings.list === "" ? undefined : await readEntries(settings.list);
  if (settings.entries) {
    for (const { id, sig, file, name, description } of entries ?? []) {
      console.log([id, sig, file, name, description].join("\t"));
    }
    return;
  }
  const runs = new Map<string, Outcome[]>();
  for (const name of settings.kubeconfig === undefined ? settings.on : ["the cluster"]) {
    const rounds = await runOn(name, settings);
    runs.set(
      name,
      rounds.flatMap(({ outcomes }) => outcomes),
    );
    if (rounds.some(({ hasPassed }) => !hasPassed)) process.exitCode = 1;
  }
  if (settings.filters.length > 0 || settings.keep) return;
  if (entries === undefined)
    console.log("Upstream's list was not given (--list), so entries without a test go unseen.");
  console.log(`\n${renderReport(entries ?? entriesNamedBy([...runs.values()].flat()), runs)}`);
}

async function runOn(name: string, settings: Settings): Promise<SuiteRun[]> {
  await using stack = new AsyncDisposableStack();
  const kubeconfig = resolve(settings.kubeconfig ?? join(folder, "kubeconfig"));
  const started = await CLUSTERS[name]?.(stack.use(await openNetwork()), stack);
  if (started !== undefined) {
    await writeFile(kubeconfig, (await started.cluster.connect()).kubeconfig, { mode: 0o600 });
    for (const host of started.hosts) await started.cluster.untilNodeReady(host.name);
  }
  if (settings.keep) {
    console.log(`${name} is up until you interrupt this: --kubeconfig ${kubeconfig}`);
    const interrupted = new AbortController();
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupted.abort());
    await untilAborted(interrupted.signal);
    return [];
  }
  const isEmulated = started?.hosts.some((host) => host.isEmulated) ?? false;
  const runs: SuiteRun[] = [];
  const roundsMiB: number[] = [];
  for (let round = 1; round <= settings.rounds; round++) {
    console.log(`Round ${round} of ${settings.rounds} on ${name}`);
    runs.push(await runSuite({ kubeconfig, folder, isEmulated, isQuick: settings.quick, filters: settings.filters }));
    if (!started?.servers.length || settings.rounds === 1) continue;
    roundsMiB.push(await memoryAtRest(started));
    console.log(`The servers' memory at rest: ${roundsMiB.at(-1)?.toFixed(0)} MiB`);
  }
  if (started?.servers.length) await reportAftermath(started, roundsMiB);
  return runs;
}

async function reportAftermath({ cluster, hosts }: Started, roundsMiB: number[]): Promise<void> {
  await untilCleared(cluster);
  const complaints = growthIn(roundsMiB);
  for (const host of hosts) {
    const log = await host.readFile("/var/log/proa.log");
    await writeFile(join(checkout, `.cache/conformance-${host.name}.log`), log);
    complaints.push(...errorsIn(log).map((line) => `${host.name} logged: ${line}`));
  }
  for (const complaint of complaints) console.error(`error: ${complaint}`);
  if (complaints.length > 0) process.exitCode = 1;
}

function parseSettings() {
  const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  const on = values.on.split(",");
  const unknown = on.find((name) => !Object.hasOwn(CLUSTERS, name));
  if (unknown !== undefined) {
    throw new OperatorError(`--on cannot be "${unknown}"`, { fix: `give any of ${Object.keys(CLUSTERS).join(",")}` });
  }
  if (!/^[1-9]\d?$/.test(values.rounds)) {
    throw new OperatorError(`--rounds cannot be "${values.rounds}"`, { fix: "give a whole number from 1 to 99" });
  }
  if (values.entries && values.list === "") {
    throw new OperatorError("--entries needs upstream's list", { fix: "give its conformance.yaml as --list" });
  }
  const filters = [...positionals, ...(values.id ? [`--testNamePattern=${values.id.replaceAll(",", "|")}`] : [])];
  return { ...values, on, rounds: Number(values.rounds), filters };
}
