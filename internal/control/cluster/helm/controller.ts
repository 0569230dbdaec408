import { findCondition } from "../../../api/conditions.ts";
import { CONFIG_MAPS, SECRETS } from "../../../api/generated/core-v1.ts";
import { own } from "../../../api/json.ts";
import { keyText, parseKey, type Resource } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { ignoring, StatusError } from "../../../api/status.ts";
import { EventRecorder } from "../../../client/event-recorder.ts";
import { type Informer, Informers } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { type Backoff, backoffMs } from "../../../clock/clock.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { ChartError } from "./chart-error.ts";
import { removeLeftoverRuns } from "./confined.ts";
import { refersTo } from "./inputs.ts";
import { HELM_CHART_CONFIGS, HELM_CHARTS, type HelmChart } from "./kinds.ts";
import { type ChartWork, deployChart, removeChart, setFinalizer } from "./reconcile.ts";
import type { HelmDeps } from "./run.ts";
import { ChartStatus } from "./status.ts";

const UNMANAGED_ANNOTATION = "helmcharts.helm.cattle.io/unmanaged";
// Each helm takes some 100 MB, but one may be waiting for what another is yet to install.
const WORKERS = 3;
const RETRY: Backoff = { initialMs: 2000, maxMs: 300_000 };
// Looking for helm or a Secret costs nothing.
const WAIT: Backoff = { initialMs: 2000, maxMs: 15_000 };
const DEFAULT_BACK_OFF_LIMIT = 1000;

/** Carries out the HelmCharts until the signal aborts. */
export async function runHelmController(
  deps: HelmDeps,
  charts: Informer<HelmChart>,
  signal: AbortSignal,
): Promise<void> {
  await removeLeftoverRuns(deps).catch((error: unknown) =>
    deps.log.warn("cannot remove helm's old folders", { error }),
  );
  const informers = new Informers(deps, signal);
  const configs = informers.of(HELM_CHART_CONFIGS);
  const controller = new Controller(deps, signal);
  charts.subscribe(({ old, current, object }) => {
    if (old === undefined || current === undefined || askedOf(old) !== askedOf(current)) controller.changed(object);
  });
  configs.subscribe(({ object }) => {
    const chart = charts.get(object.metadata);
    if (chart !== undefined) controller.changed(chart);
  });
  for (const resource of [SECRETS, CONFIG_MAPS] as Resource[]) {
    informers.of(resource, { metadataOnly: true }).subscribe(({ object: { metadata } }) => {
      for (const chart of charts.list(metadata.namespace)) {
        if (refersTo(chart.spec ?? {}, configs.get(chart.metadata)?.spec ?? {}, metadata.name))
          controller.changed(chart);
      }
    });
  }
  // Until this kind is served, a chart would seem to have no HelmChartConfig, and lose its values.
  await configs.synced(signal);
  await controller.run();
}

/** Leaves out the status and the finalizer, which are the controller's own writes. */
function askedOf(chart: HelmChart): string {
  return JSON.stringify([chart.metadata.generation, isTerminating(chart), isUnmanaged(chart)]);
}

function isUnmanaged({ metadata }: HelmChart): boolean {
  return own(metadata.annotations, UNMANAGED_ANNOTATION) !== undefined;
}

class Controller {
  readonly #deps: HelmDeps & { events: EventRecorder };
  readonly #signal: AbortSignal;
  readonly #queue: WorkQueue;
  /** Since the last change to the chart or what it refers to. */
  readonly #failures = new Map<string, { all: number; runs: number }>();
  readonly #deploying = new Map<string, AbortController>();

  constructor(deps: HelmDeps, signal: AbortSignal) {
    this.#deps = {
      ...deps,
      events: new EventRecorder(deps, { component: "helm-controller", host: deps.nodeName }, signal),
    };
    this.#signal = signal;
    this.#queue = new WorkQueue({ ...deps, workers: WORKERS, backoff: { ...RETRY, initialMs: 100 } });
  }

  changed(chart: HelmChart): void {
    const key = keyText(chart.metadata);
    this.#failures.delete(key);
    this.#queue.cancelDelay(key);
    // A deletion need not wait for a hook that never ends.
    if (isTerminating(chart)) this.#deploying.get(key)?.abort();
    this.#queue.add(key);
  }

  run(): Promise<void> {
    return this.#queue.run((key) => this.#reconcile(key), this.#signal);
  }

  async #reconcile(key: string): Promise<Result | undefined> {
    const [deps, { client }, interrupt] = [this.#deps, this.#deps, new AbortController()];
    const options = { signal: this.#signal };
    // A copy that lags would miss the last attempt, and repeat it.
    const chart = await ignoring("NotFound", client.get(HELM_CHARTS, parseKey(key), options));
    if (chart === undefined) return;
    const signal = AbortSignal.any([this.#signal, interrupt.signal]);
    const work = { deps, chart, status: new ChartStatus(deps, chart, signal), signal };
    try {
      if (isUnmanaged(chart)) await setFinalizer(work, false);
      else if (isTerminating(chart)) await removeChart(work);
      else {
        this.#deploying.set(key, interrupt);
        const config = await ignoring("NotFound", client.get(HELM_CHART_CONFIGS, chart.metadata, options));
        await deployChart(work, config?.spec ?? {});
      }
      this.#failures.delete(key);
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof StatusError) throw error;
      return await this.#fail(
        key,
        work,
        error instanceof ChartError ? error : new ChartError("HelmCannotRun", messageOf(error)),
      );
    } finally {
      this.#deploying.delete(key);
    }
  }

  async #fail(key: string, { chart, status }: ChartWork, error: ChartError): Promise<Result> {
    const before = this.#failures.get(key) ?? { all: 0, runs: 0 };
    const failures = { all: before.all + 1, runs: before.runs + Number(error.isFailedRun) };
    this.#failures.set(key, failures);
    const isExhausted = failures.runs > (chart.spec?.backOffLimit ?? DEFAULT_BACK_OFF_LIMIT);
    // helm's own words say more than that it will not be run again.
    const told = findCondition(chart.status?.conditions, "Failed");
    const cause = error.reason === "Aborted" && told?.reason === "InstallFailed" ? `. ${told.message}` : "";
    const ending = isExhausted ? " (backOffLimit is reached: a change to the HelmChart starts it again)" : "";
    const isOldNews = error.reason === "Aborted" && told?.reason === "Aborted";
    await status.failed({ reason: error.reason, message: isOldNews ? told.message : error.message + cause + ending });
    if (isExhausted || error.awaitsChange) return {};
    const ranHelm = error.isFailedRun || error.reason === "UninstallFailed";
    return { requeueAfterMs: backoffMs(ranHelm ? RETRY : WAIT, failures.all) };
  }
}
