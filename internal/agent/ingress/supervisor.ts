import { rm } from "node:fs/promises";
import { INGRESS_SERVICE, ingressAddressesOf, isNetworkNews } from "../../api/built-ins.ts";
import { SECRETS, type Secret } from "../../api/generated/core-v1.ts";
import { keyText } from "../../api/object.ts";
import { Informer } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { sleep } from "../../clock/clock.ts";
import { abortable } from "../../lifecycle/run.ts";
import { familyIn, hostAndPort } from "../../net/ip.ts";
import { selfSignedTls } from "../../pki/self-signed.ts";
import { decodeSites, SITES_KEY, type Site, type Target, targetKey } from "../../routing/sites.ts";
import { type NetworkContext, RETRY } from "../network-context.ts";
import { backendsOf } from "../proxy/service-ports.ts";
import { serviceOf } from "../proxy/service-view.ts";
import { CONTROL_SOCKET } from "./paths.ts";
import { IngressProcess } from "./process.ts";
import type { Routes } from "./protocol.ts";

const KEY = "ingress";
const RESTART_PAUSE_MS = 200;

/** Runs the ingress process while the cluster has routes, and tells it of them and of their endpoints. */
export async function superviseIngress(context: NetworkContext, signal: AbortSignal): Promise<void> {
  const supervisor = new Supervisor(context, await IngressProcess.adopt(context.log));
  await supervisor.run(signal);
}

class Supervisor {
  readonly #context: NetworkContext;
  readonly #queue: WorkQueue;
  readonly #decoded = new WeakMap<Secret, Site[]>();
  #process: IngressProcess | undefined;
  #watch: { secrets: Informer<Secret>; stop: AbortController } | undefined;
  #fallback: Routes["fallback"] | undefined;
  #targets = new Map<string, Target>();
  #services = new Set<string>();
  /** What the process has been told. */
  #told: { process?: IngressProcess; routes?: string; endpoints?: string } = {};

  constructor(context: NetworkContext, adopted: IngressProcess | undefined) {
    this.#context = context;
    this.#process = adopted;
    this.#queue = new WorkQueue({ ...context, backoff: RETRY });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { view, nodes, config } = this.#context;
    try {
      await Promise.all([view.synced(signal), nodes.synced(signal)]);
      const requestIf = (isNews: boolean): unknown => isNews && this.#queue.add(KEY);
      view.services.subscribe(({ object }) => requestIf(object.metadata.namespace === INGRESS_SERVICE.namespace));
      view.slices.subscribe(({ object }) => requestIf(this.#services.has(keyText(serviceOf(object)))));
      nodes.subscribe((change) => requestIf(change.object.metadata.name === config.nodeName && isNetworkNews(change)));
      this.#queue.add(KEY);
      await this.#queue.run(() => this.#update(signal), signal);
    } finally {
      this.#process?.release();
    }
  }

  async #update(signal: AbortSignal): Promise<undefined> {
    const { view, nodes, config } = this.#context;
    if (config.disabled.ingress || view.services.get(INGRESS_SERVICE) === undefined) return await this.#stop();
    this.#watch ??= this.#watchRoutes(signal);
    const { secrets } = this.#watch;
    await secrets.synced(signal);
    const node = nodes.get(config.nodeName);
    const addresses = node === undefined ? [] : ingressAddressesOf(node, config);
    if (addresses.length === 0) return;

    const old = this.#process;
    const isFit = old !== undefined && !old.isClosed && (await abortable(old.isCurrent(), signal));
    const process = isFit ? old : await this.#start(signal);
    if (this.#told.process !== process) {
      this.#told = { process };
      void process.closed.then(() => this.#queue.add(KEY));
    }
    await abortable(this.#tell(process, secrets.list(), addresses), signal);
    if (old === undefined || old === process) return;
    await abortable(process.listening(), signal);
    await old.retire();
  }

  async #start(signal: AbortSignal): Promise<IngressProcess> {
    const { clock, log } = this.#context;
    if (this.#process?.isClosed) await sleep(clock, RESTART_PAUSE_MS, signal);
    this.#process = await IngressProcess.start(log, signal);
    log.info("started the ingress");
    return this.#process;
  }

  async #tell(process: IngressProcess, secrets: readonly Secret[], addresses: string[]): Promise<void> {
    this.#fallback ??= await selfSignedTls([]);
    const version = [addresses, secrets.map(({ metadata }) => metadata.resourceVersion)].join();
    const sites = version === this.#told.routes ? undefined : secrets.flatMap((secret) => this.#sitesIn(secret));
    if (sites !== undefined) {
      const backends = sites.flatMap(({ rules }) => rules.flatMap((rule) => rule.backends));
      this.#targets = new Map(backends.flatMap(({ target }) => (target ? [[targetKey(target), target]] : [])));
      this.#services = new Set(this.#targets.values().map(({ service }) => service));
    }
    const endpoints = Object.fromEntries(
      this.#targets.entries().map(([key, it]) => [key, this.#endpointsOf(it, addresses)]),
    );
    const text = JSON.stringify(endpoints);
    if (sites === undefined && text === this.#told.endpoints) return;
    this.#told = { process, routes: version, endpoints: text };
    await process.send({ routes: sites && { sites, addresses, fallback: this.#fallback }, endpoints });
  }

  #endpointsOf({ service, portName }: Target, addresses: readonly string[]): string[] {
    const { view, config } = this.#context;
    const [namespace, name = ""] = service.split("/");
    const slices = view.slicesOf({ namespace, name });
    const wanted = { name: portName, port: 0, targetPort: 0 };
    const byFamily = addresses.map((own) => backendsOf(wanted, slices, { name: config.nodeName }, familyIn(own)));
    const serving = byFamily.find(({ length }) => length > 0) ?? [];
    const ready = serving.filter(({ isReady }) => isReady);
    return (ready.length > 0 ? ready : serving).map(({ address, port }) => hostAndPort(address, port));
  }

  #sitesIn(secret: Secret): Site[] {
    const encoded = secret.data?.[SITES_KEY];
    const sites = this.#decoded.get(secret) ?? (encoded === undefined ? [] : decodeSites(encoded));
    this.#decoded.set(secret, sites);
    return sites;
  }

  #watchRoutes(signal: AbortSignal) {
    const stop = new AbortController();
    const secrets = new Informer(this.#context, SECRETS, { namespace: INGRESS_SERVICE.namespace });
    secrets.subscribe(() => this.#queue.add(KEY));
    void secrets.run(AbortSignal.any([signal, stop.signal]));
    return { secrets, stop };
  }

  async #stop(): Promise<undefined> {
    this.#watch?.stop.abort();
    const process = this.#process;
    [this.#watch, this.#process] = [undefined, undefined];
    await process?.retire();
    await rm(CONTROL_SOCKET, { force: true });
  }
}
