import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  constants,
  type OutgoingHttpHeaders,
} from "node:http2";
import { isIP } from "node:net";
import { checkServerIdentity, connect as connectTls } from "node:tls";
import type { Endpoint } from "./kubeconfig.ts";

// Every API server allows at least this many, and a watch holds its stream for minutes.
const STREAMS_PER_CONNECTION = 100;
// A peer that lost power sends nothing, and a quiet watch looks just the same.
const KEEP_ALIVE_MS = 30_000;
const PROBE_LIMIT_MS = 10_000;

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
    const { server, serverName, ca, cert, key } = this.#endpoint;
    const url = new URL(server);
    const host = url.hostname.replace(/^\[|\]$/g, "");
    const name = serverName ?? host;
    const socket = connectTls({
      host,
      port: Number(url.port || 443),
      servername: isIP(name) ? undefined : name,
      checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
      ALPNProtocols: ["h2"],
      ca,
      cert,
      key,
    });
    socket.setKeepAlive(true, KEEP_ALIVE_MS);
    const session = connect(url.origin, { createConnection: () => socket });
    // Each stream of a failed session reports the error to its own caller.
    session.on("error", () => {});
    session.once("close", () => this.#streamCounts.delete(session));
    this.#streamCounts.set(session, 0);
    return session;
  }
}
