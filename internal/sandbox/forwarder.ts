import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { isSea } from "node:sea";
import type { Namespaces } from "./namespaces.ts";

export interface Endpoint {
  host: string;
  port: number;
}

export interface Publication extends Disposable {
  /** The machine's port, where any free one was asked for. */
  port: number;
}

export const LOOPBACK = "127.0.0.1";

/**
 * Loopback ports of the machine that lead to a host's, with no route between the two: each accepted socket is
 * handed to a relay in the host's network namespace. The relay is not one of the host's processes.
 */
export class Forwarder {
  readonly #forwarded = new Map<number, Promise<Publication>>();
  readonly #servers: Server[] = [];
  #namespaces: Namespaces | undefined;
  #relay: Promise<ChildProcess> | undefined;

  async forward(port: number): Promise<number> {
    const publication =
      this.#forwarded.get(port) ?? this.publish({ host: LOOPBACK, port: 0 }, { host: LOOPBACK, port });
    this.#forwarded.set(port, publication);
    await this.#startRelay();
    return (await publication).port;
  }

  async publish(from: Endpoint, to: Endpoint): Promise<Publication> {
    const server = createServer({ pauseOnConnect: true }, (socket) => {
      this.#handOver(socket, to).catch(() => socket.destroy());
    });
    this.#servers.push(server);
    await once(server.listen(from), "listening");
    return { port: (server.address() as AddressInfo).port, [Symbol.dispose]: () => server.close() };
  }

  attach(namespaces: Namespaces): void {
    this.#namespaces = namespaces;
  }

  /** Breaks every connection. The ports stay, for the next boot. */
  async detach(): Promise<void> {
    const starting = this.#relay;
    this.#namespaces = undefined;
    this.#relay = undefined;
    const relay = await starting?.catch(() => undefined);
    if (relay?.kill("SIGKILL")) await once(relay, "exit");
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#forwarded.values());
    for (const server of this.#servers.splice(0)) server.close();
    this.#forwarded.clear();
  }

  async #handOver(socket: Socket, to: Endpoint): Promise<void> {
    const relay = await this.#startRelay();
    if (relay === undefined) socket.destroy();
    else relay.send(to, socket, (error) => error && socket.destroy());
  }

  #startRelay(): Promise<ChildProcess> | undefined {
    if (this.#namespaces !== undefined) this.#relay ??= spawnRelay(this.#namespaces);
    return this.#relay;
  }
}

function spawnRelay(namespaces: Namespaces): Promise<ChildProcess> {
  const args = isSea() ? ["sandbox", "relay"] : [join(import.meta.dirname, "relay-program.ts")];
  const relay = spawn("env", [...namespaces.enter(["net"]), process.execPath, ...args], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    detached: true,
  });
  return new Promise((resolve, reject) => {
    relay.on("message", () => resolve(relay)).on("error", reject);
    relay.on("exit", () => reject(new Error("the relay for forwarded ports did not start")));
  });
}
