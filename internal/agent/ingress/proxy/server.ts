import { createServer, type Server, type Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { hostAndPort } from "../../../net/ip.ts";
import type { Report, Routes } from "../protocol.ts";
import { Backends } from "./backends.ts";
import { Port } from "./port.ts";
import { Router } from "./router.ts";

const MAX_CONNECTIONS = 20_000;
const LISTEN_AGAIN_MS = 250;
// The address is added a moment after the routes come, and that is nothing to report.
const QUIET_FAILURES = 20;
const DRAIN_MS = 3_600_000;

/** Listens where the routes say, and keeps serving through each change of them. */
export class IngressServer {
  readonly #report: (report: Report) => void;
  readonly #backends = new Backends();
  readonly #ports = new Map<number, Port>();
  readonly #listeners = new Map<string, Server>();
  readonly #sockets = new Set<Socket>();

  constructor(report: (report: Report) => void) {
    this.#report = report;
  }

  setEndpoints(endpoints: Record<string, string[]>): void {
    this.#backends.setEndpoints(endpoints);
  }

  setRoutes({ sites, addresses, fallback }: Routes): void {
    this.#backends.setOwnAddresses(addresses);
    const byPort = Map.groupBy(sites, ({ listenPort }) => listenPort);
    this.#closePorts((number) => !byPort.has(number));
    for (const [number, own] of byPort) {
      const router = new Router(own);
      const port = this.#ports.get(number) ?? new Port(router, this.#backends);
      port.update(router, fallback);
      this.#ports.set(number, port);
    }
    const wanted = new Map(
      addresses.flatMap((host) => [...byPort.keys()].map((port) => [hostAndPort(host, port), { host, port }])),
    );
    this.#closeListeners((key) => !wanted.has(key));
    for (const [key, where] of wanted) if (!this.#listeners.has(key)) this.#listen(key, where);
    this.#reportIfListening();
  }

  /** Resolves once the last client has gone, or has had an hour. */
  async drain(): Promise<void> {
    this.#closeListeners(() => true);
    this.#closePorts(() => true);
    const closings = Array.from(this.#sockets, (socket) => new Promise((resolve) => socket.once("close", resolve)));
    await Promise.race([Promise.all(closings), delay(DRAIN_MS, undefined, { ref: false })]);
  }

  #listen(key: string, where: { host: string; port: number }): void {
    const options = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };
    const server = createServer(options, (socket) => {
      this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
      const port = this.#ports.get(where.port);
      if (port === undefined) socket.destroy();
      else port.accept(socket);
    });
    server.maxConnections = MAX_CONNECTIONS;
    // The port is shared with the process that this one replaces.
    const listen = (): unknown =>
      this.#listeners.get(key) === server && !server.listening && server.listen({ ...where, reusePort: true });
    let failures = 0;
    server.on("listening", () => this.#reportIfListening());
    server.on("error", (error) => {
      if (++failures === QUIET_FAILURES) this.#report({ problem: `cannot listen on ${key}: ${error.message}` });
      setTimeout(listen, LISTEN_AGAIN_MS);
    });
    this.#listeners.set(key, server);
    listen();
  }

  #reportIfListening(): void {
    if (this.#listeners.values().every(({ listening }) => listening)) this.#report({ isListening: true });
  }

  #closeListeners(isGone: (key: string) => boolean): void {
    for (const [key, server] of this.#listeners) if (isGone(key) && this.#listeners.delete(key)) server.close();
  }

  #closePorts(isGone: (number: number) => boolean): void {
    for (const [number, port] of this.#ports) if (isGone(number) && this.#ports.delete(number)) port.drain();
  }
}
