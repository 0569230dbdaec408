import { INGRESS_SERVICE, isNetworkNews } from "../../api/built-ins.ts";
import { CUSTOM_RESOURCE_DEFINITIONS } from "../../api/generated/apiextensions-v1.ts";
import { CONFIG_MAPS, NAMESPACES, SECRETS, SERVICES } from "../../api/generated/core-v1.ts";
import { INGRESS_CLASSES, INGRESSES } from "../../api/generated/networking-v1.ts";
import { semanticEqual } from "../../api/json.ts";
import { apiVersionOf, type KubeObject, keyText, type Resource } from "../../api/object.ts";
import { ignoring } from "../../api/status.ts";
import { formatTime } from "../../api/time.ts";
import { EventRecorder, referenceTo } from "../../client/event-recorder.ts";
import { allSynced, type Informers } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { allEnded } from "../../lifecycle/run.ts";
import { isBalancedHere } from "../cloud/balancer-plan.ts";
import { ownUseOfPort } from "../cloud/reserved-ports.ts";
import { Fetched } from "./fetched.ts";
import type { GatewayContext } from "./gateway/context.ts";
import { GatewayKinds } from "./gateway/kinds.ts";
import { planGateways } from "./gateway/listeners.ts";
import { planRoutes } from "./gateway/routes.ts";
import { planStatuses } from "./gateway/status.ts";
import type { GatewayObjects } from "./gateway/types.ts";
import { type IngressOutcome, planIngresses } from "./ingresses.ts";
import { CLASS_NAME, GATEWAY_CONTROLLER } from "./names.ts";
import { Publisher } from "./publisher.ts";
import type { RoutingDeps } from "./routing.ts";
import { SiteBuilder } from "./site-builder.ts";

const KEY = "routes";

/** Turns Ingresses and Gateways into sites for the nodes, and tells their owners how it went. */
export function runRoutingController(deps: RoutingDeps, informers: Informers, signal: AbortSignal): Promise<void> {
  return new RoutingController(deps, informers, signal).run();
}

class RoutingController {
  readonly #deps: RoutingDeps;
  readonly #signal: AbortSignal;
  readonly #queue: WorkQueue;
  readonly #events: EventRecorder;
  readonly #publisher: Publisher;
  readonly #kinds: GatewayKinds;
  readonly #watched;
  readonly #secrets;
  readonly #configMaps;
  #namedServices = new Set<string>();
  #reported = new Set<string>();
  #served = new Set<string>();

