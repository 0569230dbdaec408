import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { type ConnectionOptions, connect as connectTls } from "node:tls";
import type { Cluster } from "../cluster.ts";
import { createTunnels } from "./tunnels.ts";

/** A kubelet, a webhook, or a port of a pod or a node. */
export interface Backend {
  host: string;
  port: number;
  /** The node that it is on. If that has a tunnel, the connection goes through it. */
  nodeName?: string;
  /** Then a tunnel leads to the node's own, whose certificate need not have its present address. */
  isKubelet?: boolean;
  tls?: ConnectionOptions;
}

const DIAL_TIMEOUT_MS = 30_000;
const KEEP_ALIVE_MS = 30_000;

/** The one place where the API server opens a connection. */
export function dial(backend: Backend, cluster: Cluster): Duplex {
  const socket = throughTunnel(backend, cluster) ?? directly(backend);
  const cancel = cluster.clock.after(DIAL_TIMEOUT_MS, () => socket.destroy(new Error("the connection timed out")));
  return socket.once(backend.tls ? "secureConnect" : "connect", cancel).once("close", cancel);
}

function directly({ host, port, tls }: Backend): Duplex {
  // TLS must open its own socket. Given one that is still trying a name's addresses, Node uses freed memory and crashes.
  const socket = tls ? connectTls({ ...tls, host, port }) : connect({ host, port });
  return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
}

function throughTunnel({ host, port, nodeName = "", isKubelet, tls }: Backend, cluster: Cluster): Duplex | undefined {
  // TLS drops what its reader has yet to take as soon as the stream below it closes, so it must be the first to close.
  const socket = cluster
    .shared(createTunnels)
    .open({ nodeName, host: isKubelet ? "127.0.0.1" : host, port }, { autoDestroy: !tls });
  if (socket === undefined || tls === undefined) return socket;
  const secure = connectTls({ ...tls, ...(isKubelet && { checkServerIdentity: () => undefined }), host, socket });
  return secure.once("close", () => socket.destroy());
}
