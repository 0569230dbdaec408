import { setImmediate } from "node:timers/promises";
import { NAMESPACES, NODES, type Node, PODS, type Pod } from "../../api/generated/core-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import { isPodFinished } from "../../api/pod.ts";
import { type Change, type InformerDeps, Informers } from "../../client/informer.ts";
import { runAll } from "../../lifecycle/run.ts";
import { NodeCache } from "./cache.ts";
import { nodeEvents, podEvents } from "./changes.ts";
import { type PlacerDeps, placePod } from "./placer.ts";
import { defaultPlugins } from "./plugins/defaults.ts";
import { openOwners } from "./plugins/owners.ts";
import { podInfoOf } from "./pod-info.ts";
import { SchedulingQueue } from "./queue.ts";
import { Reporter, SCHEDULER_NAME } from "./reporter.ts";

// Past this the loop waits, so that a slow API server is not buried and urgent pods can still overtake.
const MAX_BINDINGS = 128;

/** Gives a node to each pod of the default scheduler, until the signal aborts. */
export function runScheduler(deps: InformerDeps, signal: AbortSignal): Promise<void> {
  return runAll([(running) => schedule(deps, running)], signal);
}

async function schedule(deps: InformerDeps, signal: AbortSignal): Promise<void> {
  const informers = new Informers(deps, signal);
  const [nodes, pods, namespaces] = [informers.of(NODES), informers.of(PODS), informers.of(NAMESPACES)];
  const [owners] = await Promise.all([
    openOwners(informers, signal),
    ...[nodes, pods, namespaces].map((informer) => informer.synced(signal)),
  ]);

  let work = Promise.withResolvers<void>();
  const wake = (): void => work.resolve();
  signal.addEventListener("abort", wake, { once: true });
  const plugins = defaultPlugins(deps.client, owners, (name) => namespaces.get(name)?.metadata.labels);
  using queue = new SchedulingQueue(deps.clock, plugins, wake);
  const reporter = new Reporter(deps, pods, signal);
  const placer: PlacerDeps = { ...deps, plugins, queue, reporter, cache: new NodeCache() };
  nodes.subscribe((change) => onNodeChange(placer, change));
  pods.subscribe((change) => onPodChange(placer, change));
  namespaces.subscribe(({ old, current }) => {
    if (!semanticEqual(old?.metadata.labels, current?.metadata.labels)) queue.notify("namespaceLabels");
  });

  const reporting = reporter.run(signal);
  const placing = new Set<Promise<void>>();
  while (!signal.aborted) {
    const pod = placing.size < MAX_BINDINGS ? queue.pop() : undefined;
    if (pod === undefined) {
      work = Promise.withResolvers();
      await work.promise;
    } else {
      const placed = placePod(placer, pod, signal).then(() => {
        placing.delete(placed);
        wake();
      });
      placing.add(placed);
    }
    // The API server shares this event loop.
    await setImmediate();
  }
  await Promise.all([reporting, ...placing]);
}

function onNodeChange({ cache, queue }: PlacerDeps, { old, current, object }: Change<Node>): void {
  if (current === undefined) {
    cache.removeNode(object.metadata.name);
    queue.notify("nodeRemoved");
    return;
  }
  cache.setNode(current);
  for (const event of nodeEvents(old, current)) queue.notify(event);
}

function onPodChange({ cache, queue }: PlacerDeps, { old, current, object: pod }: Change<Pod>): void {
  const { nodeName, schedulerName = SCHEDULER_NAME } = pod.spec;
  // A pod that is deleted before it has a node can never be bound.
  if (current === undefined || isPodFinished(pod) || (!nodeName && pod.metadata.deletionTimestamp)) {
    queue.remove(pod);
    if (cache.removePod(pod)) queue.notify("podRemoved");
  } else if (nodeName) {
    queue.remove(pod);
    if (cache.setPod(podInfoOf(pod), nodeName)) queue.notify("podRemoved");
    for (const event of podEvents(old, pod)) queue.notify(event);
  } else if (schedulerName === SCHEDULER_NAME) {
    queue.set(pod);
  }
}
