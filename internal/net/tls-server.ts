import { constants } from "node:crypto";
import { createSecureServer, type Http2SecureServer } from "node:http2";
import type { SecureContextOptions, SecureVersion } from "node:tls";
import { CONNECTION_LIMITS, type ConnectionLimits, ConnectionTable } from "./connection-table.ts";

/** In PEM. `clientCa` holds the CAs of those who may show a certificate. */
export interface ServerTls {
  cert: string;
  key: string;
  clientCa: string;
}

export interface PortSettings {
  maxStreams?: number;
  minVersion?: SecureVersion;
  ciphers?: string;
  /** In megabytes. Past it Node resets streams, and each of them may hold a piece of an answer. */
  maxSessionMemory?: number;
  limits?: Partial<ConnectionLimits>;
}

export interface TlsServer {
  server: Http2SecureServer;
  /** For connections from now on. */
  replaceTls(tls: ServerTls): void;
  /** Drops every connection. */
  close(): Promise<void>;
}

export const MAX_HEADER_BYTES = 128 * 1024;
const MAX_HEADERS = 2000;
const MAX_STREAMS = 1000;
const HANDSHAKE_MS = 10_000;
// Finds a peer that has vanished from a quiet stream.
const KEEP_ALIVE_MS = 30_000;

/** A port for HTTP/2 and HTTP/1.1, with bounds on what callers can hold. A client certificate is asked for, not demanded. */
export function createTlsServer(tls: ServerTls, settings: PortSettings = {}): TlsServer {
  const { maxStreams = MAX_STREAMS, maxSessionMemory = 256, minVersion, ciphers } = settings;
  const contextOf = ({ cert, key, clientCa }: ServerTls): SecureContextOptions => ({
    cert,
    key,
    ca: clientCa,
    minVersion,
    ciphers,
    // A resumed session has forgotten the client's chain, and would outlast its certificate.
    secureOptions: constants.SSL_OP_NO_TICKET,
  });
  const server = createSecureServer({
    ...contextOf(tls),
    requestCert: true,
    rejectUnauthorized: false,
    allowHTTP1: true,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: KEEP_ALIVE_MS,
    handshakeTimeout: HANDSHAKE_MS,
    settings: { maxConcurrentStreams: maxStreams, maxHeaderListSize: MAX_HEADER_BYTES },
    maxHeaderListPairs: MAX_HEADERS,
    maxSessionMemory,
  });
  // Where Node's HTTP/1.1 parser looks for it.
  Object.assign(server, { maxHeaderSize: MAX_HEADER_BYTES });
  server.on("secureConnection", (socket) => socket.disableRenegotiation());
  const connections = new ConnectionTable(server, { ...CONNECTION_LIMITS, ...settings.limits });
  return {
    server,
    replaceTls: (next) => server.setSecureContext(contextOf(next)),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      connections.dropAll();
      await closed;
    },
  };
}
