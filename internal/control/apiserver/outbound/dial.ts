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
const KEEP_ALIVE_MS = 30_000;

/** The one place where the API server opens a connection. */
export function dial({ host, port, tls }: Backend, { clock }: Cluster): Socket {
  // TLS must open its own socket. Given one that is still trying a name's addresses, Node uses freed memory and crashes.
  const socket = tls ? connectTls({ ...tls, host, port }) : connect({ host, port });
  socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
  const cancel = clock.after(DIAL_TIMEOUT_MS, () => socket.destroy(new Error("the connection timed out")));
  return socket.once(tls ? "secureConnect" : "connect", cancel).once("close", cancel);
}