  constructor(deps: RoutingDeps, informers: Informers, signal: AbortSignal) {
    this.#deps = deps;
    this.#signal = signal;
    this.#queue = new WorkQueue({ ...deps, backoff: { initialMs: 20, maxMs: 30_000 } });
    this.#events = new EventRecorder(deps, { component: "ingress-controller" }, signal);
    this.#publisher = new Publisher(deps, informers);
    const request = (): void => this.#queue.add(KEY);
    const [ingresses, classes, services] = [
      informers.of(INGRESSES),
      informers.of(INGRESS_CLASSES),
      informers.of(SERVICES),
    ];
    const namespaces = informers.of(NAMESPACES, { metadataOnly: true });
    const definitions = informers.of(CUSTOM_RESOURCE_DEFINITIONS, { metadataOnly: true });
    this.#watched = { ingresses, classes, services, namespaces, definitions };
    this.#kinds = new GatewayKinds(deps, definitions, request);
    this.#secrets = new Fetched(SECRETS, informers, request);
    this.#configMaps = new Fetched(CONFIG_MAPS, informers, request);
    const { nodes, ...published } = this.#publisher.informers;
    for (const informer of [ingresses, classes, namespaces, ...Object.values(published)]) informer.subscribe(request);
    nodes.subscribe((change) => isNetworkNews(change) && request());
    services.subscribe(({ old, object }) => {
      const isBalancer = [old, object].some((it) => it?.spec.type === "LoadBalancer");
      if (isBalancer || this.#namedServices.has(keyText(object.metadata))) request();
    });
  }

  async run(): Promise<void> {
    const all = [
      ...Object.values(this.#watched),
      ...Object.values(this.#publisher.informers),
      this.#secrets.informer,
      this.#configMaps.informer,
    ];
    await allSynced(all, this.#signal);
    this.#queue.add(KEY);
    await this.#queue.run(() => this.#reconcile(), this.#signal);
  }

  async #reconcile(): Promise<undefined> {
    const { client, config, clock } = this.#deps;
    const signal = this.#signal;
    if (config.disabled.ingress) return void (await this.#publisher.publish([], signal));
    const objects = await this.#kinds.read(signal);
    let plan = this.#plan(objects);
    while ((await this.#secrets.refresh(client, signal)) || (await this.#configMaps.refresh(client, signal)))
      plan = this.#plan(objects);

    const addresses = (this.#publisher.service?.status.loadBalancer.ingress ?? []).map(({ ip, hostname }) => ({
      ip,
      hostname,
    }));
    const writeStatuses = (): Promise<unknown> => {
      const statuses = planStatuses({ ...plan, addresses, now: formatTime(clock.nowMs()) }, plan.context);
      return allEnded([
        this.#ensureGatewayClass(objects),
        ...this.#reportOnIngresses(plan.ingresses, addresses),
        ...statuses.map(({ plural, object, status }) =>
          this.#writeStatus(this.#kinds.resourceOf(plural), object, status),
        ),
      ]);
    };
    await this.#publisher.publish(plan.context.builder.build(), signal).finally(writeStatuses);
  }

  #plan(objects: GatewayObjects) {
    const { ingresses, classes, services, namespaces } = this.#watched;
    for (const fetched of [this.#secrets, this.#configMaps]) fetched.forgetAsked();
    this.#namedServices = new Set();
    const context: GatewayContext = {
      objects,
      builder: new SiteBuilder(),
      service: (key) => {
        this.#namedServices.add(keyText(key));
        return services.get(key);
      },
      secret: (key) => this.#secrets.get(key),
      configMap: (key) => this.#configMaps.get(key),
      labelsOf: (name) => namespaces.get(name)?.metadata.labels,
      otherUseOfPort: (port) => this.#otherUseOfPort(port),
    };
    const ingressOutcomes = planIngresses(
      { ingresses: ingresses.list(), classes: classes.list() },
      context,
      context.builder,
    );
    const gateways = planGateways(context);
    return { context, ingresses: ingressOutcomes, gateways, routes: planRoutes(gateways, context) };
  }

  /** One port that the Service cannot have would cost it all its addresses. */
  #otherUseOfPort(port: number): string | undefined {
    const { config } = this.#deps;
    if (config.disabled.balancer || config.disabled.cloud) return undefined;
    const holder = this.#watched.services
      .list()
      .filter(
        (it) =>
          it.status.loadBalancer.ingress?.length &&
          keyText(it.metadata) !== keyText(INGRESS_SERVICE) &&
          isBalancedHere(it),
      )
      .find(({ spec }) => spec.ports?.some((it) => it.protocol === "TCP" && it.port === port));
    return ownUseOfPort(config, "TCP", port) ?? (holder && `the Service ${keyText(holder.metadata)}`);
  }

  async #ensureGatewayClass({ gatewayclasses }: GatewayObjects): Promise<void> {
    const resource = this.#kinds.resourceOf("gatewayclasses");
    const isGoing = this.#watched.definitions.get(`gatewayclasses.${resource?.group}`)?.metadata.deletionTimestamp;
    if (resource === undefined || isGoing || gatewayclasses.some(({ metadata }) => metadata.name === CLASS_NAME))
      return;
    const body = {
      apiVersion: apiVersionOf(resource),
      kind: resource.kind,
      metadata: { name: CLASS_NAME },
      spec: { controllerName: GATEWAY_CONTROLLER },
    };
    await ignoring("AlreadyExists", this.#deps.client.create(resource, body, { signal: this.#signal }));
  }

  #reportOnIngresses(outcomes: readonly IngressOutcome[], addresses: readonly object[]): Promise<unknown>[] {
    const reported = new Set<string>();
    for (const { ingress, problems } of outcomes) {
      for (const problem of problems) {
        const id = `${ingress.metadata.uid} ${problem.message}`;
        if (!this.#reported.has(id) && !reported.has(id))
          this.#events.record(referenceTo(INGRESSES, ingress), { type: "Warning", ...problem });
        reported.add(id);
      }
    }
    this.#reported = reported;
    const wanted = new Map(outcomes.map(({ ingress, isServed }) => [ingress.metadata.uid, isServed ? addresses : []]));
    // One that has gone over to another class must not keep showing these addresses.
    const left = this.#served.difference(wanted);
    this.#served = new Set(wanted.keys());
    return this.#watched.ingresses.list().flatMap((ingress) => {
      const shown = ingress.status.loadBalancer.ingress ?? [];
      const next =
        wanted.get(ingress.metadata.uid) ??
        (left.has(ingress.metadata.uid) && semanticEqual(shown, addresses) ? [] : shown);
      return semanticEqual(shown, next)
        ? []
        : this.#writeStatus(INGRESSES, ingress, { loadBalancer: { ingress: next } });
    });
  }

  async #writeStatus(resource: Resource<unknown> | undefined, { metadata }: KubeObject, status: object): Promise<void> {
    if (resource === undefined) return;
    const body = { metadata: { resourceVersion: metadata.resourceVersion }, status };
    await ignoring(
      "NotFound",
      this.#deps.client.patch(
        resource,
        metadata,
        { type: "merge", body },
        { subresource: "status", signal: this.#signal },
      ),
    );
  }
}
