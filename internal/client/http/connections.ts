import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  constants,
  type OutgoingHttpHeaders,
} from "node:http2";
import { isIP } from "node:net";
import { type ConnectionOptions, checkServerIdentity, connect as connectTls, type TLSSocket } from "node:tls";
import type { Endpoint } from "./kubeconfig.ts";

// Every API server allows at least this many, and a watch holds its stream for minutes.
const STREAMS_PER_CONNECTION = 100;
// A peer that lost power sends nothing, and a quiet watch looks just the same.
const KEEP_ALIVE_MS = 30_000;
const PROBE_LIMIT_MS = 10_000;

export function dialEndpoint(
  { server, serverName, ca, cert, key }: Endpoint,
  options: ConnectionOptions = {},
): TLSSocket {
  const url = new URL(server);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const name = serverName ?? host;
  return connectTls({
    host,
    port: Number(url.port || 443),
    servername: isIP(name) ? undefined : name,
    checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
    ca,
    cert,
    key,
    ...options,
  }).setKeepAlive(true, KEEP_ALIVE_MS);
}

/** HTTP/2 connections to one server, opened as needed. An idle one does not keep the process alive. */
export class Connections {
  readonly #endpoint: Endpoint;
  readonly #streamCounts = new Map<ClientHttp2Session, number>();
  readonly #probed = new WeakSet<ClientHttp2Session>();

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  request(
    headers: OutgoingHttpHeaders,
    body: Uint8Array | string | undefined,
    signal?: AbortSignal,
  ): ClientHttp2Stream {
    signal?.throwIfAborted();
    const session = this.#sessionWithRoom();
    const stream = session.request(headers, { endStream: body === undefined });
    const cancel = (): void => {
      stream.destroy(signal?.reason);
      this.#probe(session);
    };
    signal?.addEventListener("abort", cancel, { once: true });
    this.#count(session, 1);
    stream.once("close", () => {
      signal?.removeEventListener("abort", cancel);
      this.#count(session, -1);
      if (stream.rstCode === constants.NGHTTP2_REFUSED_STREAM) session.close();
    });
    if (body !== undefined) stream.end(body);
    return stream;
  }

  /** Fails all that is under way, as is right once the address that it came from has gone. */
  reset(reason: Error): void {
    for (const session of this.#streamCounts.keys()) session.destroy(reason);
  }

  /** Lets what is under way end, and makes new connections for the rest, as is right with a new certificate. */
  retire(): void {
    for (const session of this.#streamCounts.keys()) session.close();
  }

  /** A caller may have given up because the path is dead. TCP would keep later requests waiting on it for minutes. */
  #probe(session: ClientHttp2Session): void {
    if (session.destroyed || this.#probed.has(session)) return;
    this.#probed.add(session);
    const timer = setTimeout(
      () => session.destroy(new Error("the API server stopped answering")),
      PROBE_LIMIT_MS,
    ).unref();
    const answered = (): void => {
      clearTimeout(timer);
      this.#probed.delete(session);
    };
    if (session.connecting) session.once("connect", answered);
    else session.ping((error) => error ?? answered());
  }

  #count(session: ClientHttp2Session, change: number): void {
    const count = this.#streamCounts.get(session);
    if (count === undefined) return;
    this.#streamCounts.set(session, count + change);
    if (count + change === 0) session.unref();
    else session.ref();
  }

  #sessionWithRoom(): ClientHttp2Session {
    for (const [session, count] of this.#streamCounts) {
      if (count < STREAMS_PER_CONNECTION && !session.closed && !session.destroyed) return session;
    }
    const socket = dialEndpoint(this.#endpoint, { ALPNProtocols: ["h2"] });
    const session = connect(new URL(this.#endpoint.server).origin, { createConnection: () => socket });
    // Each stream of a failed session reports the error to its own caller.
    session.on("error", () => {});
    session.once("close", () => this.#streamCounts.delete(session));
    this.#streamCounts.set(session, 0);
    return session;
  }
}
