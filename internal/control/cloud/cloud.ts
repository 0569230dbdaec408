import { NODES, SERVICES } from "../../api/generated/core-v1.ts";
import { type InformerDeps, Informers } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { WorkQueueMetrics } from "../../client/work-queue-metrics.ts";
import type { ServerConfig } from "../../config/server-config.ts";
import { type Part, runAll } from "../../lifecycle/run.ts";
import { planNode } from "./node-plan.ts";

export interface CloudDeps extends InformerDeps {
  config: ServerConfig;
  metrics: WorkQueueMetrics;
}

/** Does for bare hosts what a cloud does: it initialises Nodes, and gives LoadBalancer Services addresses. */
export function runCloudController(deps: CloudDeps, signal: AbortSignal): Promise<void> {
  const informers = new Informers(deps, signal);
  const balancers: Part = async (running) => {
    await informers.of(SERVICES).until(({ spec }) => spec.type === "LoadBalancer", running);
    await (await import("./balancers.ts")).runBalancers(deps, informers, running);
  };
  return runAll([(running) => runNodes(deps, informers, running), balancers], signal);
}

function runNodes(deps: CloudDeps, informers: Informers, signal: AbortSignal): Promise<void> {
  const nodes = informers.of(NODES);
  const queue = new WorkQueue({ ...deps, meter: deps.metrics.meter("node") });
  nodes.subscribe(({ current }) => current && queue.add(current.metadata.name));
  return queue.run(async (name) => {
    const node = nodes.get(name);
    const plan = node && planNode(node);
    if (plan === undefined) return;
    await deps.client.patch(
      NODES,
      { name },
      { type: "merge", body: plan.body },
      { subresource: plan.subresource, signal },
    );
  }, signal);
}
