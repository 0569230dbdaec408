import { setImmediate } from "node:timers/promises";
import { NAMESPACES, NODES, PODS } from "../../api/generated/core-v1.ts";
import { POD_DISRUPTION_BUDGETS } from "../../api/generated/policy-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import { type InformerDeps, Informers } from "../../client/informer.ts";
import { runAll } from "../../lifecycle/run.ts";
import type { ClaimDeps } from "./claim-deps.ts";
import { ClaimPlugins } from "./claim-plugins.ts";
import { SchedulerMetrics } from "./metrics.ts";
import { placePod } from "./placer.ts";
import { openOwners } from "./plugins/owners.ts";
import { createProfile, type PluginDeps } from "./profile.ts";
import { SchedulingQueue } from "./queue.ts";
import { Reporter } from "./reporter.ts";
import { DEFAULT_PROFILE, DEFAULT_SETTINGS, type SchedulerSettings } from "./settings.ts";
import { SchedulerState } from "./state.ts";

export interface SchedulerOptions extends InformerDeps {
  settings?: SchedulerSettings;
  metrics?: SchedulerMetrics;
}

// Past this the loop waits, so that a slow API server is not buried and urgent pods can still overtake.
const MAX_BINDINGS = 128;
// Bindings that start in one turn of the event loop share a commit.
const CYCLES_PER_TURN = 8;

/** Gives a node to each pod that names one of the profiles, until the signal aborts. */
export function runScheduler(options: SchedulerOptions, signal: AbortSignal): Promise<void> {
  return runAll([(running) => schedule(options, running)], signal);
}

async function schedule(options: SchedulerOptions, signal: AbortSignal): Promise<void> {
  const { settings = DEFAULT_SETTINGS, metrics = new SchedulerMetrics(options.clock), ...deps } = options;
  const informers = new Informers(deps, signal);
  const [nodes, pods] = [informers.of(NODES), informers.of(PODS)];
  const [pluginDeps] = await Promise.all([
    openPluginDeps(deps, informers, signal),
    nodes.synced(signal),
    pods.synced(signal),
  ]);
  const claimPlugins = new ClaimPlugins();
  const profiles = new Map(settings.profiles.map((each) => [each.name, createProfile(each, pluginDeps, claimPlugins)]));

  let work = Promise.withResolvers<void>();
  const wake = (): void => work.resolve();
  signal.addEventListener("abort", wake, { once: true });
  using queue = new SchedulingQueue(deps.clock, settings.backoff, wake);
  const state = new SchedulerState(queue);
  const reporter = new Reporter({ ...deps, pods, state }, signal);
  nodes.subscribe((change) => state.onNodeChange(change));
  pods.subscribe((change) => {
    state.onPodChange(change, profiles.get(change.object.spec.schedulerName ?? DEFAULT_PROFILE.name));
  });
  informers.of(NAMESPACES).subscribe(({ old, current }) => {
    const isSame = semanticEqual(old?.metadata.labels, current?.metadata.labels);
    if (!isSame) queue.notify({ of: "namespace", change: "labels" });
  });
  metrics.state = state;

  const reporting = reporter.run();
  const placing = new Set<Promise<void>>();
  let idle = 0;
  const claimDeps: ClaimDeps = {
    ...deps,
    informers,
    nodes,
    pods,
    notify: (event) => queue.notify(event),
    idly(wait) {
      idle++;
      wake();
      return wait.finally(() => idle--);
    },
  };
  for (let cycles = 1; !signal.aborted; cycles++) {
    const waiting = placing.size - idle < MAX_BINDINGS ? queue.pop() : undefined;
    const loading = waiting && claimPlugins.load(waiting.info.pod, claimDeps, signal);
    if (loading) await loading.catch((error) => signal.aborted || Promise.reject(error));
    // The pod may have gone meanwhile.
    if (signal.aborted || (waiting && !queue.has(waiting.info.pod))) continue;
    if (waiting === undefined) {
      work = Promise.withResolvers();
      await work.promise;
    } else {
      const placed = placePod({ ...deps, state, reporter, metrics }, waiting, signal).then(() => {
        placing.delete(placed);
        wake();
      });
      placing.add(placed);
    }
    // The API server shares this event loop.
    if (waiting === undefined || cycles % CYCLES_PER_TURN === 0) await setImmediate();
  }
  metrics.state = undefined;
  await Promise.all([reporting, ...placing]);
}

export async function openPluginDeps(
  { client }: InformerDeps,
  informers: Informers,
  signal: AbortSignal,
): Promise<PluginDeps> {
  const [namespaces, budgets] = [informers.of(NAMESPACES), informers.of(POD_DISRUPTION_BUDGETS)];
  const [ownerSelector] = await Promise.all([
    openOwners(informers, signal),
    namespaces.synced(signal),
    budgets.synced(signal),
  ]);
  return {
    client,
    ownerSelector,
    labelsOf: (name) => namespaces.get(name)?.metadata.labels,
    budgetsIn: (namespace) => budgets.list(namespace),
  };
}
