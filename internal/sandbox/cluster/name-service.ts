import { spawn } from "node:child_process";
import { createSocket, Socket as UdpSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer, isIP, Server, type Socket } from "node:net";
import { readIfPresent } from "../procfs.ts";
import type { Switch } from "../switch.ts";

const DNS_PORT = 53;
const QUERY_TIMEOUT_MS = 3000;
const IDLE_TIMEOUT_MS = 30_000;
/** Past this a query is dropped, and its sender asks again. */
const MAX_OPEN_QUERIES = 512;

/**
 * Answers at the switch's gateway by asking the machine's name servers as the machine, so that one on its loopback,
 * such as systemd-resolved's, serves too. The sockets are made in the switch's namespace, past the machine's firewall.
 */
export async function openNameService({ namespaces, gateway }: Switch): Promise<Disposable> {
  const command = [...namespaces.enter(), process.execPath, "sandbox", "lend-sockets", gateway];
  const lender = spawn("env", command, { stdio: ["ignore", "ignore", "ignore", "ipc"], detached: true });
  const handles: unknown[] = [];
  lender.on("message", (_name, handle) => handles.push(handle) === 2 && lender.kill());
  await once(lender, "exit");
  const [udp, tcp] = handles;
  if (!(udp instanceof UdpSocket && tcp instanceof Server)) throw new Error("cannot open the sandbox's DNS port");
  const resolvers = new Resolvers();
  relayDatagrams(udp, resolvers);
  tcp.on("connection", (client) => relayStream(client, resolvers)).on("error", () => {});
  return { [Symbol.dispose]: () => void [udp.close(), tcp.close()] };
}

/** Runs in the switch's namespace, and hands its parent the two sockets. */
export async function lendSockets(address: string): Promise<void> {
  const [udp, tcp] = [createSocket("udp4").bind(DNS_PORT, address), createServer().listen(DNS_PORT, address)];
  await Promise.all([once(udp, "listening"), once(tcp, "listening")]);
  process.send?.("udp", udp);
  process.send?.("tcp", tcp);
  await once(process, "disconnect");
}

/** The machine's name servers. One is used until it fails. */
class Resolvers {
  #turn = 0;

  get current(): string {
    const lines = (readIfPresent("/etc/resolv.conf") ?? "").matchAll(/^\s*nameserver\s+([^\s#;]+)/gm);
    const addresses = [...lines].map(([, address = ""]) => address).filter((address) => isIP(address) !== 0);
    return addresses[this.#turn % addresses.length] ?? "127.0.0.1";
  }

  failed(address: string): void {
    if (address === this.current) this.#turn++;
  }
}

function relayDatagrams(listener: UdpSocket, resolvers: Resolvers): void {
  let open = 0;
  listener.on("error", () => {});
  listener.on("message", async (query, client) => {
    if (open >= MAX_OPEN_QUERIES) return;
    open++;
    const address = resolvers.current;
    const socket = createSocket(isIP(address) === 6 ? "udp6" : "udp4");
    try {
      const answered = once(socket, "message", { signal: AbortSignal.timeout(QUERY_TIMEOUT_MS) });
      socket.on("connect", () => socket.send(query)).connect(DNS_PORT, address);
      listener.send((await answered)[0], client.port, client.address);
    } catch {
      resolvers.failed(address);
    } finally {
      open--;
      socket.close();
    }
  });
}

function relayStream(client: Socket, resolvers: Resolvers): void {
  const address = resolvers.current;
  const server = connect({ host: address, port: DNS_PORT, timeout: IDLE_TIMEOUT_MS });
  server.on("error", () => resolvers.failed(address)).on("timeout", () => server.destroy());
  server.on("close", () => client.end());
  client.on("error", () => server.destroy());
  client.pipe(server).pipe(client);
}
