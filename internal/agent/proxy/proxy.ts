import { isNetworkNews } from "../../api/built-ins.ts";
import { SERVICES, type Service } from "../../api/generated/core-v1.ts";
import { keyText, seniorityOf } from "../../api/object.ts";
import { EventRecorder, referenceTo } from "../../client/event-recorder.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { type Family, formatCidr, networkText } from "../../net/ip.ts";
import { type NetworkContext, RETRY } from "../network-context.ts";
import { KernelTable } from "../nftables/kernel-table.ts";
import { applyCommands, renderRemoval } from "../nftables/table.ts";
import { UdpFlows } from "./conntrack.ts";
import { ProxyHealth } from "./health.ts";
import { isProxied, type Place, proxiedPorts, unsupportedSettings } from "./service-ports.ts";
import { planServiceRules, planSharedRules, type Ranges } from "./service-rules.ts";
import { serviceOf } from "./service-view.ts";

const TABLES = { 4: "ip proa-services", 6: "ip6 proa-services" } as const;

/** Keeps the kernel's rules in line with the Services. Changes that come during one update go into the next. */
export async function runProxy(context: NetworkContext, signal: AbortSignal): Promise<void> {
  await using health = new ProxyHealth(context);
  await health.open();
  // Rules made from half a list would cut off Services that the last run's rules still serve.
  await Promise.all([context.view.synced(signal), context.nodes.synced(signal)]);
  reportUnsupported(context, signal);
  await new ServiceProxy(context, health).run(signal);
}

/** Those of an earlier run would fight another proxy's. */
export function removeServiceRules(signal: AbortSignal): Promise<void> {
  return applyCommands(Object.values(TABLES).flatMap(renderRemoval), signal);
}

class ServiceProxy {
  readonly #context: NetworkContext;
  readonly #health: ProxyHealth;
  readonly #queue: WorkQueue;
  readonly #tables = new Map<Family, KernelTable>();
  readonly #flows = new UdpFlows();
  readonly #changed = new Set<string>();
  /** All that every Service's rules depend on, as of the last plan. */
  #circumstances = "";

  constructor(context: NetworkContext, health: ProxyHealth) {
    this.#context = context;
    this.#health = health;
    this.#queue = new WorkQueue({ ...context, backoff: RETRY });
  }

  run(signal: AbortSignal): Promise<void> {
    const { view, nodes, config, patrol } = this.#context;
    view.services.subscribe(({ object }) => this.#request(keyText(object.metadata)));
    view.slices.subscribe(({ old, object }) => {
      for (const slice of [old ?? object, object]) this.#request(keyText(serviceOf(slice)));
    });
    view.cidrs.subscribe(() => this.#request());
    nodes.subscribe((it) => it.object.metadata.name === config.nodeName && isNetworkNews(it) && this.#request());
    patrol(async () => {
      for (const table of this.#tables.values()) {
        if (!(await table.isLost())) continue;
        // Packets that came meanwhile have left flows with no translation.
        this.#flows.doubtAll();
        this.#request();
      }
    });
    this.#request();
    return this.#queue.run(() => this.#update(signal), signal);
  }

  #request(service?: string): void {
    if (service !== undefined) this.#changed.add(service);
    this.#health.onRequest();
    this.#queue.add("rules");
  }

  async #update(signal: AbortSignal): Promise<undefined> {
    const { view, nodes, config } = this.#context;
    const finish = this.#health.onUpdate();
    const zone = nodes.get(config.nodeName)?.metadata.labels?.["topology.kubernetes.io/zone"];
    const families = this.#families();
    const circumstances = JSON.stringify([zone, families]);
    if (circumstances !== this.#circumstances) {
      for (const ranges of families) this.#tableOf(ranges.family).put("shared", planSharedRules(ranges));
      for (const { metadata } of view.services.list()) this.#changed.add(keyText(metadata));
      this.#circumstances = circumstances;
    }
    for (const key of this.#changed) this.#plan(key, families, { name: config.nodeName, zone });
    this.#changed.clear();
    for (const table of this.#tables.values()) await table.sync(signal);
    await finish();
    await this.#flows.clearStale(signal);
    return undefined;
  }

  #plan(key: string, families: readonly Ranges[], place: Place): void {
    const { view, config } = this.#context;
    const found = view.services.get(key);
    // The host's own rules lead to the built-in DNS.
    const isBuiltIn = !config.disabled.dns && found?.spec.clusterIP === config.clusterDns;
    const service = found && isProxied(found) && !isBuiltIn ? found : undefined;
    const ports = families.flatMap((ranges) => {
      const { family } = ranges;
      const own = service ? proxiedPorts(service, view.slicesOf(service.metadata), { place, family }) : [];
      this.#tableOf(family).put(key, service && planServiceRules(own, ranges), service && seniorityOf(service));
      return own;
    });
    this.#flows.set(key, ports);
    this.#health.setCheck(key, service?.spec.healthCheckNodePort, ports);
  }

  #families(): Ranges[] {
    const { view, config } = this.#context;
    return ([4, 6] as const).flatMap((family) => {
      const services = view.serviceRanges().flatMap((range) => (range.ip.family === family ? networkText(range) : []));
      const pods = config.clusterCidrs.find(({ ip }) => ip.family === family);
      const isUsed = pods !== undefined || services.length > 0 || this.#tables.has(family);
      return isUsed ? { family, pods: pods && formatCidr(pods), services } : [];
    });
  }

  #tableOf(family: Family): KernelTable {
    const table = this.#tables.get(family) ?? new KernelTable(TABLES[family], this.#context.log);
    this.#tables.set(family, table);
    return table;
  }
}

function reportUnsupported(context: NetworkContext, signal: AbortSignal): void {
  const events = new EventRecorder(context, { component: "kube-proxy", host: context.config.nodeName }, signal);
  const problemsOf = (service: Service | undefined) =>
    service && isProxied(service) ? unsupportedSettings(service) : [];
  context.view.services.subscribe(({ old, current, object }) => {
    for (const message of new Set(problemsOf(current)).difference(new Set(problemsOf(old)))) {
      events.record(referenceTo(SERVICES, object), { type: "Warning", reason: "UnsupportedSetting", message });
    }
  });
}
