import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { KubeObject, Resource } from "../../api/object.ts";
import type { ResourceFacts } from "../../api/schema-table.ts";
import { formatTime } from "../../api/time.ts";
import type { User } from "../../api/user.ts";
import { Client } from "../../client/client.ts";
import { followFile } from "../../config/follow-file.ts";
import { abortable, runAll, untilAborted } from "../../lifecycle/run.ts";
import { type AskKubelet, kubeletAsker } from "../local-path/kubelets.ts";
import { ensureServiceBootstrap, keepServiceBootstrap } from "../resources/service/bootstrap.ts";
import { repairAllocations } from "../resources/service/repair.ts";
import { STRATEGIES } from "../resources/strategies.ts";
import { keepAvailability } from "./aggregation/availability.ts";
import { registerCustomVersions } from "./aggregation/registration.ts";
import { authenticate } from "./authn/authenticate.ts";
import { certificateOf } from "./authn/certificate.ts";
import { ensureDefaultObjects } from "./bootstrap/defaults.ts";
import { markDanglingSchemas } from "./bootstrap/flow-schemas.ts";
import { restoreFlowControl } from "./bootstrap/system.ts";
import { WatchCache } from "./cache/watch-cache.ts";
import { type ClusterSettings, SERVER_USER } from "./cluster.ts";
import { Compactor } from "./compactor.ts";
import { keepDefinitions } from "./custom/controller.ts";
import { FlowControl } from "./flow/flow-control.ts";
import type { Exchange } from "./http/exchange.ts";
import { handleExchange } from "./http/handler.ts";
import { type ListenOptions, openListener } from "./http/listener.ts";
import { ApiMetrics } from "./http/metrics.ts";
import { LocalTransport } from "./local-transport.ts";
import { createTunnels, type Tunnels } from "./outbound/tunnels.ts";
import { openPipeline, type PipelineOptions } from "./pipeline.ts";
import type { Pipeline } from "./registry/dispatch.ts";
import { Registry } from "./registry/registry.ts";
import { type CommandRoute, createPathServer } from "./routes/routes.ts";

export interface ApiServerOptions extends PipelineOptions {
  listen: Omit<ListenOptions, "tls"> & { tls: ServingCertificate };
  /** The cluster IP to set aside for the agents' DNS. */
  clusterDns?: string;
  commands?: readonly CommandRoute[];
  /** Runs once the port is ours. Requests wait for it. */
  beforeServing?(api: ApiAccess): Promise<void>;
  /** Sees each request first, and returns true for one that it answers itself. */
  intercept?(exchange: Exchange, api: ApiAccess): boolean;
  /** Which resources are served. All, if unset. */
  isEnabled?(facts: ResourceFacts): boolean;
}

type ServingCertificate = Omit<ListenOptions["tls"], "clientCa">;

/** What the other parts of this process get. */
export interface ApiAccess {
  /** `userAgent` names its field manager. */
  clientFor(user: User, userAgent: string): Client;
  authenticate(exchange: Exchange): Promise<User>;
  /** Whose certificate the connection has shown, even one that has expired. */
  certifiedUser(exchange: Exchange): User | undefined;
  tunnels: Tunnels;
  askKubelet: AskKubelet;
}

export interface ApiServer extends ApiAccess, AsyncDisposable {
  port: number;
  /** Changes where pods reach this server, or the others. */
  advertise(change: Partial<ClusterSettings["advertise"]>): Promise<void>;
  /** For connections from now on. */
  replaceCertificate(tls: ServingCertificate): void;
  /** How long a compaction has been due and not done, or 0. */
  compactionLagMs(): number;
  /** Resolves once its cache holds every write so far. */
  catchUp(signal: AbortSignal): Promise<void>;
  /** Resolves after an abort, and rejects if the server can no longer follow its store. */
  run(signal: AbortSignal): Promise<void>;
}

