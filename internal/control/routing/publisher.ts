import { hash } from "node:crypto";
import { INGRESS_LABELS, INGRESS_SERVICE, ingressAddressesOf, runsBuiltIn } from "../../api/built-ins.ts";
import { isConditionTrue } from "../../api/conditions.ts";
import { ENDPOINTS, NODES, SECRETS, SERVICES, type Service } from "../../api/generated/core-v1.ts";
import { ROLE_BINDINGS } from "../../api/generated/rbac-v1.ts";
import { ignoring } from "../../api/status.ts";
import type { Informers } from "../../client/informer.ts";
import { allEnded } from "../../lifecycle/run.ts";
import { encodeSites, SITES_KEY, type Site } from "../../routing/sites.ts";
import { INGRESS_LISTEN_PORTS } from "../cloud/reserved-ports.ts";
import { publishEndpoints } from "../cluster/node-endpoints.ts";
import { applyOwn, INGRESS_BINDINGS, prepareNamespace } from "./namespace.ts";
import type { RoutingDeps } from "./routing.ts";
import type { SiteDraft } from "./site-builder.ts";

const { namespace } = INGRESS_SERVICE;
// A Secret holds 1 MiB, and a change sends every node all of one.
const SHARDS = 32;
const SHARD_PREFIX = "routes-";
const CHECKSUM = "proa.io/checksum";

/** Writes what nodes need to serve the sites: the Secrets that hold them, and the Service that leads to every node. */
export class Publisher {
  readonly #deps: RoutingDeps;
  readonly informers;

  constructor(deps: RoutingDeps, informers: Informers) {
    this.#deps = deps;
    this.informers = {
      services: informers.of(SERVICES, { namespace }),
      secrets: informers.of(SECRETS, { namespace, metadataOnly: true }),
      endpoints: informers.of(ENDPOINTS, { namespace }),
      bindings: informers.of(ROLE_BINDINGS, { namespace, metadataOnly: true }),
      nodes: informers.of(NODES),
    };
  }

  get service(): Service | undefined {
    return this.informers.services.get(INGRESS_SERVICE);
  }

  async publish(drafts: readonly SiteDraft[], signal: AbortSignal): Promise<void> {
    const { client, config } = this.#deps;
    const { nodes, endpoints, bindings } = this.informers;
    const listenPorts = planListenPorts([...new Set(drafts.map(({ port }) => port))], this.service);
    const ports = Array.from(listenPorts, ([port, targetPort]) => ({
      name: `port-${port}`,
      protocol: "TCP" as const,
      port,
      targetPort,
    }));
    const missing = INGRESS_BINDINGS.filter((key) => bindings.get(key) === undefined);
    if (missing.length > 0 && (ports.length > 0 || missing.length < INGRESS_BINDINGS.length)) {
      await prepareNamespace(this.#deps.serverClient, signal);
    }
    if (ports.length === 0) {
      if (this.service !== undefined) await ignoring("NotFound", client.delete(SERVICES, INGRESS_SERVICE, { signal }));
    } else {
      const written = (all: readonly { port: number; targetPort?: unknown }[] = []) =>
        all
          .map((it) => [it.port, it.targetPort])
          .sort()
          .join();
      if (written(this.service?.spec.ports) !== written(ports)) await this.#applyService(ports, signal);
    }
    const serving = ports.length === 0 ? [] : nodes.list().filter((node) => runsBuiltIn(node, "ingress"));
    const ready = serving.filter(({ status }) => isConditionTrue(status.conditions, "Ready"));
    const addresses = (ready.length > 0 ? ready : serving).flatMap((node) =>
      ingressAddressesOf(node, config).map((ip) => ({ ip, nodeName: node.metadata.name })),
    );
    const wanted = {
      metadata: { ...INGRESS_SERVICE, labels: INGRESS_LABELS },
      addresses,
      ports: ports.map(({ targetPort, ...rest }) => ({ ...rest, port: targetPort })),
    };
    const sites = drafts.map((site) => ({ ...site, listenPort: listenPorts.get(site.port) ?? 0 }));
    // One write that is refused holds up no other.
    await allEnded([
      ...this.#writeShards(sites, signal),
      publishEndpoints(client, wanted, endpoints.get(INGRESS_SERVICE)),
    ]);
  }

  #writeShards(sites: readonly Site[], signal: AbortSignal): Promise<unknown>[] {
    const { client } = this.#deps;
    const { secrets } = this.informers;
    const shards = Map.groupBy(
      sites,
      ({ hostname }) => SHARD_PREFIX + (hash("sha256", hostname, "buffer").readUInt8() % SHARDS),
    );
    const writes = Array.from(shards, async ([name, own]) => {
      const json = JSON.stringify(own);
      const annotations = { [CHECKSUM]: hash("sha256", json) };
      const existing = secrets.get({ namespace, name });
      if (existing?.metadata.annotations?.[CHECKSUM] === annotations[CHECKSUM]) return;
      const secret = { metadata: { namespace, name, annotations }, data: { [SITES_KEY]: encodeSites(json) } };
      await (existing ? client.update(SECRETS, secret, { signal }) : client.create(SECRETS, secret, { signal }));
    });
    const spare = secrets.list().filter(({ metadata: { name } }) => name.startsWith(SHARD_PREFIX) && !shards.has(name));
    return [
      ...writes,
      ...spare.map(({ metadata }) => ignoring("NotFound", client.delete(SECRETS, metadata, { signal }))),
    ];
  }

  #applyService(ports: object[], signal: AbortSignal): Promise<unknown> {
    const spec = { type: "LoadBalancer", externalTrafficPolicy: "Local", ipFamilyPolicy: "PreferDualStack", ports };
    return applyOwn(this.#deps.client, SERVICES, { name: INGRESS_SERVICE.name, content: { spec } }, signal);
  }
}

/** A port keeps the listening port that it has, so that no connection is cut. */
function planListenPorts(ports: readonly number[], service: Service | undefined): Map<number, number> {
  const { first, count } = INGRESS_LISTEN_PORTS;
  const all = Array.from({ length: count }, (_, index) => first + index);
  const held = new Map(
    service?.spec.ports?.flatMap(({ port, targetPort }) =>
      all.includes(Number(targetPort)) ? [[port, Number(targetPort)]] : [],
    ),
  );
  const kept = ports.map((port) => held.get(port));
  // Those that have just been let go of come last, since traffic for the old port may still arrive there.
  const free = [
    ...all.filter((it) => ![...held.values()].includes(it)),
    ...held.values().filter((it) => !kept.includes(it)),
  ];
  return new Map(ports.toSorted((a, b) => a - b).map((port) => [port, held.get(port) ?? free.shift() ?? first]));
}
