import { METRICS_MEDIA_TYPE, type Metric } from "../../metrics/metrics.ts";
import { readFlag } from "../../streams/query.ts";
import { cadvisorMetrics } from "../stats/cadvisor-metrics.ts";
import { nodeMetrics } from "../stats/node-metrics.ts";
import { resourceMetrics } from "../stats/resource-metrics.ts";
import { takeSnapshot } from "../stats/snapshot.ts";
import { Summarizer } from "../stats/summary.ts";
import { renderConfigz } from "./configz.ts";
import { type Exchange, type NodeParts, sendChunks, sendJson } from "./exchange.ts";

// Made at a server's first request, and kept for the CPU times that it remembers.
const summarizers = new WeakMap<NodeParts, Summarizer>();

export async function serveSummary({ node, query, response, signal }: Exchange): Promise<void> {
  const summarizer = summarizers.get(node) ?? new Summarizer(node);
  summarizers.set(node, summarizer);
  sendJson(response, await summarizer.summarize({ onlyCpuAndMemory: readFlag(query, "only_cpu_and_memory") }, signal));
}

export function serveConfigz({ node: { config, host }, request, response }: Exchange): void {
  sendJson(response, renderConfigz(config, { port: request.socket.localPort ?? 0, cgroupDriver: host.cgroups.driver }));
}

export async function serveMetrics(exchange: Exchange): Promise<void> {
  await sendMetrics(exchange, await nodeMetrics(exchange.node, exchange.signal));
}

export async function serveResourceMetrics(exchange: Exchange): Promise<void> {
  await sendMetrics(exchange, resourceMetrics(await takeSnapshot(exchange.node)));
}

export async function serveCadvisorMetrics(exchange: Exchange): Promise<void> {
  await sendMetrics(exchange, await cadvisorMetrics(exchange.node, exchange.signal));
}

export function serveProbeMetrics(exchange: Exchange): Promise<void> {
  return sendMetrics(exchange, exchange.node.metrics.ofProbes);
}

function sendMetrics(exchange: Exchange, metrics: Metric[]): Promise<void> {
  const texts = metrics.values().map((metric) => metric.render());
  return sendChunks(exchange, METRICS_MEDIA_TYPE, texts);
}
