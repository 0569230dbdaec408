import { connect, type Socket } from "node:net";
import { type ConnectionOptions, connect as connectTls } from "node:tls";
import type { Cluster } from "../cluster.ts";

/** A kubelet, a webhook, or a port of a pod or a node. */
export interface Backend {
  host: string;
  port: number;
  tls?: ConnectionOptions;
}

const DIAL_TIMEOUT_MS = 30_000;

/** The one place where the API server opens a connection. */
export function dial({ host, port, tls }: Backend, { clock }: Cluster): Socket {
  const plain = connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });
  const socket = tls ? connectTls({ ...tls, socket: plain, host }) : plain;
  const cancel = clock.after(DIAL_TIMEOUT_MS, () => socket.destroy(new Error("the connection timed out")));
  return socket.once(tls ? "secureConnect" : "connect", cancel).once("close", cancel);
}
