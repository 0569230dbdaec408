import type { EventEmitter } from "node:events";
import type { Http2SecureServer, Http2Session } from "node:http2";
import type { Socket } from "node:net";

export interface ConnectionLimits {
  total: number;
  perAddress: number;
  /** From connecting until the first request's headers are in. */
  firstRequestMs: number;
  /** With no request under way. */
  idleMs: number;
}

export const CONNECTION_LIMITS: ConnectionLimits = {
  total: 16_384,
  perAddress: 4096,
  firstRequestMs: 30_000,
  idleMs: 90_000,
};

type Answer = EventEmitter & { writableEnded: boolean };

interface Connection {
  socket: Socket;
  session?: Http2Session;
  /** Streams or responses, and the socket itself once its protocol has been switched. */
  open: Set<Answer>;
  deadlineMs: number;
}

/**
 * Keeps a port's connections within bounds. At a limit, an idle connection of the address that has most makes way, so
 * that whoever holds sockets open shuts out nobody else. Its times are the machine's, as are the sockets.
 */
export class ConnectionTable {
  readonly #limits: ConnectionLimits;
  readonly #byAddress = new Map<string | undefined, Map<string, Connection>>();
  readonly #bySession = new WeakMap<Http2Session, Connection>();
  #count = 0;
  #sweeper: NodeJS.Timeout | undefined;

  constructor(server: Http2SecureServer, limits: ConnectionLimits) {
    this.#limits = limits;
    server.on("connection", (socket: Socket) => this.#add(socket));
    server.on("session", (session) => {
      const connection = this.#find(session.socket);
      if (connection !== undefined) this.#bySession.set(session, Object.assign(connection, { session }));
    });
    server.on("stream", (stream) => this.#begin(stream.session && this.#bySession.get(stream.session), stream));
    server.on("request", (request, response) => {
      if (request.httpVersionMajor === 1) this.#begin(this.#find(request.socket), response);
    });
    server.on("upgrade", (_request: unknown, socket: Socket) => this.#begin(this.#find(socket), socket));
  }

  dropAll(): void {
    for (const { socket } of this.#all()) socket.destroy();
  }

  #add(socket: Socket): void {
    const { total, perAddress, firstRequestMs, idleMs } = this.#limits;
    const [address, id] = [socket.remoteAddress, idOf(socket)];
    const own = this.#byAddress.get(address) ?? new Map<string, Connection>();
    const crowded = own.size >= perAddress ? own : this.#count >= total ? this.#busiest() : undefined;
    const idle = crowded?.values().find((it) => !it.socket.destroyed && isIdle(it));
    if (address === undefined || (crowded !== undefined && idle === undefined)) return void socket.destroy();
    idle?.socket.destroy();
    const connection = { socket, open: new Set<Answer>(), deadlineMs: performance.now() + firstRequestMs };
    this.#byAddress.set(address, own.set(id, connection));
    this.#count++;
    this.#sweeper ??= setInterval(() => this.#sweep(), Math.min(firstRequestMs, idleMs) / 2).unref();
    socket.once("close", () => {
      if (own.get(id) === connection) own.delete(id);
      if (own.size === 0 && this.#byAddress.get(address) === own) this.#byAddress.delete(address);
      if (--this.#count > 0) return;
      clearInterval(this.#sweeper);
      this.#sweeper = undefined;
    });
  }

  #begin(connection: Connection | undefined, answer: Answer): void {
    if (connection === undefined) return;
    connection.open.add(answer);
    connection.deadlineMs = performance.now() + this.#limits.idleMs;
    answer.on("close", () => {
      connection.open.delete(answer);
      connection.deadlineMs = performance.now() + this.#limits.idleMs;
    });
  }

  #sweep(): void {
    const nowMs = performance.now();
    for (const connection of this.#all()) {
      const { socket, session, deadlineMs } = connection;
      if (!isIdle(connection)) connection.deadlineMs = nowMs + this.#limits.idleMs;
      else if (nowMs < deadlineMs) continue;
      // An HTTP/2 client is told first, so that it sends no request into the closing connection.
      else if (session !== undefined && !session.closed) session.close();
      else socket.destroy();
    }
  }

  #find(socket: Socket): Connection | undefined {
    return this.#byAddress.get(socket.remoteAddress)?.get(idOf(socket));
  }

  #all(): Iterable<Connection> {
    return this.#byAddress.values().flatMap((connections) => connections.values());
  }

  #busiest(): Map<string, Connection> {
    return this.#byAddress.values().reduce((most, next) => (next.size > most.size ? next : most));
  }
}

// An answer that is complete and that the client does not take keeps no connection open.
function isIdle({ open }: Connection): boolean {
  return open.values().every(({ writableEnded }) => writableEnded);
}

function idOf({ remotePort, localAddress }: Socket): string {
  return `${remotePort} ${localAddress}`;
}
