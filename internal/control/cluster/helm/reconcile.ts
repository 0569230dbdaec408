import { ignoring } from "../../../api/status.ts";
import { ChartError } from "./chart-error.ts";
import { fetchChart, install, uninstall } from "./commands.ts";
import { ConfinedHelm } from "./confined.ts";
import { type Inputs, readAccess, readInputs, timeoutMsOf } from "./inputs.ts";
import { HELM_CHARTS, type HelmChart, type Overrides, type Place } from "./kinds.ts";
import { planPreparation, readRelease } from "./release.ts";
import type { HelmDeps } from "./run.ts";
import { ignoredFields } from "./source.ts";
import type { ChartStatus } from "./status.ts";

export interface ChartWork {
  deps: HelmDeps;
  chart: HelmChart;
  status: ChartStatus;
  signal: AbortSignal;
}

const FINALIZER = "proa.io/uninstall";
// helm's time-out is for each step, and a chart may have many hooks.
const MAX_STEPS = 10;
const MIN_RUN_LIMIT_MS = 300_000;

/** Installs or upgrades the release, unless it is as wanted. Throws a `ChartError` for the conditions. */
export async function deployChart(work: ChartWork, config: Overrides): Promise<void> {
  const { deps, chart, status, signal } = work;
  const inputs = await readInputs(deps, chart, config, signal);
  const { checksum, place } = inputs;
  status.noteIgnored(ignoredFields(inputs.spec, inputs.source));
  const last = status.attempt;
  const isCurrent = last?.checksum === checksum && last.outcome === "Succeeded";
  if (!isCurrent || (await releaseAt(work, place)) === undefined) await upgrade(work, inputs);
  await status.deployed(`the release ${chart.metadata.name} is deployed in the namespace ${place.namespace}`);
}

/** Uninstalls the release of a HelmChart that is being deleted, and lets the object go. */
export async function removeChart(work: ChartWork): Promise<void> {
  const { chart, status } = work;
  if (!chart.metadata.finalizers?.includes(FINALIZER)) return;
  if (status.attempt !== undefined && (await releaseAt(work, status.attempt)) !== undefined) {
    await using helm = await openHelm(work);
    await uninstall(helm, chart.metadata.name, chart.spec ?? {}, status.attempt);
  }
  await setFinalizer(work, false);
}

/** Lets a HelmChart go without touching its release, or keeps it until that is uninstalled. */
export async function setFinalizer({ deps: { client }, chart, signal }: ChartWork, isWanted: boolean): Promise<void> {
  const current = await ignoring("NotFound", client.get(HELM_CHARTS, chart.metadata, { signal }));
  if (current?.metadata.uid !== chart.metadata.uid) return;
  const { finalizers = [], resourceVersion } = current.metadata;
  if (finalizers.includes(FINALIZER) === isWanted) return;
  const next = isWanted ? [...finalizers, FINALIZER] : finalizers.filter((name) => name !== FINALIZER);
  const body = { metadata: { resourceVersion, finalizers: next } };
  await client.patch(HELM_CHARTS, chart.metadata, { type: "merge", body }, { signal });
}

async function upgrade(work: ChartWork, inputs: Inputs): Promise<void> {
  const { deps, chart, status, signal } = work;
  const { spec, place, checksum } = inputs;
  const { name } = chart.metadata;
  await refuseMove(work, place);
  const release = await releaseAt(work, place);
  const preparation = planPreparation(release, status.attempt, { checksum, failurePolicy: spec.failurePolicy });
  if (preparation === "wait") {
    throw new ChartError(
      "ReleaseBusy",
      `the release is ${release?.status}: let the other helm end, or run "helm rollback"`,
    );
  }
  if (preparation === "abort") {
    const fix = 'change the chart or its values, or run "helm rollback" or "helm uninstall"';
    throw new ChartError("Aborted", `revision ${release?.revision} failed, and the failurePolicy is abort: ${fix}`);
  }
  await using helm = await openHelm(work);
  const chartPath = await fetchChart(helm, inputs, () => readAccess(deps, chart, signal));
  await setFinalizer(work, true);
  if (preparation === "uninstall") await uninstall(helm, name, spec, place);
  if (preparation === "forget" && release !== undefined) {
    await deps.client.delete(release.record.resource, release.record.key, { signal });
  }
  // On disk before helm starts, so that after a kill we know whose the half-made release is.
  const attempt = { ...place, checksum };
  status.attempt = { ...attempt, outcome: "Running" };
  await status.running("helm is running");
  try {
    await install(helm, name, chartPath, inputs);
    status.attempt = { ...attempt, outcome: "Succeeded" };
  } catch (error) {
    const wasCutShort = (await releaseAt(work, place))?.status.startsWith("pending-");
    if (!wasCutShort) status.attempt = { ...attempt, outcome: "Failed" };
    throw error;
  }
}

/** helm cannot move a release, and a second one would leave the first with no owner. */
async function refuseMove(work: ChartWork, wanted: Place): Promise<void> {
  const last = work.status.attempt;
  if (last === undefined || (last.namespace === wanted.namespace && last.driver === wanted.driver)) return;
  if ((await releaseAt(work, last)) === undefined) return;
  const fix = "put targetNamespace and driver back, or delete the HelmChart and create it anew";
  throw new ChartError(
    "InvalidSpec",
    `the release is in the namespace ${last.namespace}, with the driver ${last.driver}: ${fix}`,
  );
}

function releaseAt({ deps, chart, signal }: ChartWork, place: Place) {
  return readRelease(deps.client, chart.metadata.name, place, signal);
}

function openHelm({ deps, chart, signal }: ChartWork): Promise<ConfinedHelm> {
  return ConfinedHelm.open(deps, Math.max(MIN_RUN_LIMIT_MS, MAX_STEPS * timeoutMsOf(chart.spec ?? {})), signal);
}
