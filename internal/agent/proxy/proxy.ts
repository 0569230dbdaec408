import { SERVICES, type Service } from "../../api/generated/core-v1.ts";
import { compareBytes, deepEqual } from "../../api/json.ts";
import { keyText } from "../../api/object.ts";
import { EventRecorder, referenceTo } from "../../client/event-recorder.ts";
import type { InformerDeps } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import type { Logger } from "../../log/logger.ts";
import { formatCidr } from "../../net/ip.ts";
import { clearStaleFlows, type UdpTargets, udpTargets } from "./conntrack.ts";
import { applyCommands, renderDifference, renderReplacement, type Table } from "./nftables.ts";
import { ipv4Range, isProxied, type ProxiedPort, proxiedPorts, unsupportedSettings } from "./service-ports.ts";
import { planServiceTable } from "./service-rules.ts";
import type { ServiceView } from "./service-view.ts";

export interface ProxyDeps extends InformerDeps {
  view: ServiceView;
  node: {
    name: string;
    clusterCidr: string;
    /** Set when the built-in DNS has this address, whose Service then only reserves it. */
    dnsAddress: string | undefined;
  };
}

/** Keeps the kernel's rules in line with the Services. Changes that come during one update go into the next. */
export async function runProxy(deps: ProxyDeps, signal: AbortSignal): Promise<void> {
  const { view, node, clock, log } = deps;
  // Rules made from half a list would cut off Services that the last run's rules still serve.
  await view.synced(signal);
  reportUnsupported(deps, signal);
  const queue = new WorkQueue({ clock, log, backoff: { initialMs: 100, maxMs: 30_000 } });
  const requestUpdate = (): void => queue.add("rules");
  for (const informer of [view.services, view.slices, view.cidrs]) informer.subscribe(requestUpdate);
  requestUpdate();

  const kernel = new KernelRules(log);
  await queue.run(async () => {
    const serviceCidrs = view.serviceRanges().flatMap((range) => ipv4Range(formatCidr(range)) ?? []);
    const ports = view.services
      .list()
      .filter(isProxied)
      .sort(oldestFirst)
      .flatMap((service) => proxiedPorts(service, view.slicesOf(service.metadata), node.name))
      .filter(({ clusterIp }) => clusterIp !== node.dnsAddress);
    await kernel.update(planServiceTable(ports, { clusterCidr: node.clusterCidr, serviceCidrs }), ports, signal);
    return undefined;
  }, signal);
}

/** Remembers what the kernel was last told. */
class KernelRules {
  readonly #log: Logger;
  #table: Table | undefined;
  #udpTargets: UdpTargets = new Map();

  constructor(log: Logger) {
    this.#log = log;
  }

  async update(table: Table, ports: readonly ProxiedPort[], signal: AbortSignal): Promise<void> {
    const old = this.#table;
    this.#table = undefined;
    try {
      await applyCommands(old === undefined ? renderReplacement(table) : renderDifference(old, table), signal);
    } catch (error) {
      if (old === undefined || signal.aborted) throw error;
      this.#log.warn("cannot change the Service rules, so replacing them all", { error });
      await applyCommands(renderReplacement(table), signal);
    }
    this.#table = table;

    const targets = udpTargets(ports);
    if (deepEqual([...targets], [...this.#udpTargets])) return;
    await clearStaleFlows(this.#udpTargets, targets, signal);
    this.#udpTargets = targets;
  }
}

function reportUnsupported(deps: ProxyDeps, signal: AbortSignal): void {
  const events = new EventRecorder(deps, { component: "kube-proxy", host: deps.node.name }, signal);
  const problemsOf = (service: Service | undefined) =>
    service && isProxied(service) ? unsupportedSettings(service) : [];
  deps.view.services.subscribe(({ old, current, object }) => {
    for (const message of new Set(problemsOf(current)).difference(new Set(problemsOf(old)))) {
      events.record(referenceTo(SERVICES, object), { type: "Warning", reason: "UnsupportedSetting", message });
    }
  });
}

function oldestFirst({ metadata: a }: Service, { metadata: b }: Service): number {
  return compareBytes(a.creationTimestamp, b.creationTimestamp) || compareBytes(keyText(a), keyText(b));
}
