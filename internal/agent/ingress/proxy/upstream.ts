import { connect, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import type { Target } from "../../../routing/sites.ts";
import { type Exchange, type Outgoing, Unreached } from "./exchange.ts";

export interface UpstreamOptions {
  /** `host:port` */
  endpoint: string;
  localAddress: string | undefined;
  tls: Target["tls"];
}

/** One endpoint, with its connections. */
export interface Upstream {
  /** Resolves once the whole answer has been passed on, or the connections have been joined. */
  send(exchange: Exchange, outgoing: Outgoing): Promise<void>;
  /** Requests that are under way go on. */
  close(): void;
}

const CONNECT_MS = 5000;
const KEEP_ALIVE_MS = 30_000;

/** Rejects with `Unreached`. */
export function dial({ endpoint, localAddress, tls }: UpstreamOptions, protocol: "h2" | "http/1.1"): Promise<Socket> {
  const at = endpoint.lastIndexOf(":");
  const peer = {
    host: endpoint.slice(0, at).replace(/^\[|\]$/g, ""),
    port: Number(endpoint.slice(at + 1)),
    localAddress,
  };
  // A pod's certificate names nothing that an Ingress knows of, unless a policy says what.
  const trust = { servername: tls?.hostname, ca: tls?.ca, rejectUnauthorized: tls?.hostname !== undefined };
  const socket = tls ? connectTls({ ...peer, ...trust, ALPNProtocols: [protocol] }) : connect(peer);
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => socket.destroy(new Error("the connection timed out")), CONNECT_MS);
    socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
    socket.on("error", (cause) => {
      clearTimeout(timer);
      reject(new Unreached(cause.message, { cause }));
    });
    socket.once(tls ? "secureConnect" : "connect", () => {
      clearTimeout(timer);
      resolve(socket);
    });
  });
}
