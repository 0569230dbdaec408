import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { createServer as createTlsServer, type SecureContextOptions, Server as TlsServer } from "node:tls";
import type { Clock } from "../../clock/clock.ts";
import { explainListenError } from "../../errors/explain.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import type { GrpcServer } from "../../grpc/server.ts";
import type { Logger } from "../../log/logger.ts";
import { hostAndPort, parseIp } from "../../net/ip.ts";
import type { Backend } from "../backend.ts";

/** As PEM. Only a client with a certificate from `clientCa` is served. */
export interface StoreTls {
  cert: string;
  key: string;
  clientCa: string;
}

export interface StoreServerOptions {
  backend: Backend;
  /** An IP address. Without `tls`, it must be one of loopback. */
  address: string;
  /** What the member list shows in its place, unless the backend has client URLs of its own. */
  advertiseAddress?: string | undefined;
  /** Any free one if 0. */
  port: number;
  /** The flag that moves the port, for an error's advice. */
  portFlag?: string;
  tls?: StoreTls | undefined;
  /** A whole snapshot file, which must end as etcdctl demands: at a multiple of 512 bytes, and then its SHA-256. */
  snapshot?: (signal: AbortSignal) => AsyncIterable<Uint8Array>;
  clock: Clock;
  log: Logger;
}

export interface StoreServer extends AsyncDisposable {
  url: string;
  /** For connections from now on. */
  replaceTls(tls: StoreTls): void;
}

const MAX_CONNECTIONS = 2048;
const HANDSHAKE_MS = 10_000;
const SOCKET_OPTIONS = { noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 };

/** Serves etcd's v3 API. Nothing of gRPC is loaded until a client has connected, and shown its certificate. */
export async function openStoreServer(options: StoreServerOptions): Promise<StoreServer> {
  const { address, tls, portFlag, log } = options;
  if (tls === undefined) requireLoopback(address);
  const mutual = { requestCert: true, rejectUnauthorized: true, ALPNProtocols: ["h2"], handshakeTimeout: HANDSHAKE_MS };
  const server = tls
    ? createTlsServer({ ...SOCKET_OPTIONS, ...contextOf(tls), ...mutual })
    : createServer(SOCKET_OPTIONS);
  const sockets = new Set<Socket>();
  let services: Promise<GrpcServer> | undefined;
  let url = "";

  server.maxConnections = MAX_CONNECTIONS;
  server.on("connection", (socket: Socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  });
  server.on("tlsClientError", (error: Error, socket: Socket) => {
    log.debug("refused a client of the store", { error });
    socket.destroy();
  });
  server.on(tls ? "secureConnection" : "connection", async (socket: Socket) => {
    socket.on("error", () => {});
    try {
      services ??= import("./services.ts").then(({ createServices }) => createServices({ ...options, url }));
      const loaded = await services;
      if (!socket.destroyed) loaded.accept(socket);
    } catch (error) {
      log.error("cannot serve a client of the store", { error });
      socket.destroy();
    }
  });
  await once(server.listen(options.port, address), "listening").catch((error: unknown) => {
    throw explainListenError(error, { name: "the store's server", address, port: options.port, portFlag });
  });
  server.on("error", (error) => log.warn("cannot accept a client of the store", { error }));
  url = `${tls ? "https" : "http"}://${hostAndPort(options.advertiseAddress ?? address, (server.address() as AddressInfo).port)}`;

  return {
    url,
    replaceTls: (next) => void (server instanceof TlsServer && server.setSecureContext(contextOf(next))),
    async [Symbol.asyncDispose]() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      (await services?.catch(() => undefined))?.[Symbol.dispose]();
      await closed;
    },
  };
}

/** Whoever reaches a plain port can read and change everything. */
export function requireLoopback(address: string): void {
  const ip = parseIp(address);
  if (ip !== undefined && (ip.family === 4 ? ip.value >> 24n === 127n : ip.value === 1n)) return;
  throw new OperatorError(`the store serves plain HTTP on loopback only, and ${address} is not that`, {
    fix: "listen on https, or on 127.0.0.1",
  });
}

function contextOf({ cert, key, clientCa }: StoreTls): SecureContextOptions {
  return { cert, key, ca: clientCa };
}
