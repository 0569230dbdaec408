import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { fileURLToPath } from "node:url";
import type { Namespaces } from "./namespaces.ts";

/**
 * Loopback ports of the machine that lead to a host's, with no route between the two: each accepted socket is
 * handed to a relay in the host's network namespace. The relay is not one of the host's processes.
 */
export class Forwarder {
  readonly #servers = new Map<number, Promise<Server>>();
  #namespaces: Namespaces | undefined;
  #relay: Promise<ChildProcess> | undefined;

  async forward(port: number): Promise<number> {
    const server = this.#servers.get(port) ?? this.#listen(port);
    this.#servers.set(port, server);
    await this.#startRelay();
    return ((await server).address() as AddressInfo).port;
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
    for (const server of this.#servers.values()) (await server).close();
    this.#servers.clear();
  }

  async #listen(port: number): Promise<Server> {
    const server = createServer({ pauseOnConnect: true }, (socket) => {
      this.#handOver(socket, port).catch(() => socket.destroy());
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    return server;
  }

  async #handOver(socket: Socket, port: number): Promise<void> {
    const relay = await this.#startRelay();
    if (relay === undefined) socket.destroy();
    else relay.send(port, socket, (error) => error && socket.destroy());
  }

  #startRelay(): Promise<ChildProcess> | undefined {
    if (this.#namespaces !== undefined) this.#relay ??= spawnRelay(this.#namespaces);
    return this.#relay;
  }
}

function spawnRelay(namespaces: Namespaces): Promise<ChildProcess> {
  const program = fileURLToPath(new URL("relay-program.ts", import.meta.url));
  const relay = spawn("env", [...namespaces.enter(["net"]), process.execPath, program], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
    detached: true,
  });
  return new Promise((resolve, reject) => {
    relay.on("message", () => resolve(relay)).on("error", reject);
    relay.on("exit", () => reject(new Error("the relay for forwarded ports did not start")));
  });
}
