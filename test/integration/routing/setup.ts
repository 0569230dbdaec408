import { once } from "node:events";
import { createServer as createHttpServer, request as requestHttp } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import { createServer as createHttpsServer, request as requestHttps } from "node:https";
import { createServer } from "node:net";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { WebSocketServer } from "ws";
import { IngressServer } from "../../../internal/agent/ingress/proxy/server.ts";
import { NODES, SECRETS, SERVICES } from "../../../internal/api/generated/core-v1.ts";
import { authenticatedUser } from "../../../internal/api/user.ts";
import { Informer } from "../../../internal/client/informer.ts";
import { WorkQueueMetrics } from "../../../internal/client/work-queue-metrics.ts";
import { systemClock as clock } from "../../../internal/clock/clock.ts";
import { runCloudController } from "../../../internal/control/cloud/cloud.ts";
import { runRouting } from "../../../internal/control/routing/routing.ts";
import { runAll } from "../../../internal/lifecycle/run.ts";
import { createLogger } from "../../../internal/log/logger.ts";
import { selfSignedTls } from "../../../internal/pki/self-signed.ts";
import { decodeSites, SITES_KEY } from "../../../internal/routing/sites.ts";
import { openTestApiServer } from "../../support/api-server.ts";
import { startPart } from "../../support/running.ts";
import { Scenario } from "../../support/scenario.ts";
import { startControllers } from "../../support/scenario-controllers.ts";

export const NODE_ADDRESS = "192.0.2.11";
export const BACKEND_TLS = await selfSignedTls(["backend.test"]);
const PORTS = [80, 443, 8080, 8443];

/** The routing controller on a real API server, and an ingress in this process whose backends are on loopback. */
export class Routing {
  readonly #ingress = new IngressServer(() => {});
  readonly #endpoints = {};
  readonly #running = new AsyncDisposableStack();
  /** For each port that clients call, the one on loopback that stands for it. */
  readonly ports = new Map();
  client;

  static use(): Routing {
    const routing = new Routing();
    beforeAll(() => routing.#start());
    afterAll(() => routing.#running.disposeAsync());
    return routing;
  }

  open(): Promise<Scenario> {
    return Scenario.open(this.client);
  }

  /** A Service on port 80 that answers with its name and what it was asked, unless `handle` answers. */
  async backend(s, name, { protocol = "http", handle = undefined, port = {}, dead = 0 } = {}) {
    const answer = (request, response) => {
      if (handle !== undefined) return handle(request, response);
      response.setHeader("x-own", "1");
      response.end(JSON.stringify({ name, url: request.url, headers: request.headers }));
    };
    const create = {
      http: createHttpServer,
      https: (it) => createHttpsServer(BACKEND_TLS, it),
      h2c: createHttp2Server,
    };
    const server = create[protocol](answer).listen(0, "127.0.0.1").unref();
    if (protocol === "http")
      new WebSocketServer({ server }).on("connection", (it) => it.on("message", (data) => it.send(data)));
    await once(server, "listening");
    this.#endpoints[`${s.namespace}/${name}:web`] = [
      ...Array(dead).fill("127.0.0.1:1"),
      `127.0.0.1:${server.address().port}`,
    ];
    this.#ingress.setEndpoints(this.#endpoints);
    await s.create(SERVICES, name, { spec: { ports: [{ name: "web", port: 80, ...port }] } });
    return server;
  }

  async certificate(s, name, ...hostnames) {
    const { cert, key } = await selfSignedTls(hostnames);
    await s.client.delete(SECRETS, { namespace: s.namespace, name }).catch(() => {});
    await s.create(SECRETS, name, { type: "kubernetes.io/tls", stringData: { "tls.crt": cert, "tls.key": key } });
  }

  /** Starts a request, whose path goes as it is written. */
  send(url, { headers, ...options } = {}) {
    const [, scheme, host, hostname, port = scheme === "https" ? 443 : 80, path] =
      /^(\w+):\/\/(([^/:]+)(?::(\d+))?)(.*)$/.exec(url);
    const to = {
      host: "127.0.0.1",
      port: this.ports.get(Number(port)),
      servername: hostname,
      rejectUnauthorized: false,
    };
    return (scheme === "https" ? requestHttps : requestHttp)({
      ...to,
      agent: false,
      path,
      headers: { host, ...headers },
      ...options,
    });
  }

  async get(url, options = {}) {
    const [response] = await once(this.send(url, options).end(options.body), "response");
    const names = response.socket.getPeerCertificate?.().subjectaltname;
    const text = (await response.toArray()).join("");
    return {
      status: response.statusCode,
      names,
      text,
      answered: response.headers,
      ...(text[0] === "{" && JSON.parse(text)),
    };
  }

  /** The name of the backend that answers, or else the status. */
  async who(url, options = {}) {
    const { name, status } = await this.get(url, options);
    return name ?? status;
  }

  async #start(): Promise<void> {
    const api = this.#running.use(await openTestApiServer());
    const { client, config } = api;
    this.client = client;
    for (const port of PORTS) this.ports.set(port, await freePort());
    await client.create(NODES, {
      metadata: { name: "a", annotations: { "proa.io/built-ins": "ingress" } },
      status: {
        addresses: [{ type: "InternalIP", address: NODE_ADDRESS }],
        conditions: [{ type: "Ready", status: "True" }],
      },
    });
    const deps = { client, config, clock, log: createLogger({ clock, write: (line) => console.warn(line.trimEnd()) }) };
    const cloud = {
      ...deps,
      client: api.clientFor(authenticatedUser("system:cloud-controller-manager")),
      metrics: new WorkQueueMetrics(),
    };
    const routing = {
      ...deps,
      client: api.clientFor(authenticatedUser("system:ingress-controller")),
      serverClient: client,
    };
    const secrets = new Informer(deps, SECRETS, { namespace: "proa-ingress" });
    const fallback = await selfSignedTls([]);
    secrets.subscribe(() => {
      const sites = secrets.list().flatMap(({ data }) => decodeSites(data[SITES_KEY]));
      const moved = sites.flatMap((site) =>
        this.ports.has(site.port) ? { ...site, listenPort: this.ports.get(site.port) } : [],
      );
      this.#ingress.setRoutes({ sites: moved, addresses: ["127.0.0.1"], fallback });
    });
    this.#running.defer(() => void this.#ingress.drain());
    this.#running.use(startControllers(api.clientFor));
    const parts = [(it) => runRouting(routing, it), (it) => runCloudController(cloud, it), (it) => secrets.run(it)];
    this.#running.use(startPart((signal) => runAll(parts, signal)));
  }
}

/** As `beforeAll`, which cannot poll. */
export function beforeFirst(prepare) {
  let prepared;
  beforeEach(async () => {
    prepared ??= prepare();
    await prepared;
  });
}

// Below the range that the kernel hands out, so that no other test's connection takes it in the meantime.
async function freePort() {
  const server = createServer().listen(20_000 + Math.floor(Math.random() * 9000), "127.0.0.1");
  const port = await once(server, "listening").then(() => server.address().port, freePort);
  server.close();
  return port;
}
