import { constants } from "node:crypto";
import {
  createSecureServer,
  type Http2SecureServer,
  type IncomingHttpHeaders,
  type ServerHttp2Stream,
} from "node:http2";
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

/** Takes HTTP/2's requests as bare streams. The server then emits "request" for HTTP/1.1 alone. */
export type StreamListener = (stream: ServerHttp2Stream, headers: IncomingHttpHeaders, rawHeaders: string[]) => void;

export const MAX_HEADER_BYTES = 128 * 1024;
const MAX_HEADERS = 2000;
const MAX_STREAMS = 1000;
const HANDSHAKE_MS = 10_000;
// Finds a peer that has vanished from a quiet stream.
const KEEP_ALIVE_MS = 30_000;

/** A port for HTTP/2 and HTTP/1.1, with bounds on what callers can hold. A client certificate is asked for, not demanded. */
export function createTlsServer(tls: ServerTls, settings: PortSettings = {}, onStream?: StreamListener): TlsServer {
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
  if (onStream !== undefined) takeStreams(server, onStream);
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

function takeStreams(server: Http2SecureServer, onStream: StreamListener): void {
  // The first listener for "request" makes Node add one for "stream", which builds those requests.
  server.on("request", () => {}).removeAllListeners("stream");
  server.on("stream", (stream: ServerHttp2Stream, headers: IncomingHttpHeaders, _flags: number, raw?: string[]) => {
    // A reset is reported as an error, and then as "close".
    stream.on("error", ignore);
    const isMet = headers.expect === undefined || headers.expect === "100-continue";
    const refusal = headers[":method"] === "CONNECT" ? 405 : isMet ? undefined : 417;
    if (stream.closed || stream.destroyed) return;
    if (refusal !== undefined) return stream.respond({ ":status": refusal }, { endStream: true });
    if (headers.expect !== undefined) stream.additionalHeaders({ ":status": 100 });
    onStream(stream, headers, raw ?? []);
  });
}

function ignore(): void {}