/** Resolves when the cluster's own objects are in place and requests are served. */
export async function openApiServer(options: ApiServerOptions, signal: AbortSignal): Promise<ApiServer> {
  const { store, clusterDns } = options;
  await using resources = new AsyncDisposableStack();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const compactor = new Compactor(options);
  const cache = new WatchCache(store, (bytes) => compactor.noteHistory(bytes));
  const clientFor = (user: User, userAgent: string): Client =>
    new Client(new LocalTransport(() => pipeline, { user, userAgent }, closing.signal));
  const registry = new Registry(
    STRATEGIES,
    { ...options, cache, signal: closing.signal },
    options.isEnabled ?? (() => true),
  );
  const pipeline = await openPipeline(options, registry, clientFor(SERVER_USER, "kube-apiserver"));
  const { cluster, auditor } = pipeline;
  resources.use(auditor);
  // A client that comes early shakes hands meanwhile, and is answered first. A refused one would back off.
  const serving = Promise.withResolvers<(exchange: Exchange) => unknown>();
  const withCas = (tls: ServingCertificate) => ({ ...tls, clientCa: cluster.authentication.acceptedCas });
  const listener = await openListener({ ...options.listen, tls: withCas(options.listen.tls) }, (exchange) =>
    serving.promise.then((handle) => exchange.body.destroyed || handle(exchange)),
  );
  await using opening = new AsyncDisposableStack();
  opening.use(listener);
  await cache.load();
  const followed = [cluster.authentication, cluster.authorization].flatMap((it) => it.followed ?? []);

  const bootstrapped = Promise.withResolvers<void>();
  const upkeep = async (running: AbortSignal): Promise<void> => {
    await pipeline.admission.withoutConfigured(async () => {
      await ensureDefaultObjects(cluster, (resource, object) => seed(pipeline, resource, object));
      await repairAllocations(cluster);
      await ensureServiceBootstrap(cluster, { clusterDns });
    });
    bootstrapped.resolve();
    await runAll(
      [
        (it) => keepServiceBootstrap(cluster, { clusterDns }, it),
        (it) => markDanglingSchemas(cluster, it),
        (it) => restoreFlowControl(cluster, it),
        (it) => keepDefinitions(pipeline, it),
        (it) => registerCustomVersions(pipeline, it),
        (it) => keepAvailability(pipeline, it),
        ...followed.map((file) => (it: AbortSignal) => followFile(file, cluster, it)),
      ],
      running,
    );
  };
  const followStore = (running: AbortSignal): Promise<void> =>
    cache.follow(running).catch((error: unknown) => {
      // Writes wait for the cache, and would wait for ever.
      closing.abort(error);
    });
  const background = runAll([followStore, upkeep, (running) => compactor.run(running)], closing.signal);
  background.catch((error: unknown) => closing.abort(error));
  resources.defer(async () => {
    closing.abort(new Error("the API server is closing"));
    await background.catch(() => {});
  });
  await abortable(bootstrapped.promise, AbortSignal.any([signal, closing.signal]));

  const flowControl = new FlowControl(cluster);
  const metrics = new ApiMetrics(registry, [...flowControl.metrics, ...(auditor?.metrics ?? [])]);
  const servePath = createPathServer(pipeline, { metrics, commands: options.commands }, closing.signal);
  const deps = { ...pipeline, metrics, flowControl, servePath };
  const access: ApiAccess = {
    clientFor,
    authenticate: (exchange) => authenticate(cluster, exchange),
    certifiedUser: (exchange) => certificateOf(exchange, cluster.authentication.anchors)?.user,
    tunnels: cluster.shared(createTunnels),
    askKubelet: kubeletAsker(cluster),
  };
  await options.beforeServing?.(access);
  serving.resolve((exchange) => options.intercept?.(exchange, access) || handleExchange(deps, exchange));
  // The port closes before all that serves it.
  resources.use(opening.move());
  const owned = resources.move();
  return {
    ...access,
    port: listener.port,
    replaceCertificate: (tls) => listener.replaceTls(withCas(tls)),
    compactionLagMs: () => compactor.lagMs,
    catchUp: (own) => cache.catchUp(own),
    async advertise(change) {
      cluster.settings.advertise = { ...cluster.settings.advertise, ...change };
      await ensureServiceBootstrap(cluster, { clusterDns });
    },
    async run(running) {
      await untilAborted(AbortSignal.any([running, closing.signal]));
      if (!running.aborted) closing.signal.throwIfAborted();
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

/** Stores one of the server's own objects, unless it is there. They are known to be valid, and start-up is short. */
async function seed({ registry, cluster }: Pipeline, resource: Resource<unknown>, draft: object): Promise<void> {
  const kind = registry.kindOf(resource);
  const { metadata, ...rest } = draft as KubeObject;
  const creationTimestamp = formatTime(cluster.clock.nowMs());
  const object = { ...rest, metadata: { ...metadata, uid: randomUUID(), creationTimestamp } };
  await kind.storage.write(kind.toStored(object), undefined, { dryRun: false });
}
