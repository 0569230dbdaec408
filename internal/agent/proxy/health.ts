import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { PROXY_HEALTH_PORT } from "../../api/built-ins.ts";
import { parseKey } from "../../api/object.ts";
import { formatTime } from "../../api/time.ts";
import { explainListenError } from "../../errors/explain.ts";
import { Histogram, METRICS_MEDIA_TYPE } from "../../metrics/metrics.ts";
import type { NetworkContext } from "../network-context.ts";
import type { ProxiedPort } from "./service-ports.ts";

interface Answer {
  isHealthy?: boolean;
  status?: number;
  body: object | string;
  headers?: Record<string, string | number>;
}

const OVERDUE_MS = 60_000;
const MAX_CONNECTIONS = 256;
const IDLE_MS = 10_000;
const LEAVING_TAINT = "ToBeDeletedByClusterAutoscaler";
const DURATIONS = Array.from({ length: 15 }, (_, index) => 0.001 * 2 ** index);

/** What load balancers ask: whether the proxy keeps up, and whether a Service has endpoints on this node. */
export class ProxyHealth implements AsyncDisposable {
  readonly #context: NetworkContext;
  readonly #servers = new Map<number, Server>();
  readonly #checks = new Map<string, { port: number; localEndpoints: number }>();
  readonly #durations = new Histogram("kubeproxy_sync_proxy_rules_duration_seconds", "Each update's time.", DURATIONS);
  #updatedMs = 0;
  /** Since when the oldest change has waited, on the monotonic clock. */
  #waitingSinceMs: number | undefined = Number.NEGATIVE_INFINITY;
  #requests = 0;

  constructor(context: NetworkContext) {
    this.#context = context;
    context.patrol(() => this.#syncPorts());
  }

  open(): Promise<void> {
    return this.#syncPorts();
  }

  onRequest(): void {
    this.#requests++;
    this.#waitingSinceMs ??= this.#context.clock.monotonicMs();
  }

  /** Returns what to call once the rules are in the kernel. */
  onUpdate(): () => Promise<void> {
    const { clock } = this.#context;
    const [startedMs, requests] = [clock.monotonicMs(), this.#requests];
    return () => {
      this.#durations.observe({}, (clock.monotonicMs() - startedMs) / 1000);
      this.#updatedMs = clock.nowMs();
      this.#waitingSinceMs = requests === this.#requests ? undefined : startedMs;
      return this.#syncPorts();
    };
  }

  setCheck(service: string, port: number | undefined, ports: readonly ProxiedPort[]): void {
    if (!port) return void this.#checks.delete(service);
    const local = ports.flatMap(({ backends, clusterIp }) =>
      clusterIp === ports[0]?.clusterIp ? backends.filter(({ isLocal, isReady }) => isLocal && isReady) : [],
    );
    this.#checks.set(service, { port, localEndpoints: new Set(local.map(({ address }) => address)).size });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const server of this.#servers.values()) server.close().closeAllConnections();
  }

  async #syncPorts(): Promise<void> {
    const wanted = new Set([PROXY_HEALTH_PORT, ...this.#checks.values().map(({ port }) => port)]);
    for (const [port, server] of this.#servers) {
      if (wanted.has(port)) continue;
      server.close().closeAllConnections();
      this.#servers.delete(port);
    }
    for (const port of wanted) if (!this.#servers.get(port)?.listening) await this.#listen(port);
  }

  // Services work without it, so a port that is taken is reported once and tried again.
  async #listen(port: number): Promise<void> {
    const known = this.#servers.get(port);
    const server = known ?? this.#createServer(port);
    this.#servers.set(port, server);
    await once(server.listen(port), "listening").catch((cause: unknown) => {
      const error = explainListenError(cause, { name: "a health check", address: "::", port });
      if (known === undefined) this.#context.log.warn("going on without a port for health", { error });
    });
  }

  #createServer(port: number): Server {
    const server = createServer((request, response) => {
      const answer = port === PROXY_HEALTH_PORT ? this.#answer(request) : this.#answerCheck(port);
      const { isHealthy, status = isHealthy ? 200 : 503, body, headers } = answer;
      response.writeHead(status, {
        "content-type": "application/json",
        "x-content-type-options": "nosniff",
        ...headers,
      });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    });
    server.maxConnections = MAX_CONNECTIONS;
    return server.setTimeout(IDLE_MS).on("error", () => {});
  }

  #answer({ url = "", socket }: IncomingMessage): Answer {
    const { clock, nodes, config } = this.#context;
    const [path] = url.split("?");
    const isLocal = /^(?:::1$|(?:::ffff:)?127\.)/.test(socket.remoteAddress ?? "");
    if (path === "/metrics" && isLocal) {
      return { status: 200, body: this.#durations.render(), headers: { "content-type": METRICS_MEDIA_TYPE } };
    }
    const healthy = this.#keepsUp();
    const body = { lastUpdated: formatTime(this.#updatedMs), currentTime: formatTime(clock.nowMs()), healthy };
    if (path === "/livez") return { isHealthy: healthy, body };
    if (path !== "/healthz") return { status: 404, body: {} };
    const node = nodes.get(config.nodeName);
    const nodeEligible =
      !node?.metadata.deletionTimestamp && !node?.spec.taints?.some(({ key }) => key === LEAVING_TAINT);
    return { isHealthy: healthy && nodeEligible, body: { ...body, nodeEligible } };
  }

  #answerCheck(port: number): Answer {
    const [key = "", { localEndpoints = 0 } = {}] = this.#checks.entries().find(([, it]) => it.port === port) ?? [];
    const serviceProxyHealthy = this.#keepsUp();
    return {
      isHealthy: serviceProxyHealthy && localEndpoints > 0,
      body: { service: parseKey(key), localEndpoints, serviceProxyHealthy },
      headers: { "x-load-balancing-endpoint-weight": localEndpoints },
    };
  }

  #keepsUp(): boolean {
    return this.#waitingSinceMs === undefined || this.#context.clock.monotonicMs() - this.#waitingSinceMs < OVERDUE_MS;
  }
}
