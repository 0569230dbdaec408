import type { X509Certificate } from "node:crypto";
import type { TLSSocket } from "node:tls";
import { asAuthenticated, type User } from "../../../api/user.ts";
import { chainOf, leadsTo } from "../../../pki/chain.ts";
import { CLIENT_AUTH_OID } from "../../../pki/profile.ts";
import type { Exchange } from "../http/exchange.ts";

export interface Anchors {
  client: readonly X509Certificate[];
  frontProxy: readonly X509Certificate[];
}

/** The certificate of a connection, whose key the peer has shown that it holds. */
export interface Presented {
  commonName: string;
  /** Set if the client CA has signed it for a client, whatever its dates. */
  user: User | undefined;
  isFromFrontProxyCa: boolean;
  /** Until when it holds. -Infinity if the handshake did not accept it. */
  expiresMs: number;
}

// Reading a certificate costs more than most requests do, and it cannot change on a connection.
const byConnection = new WeakMap<object, Presented | undefined>();

export function certificateOf(exchange: Exchange, anchors: Anchors): Presented | undefined {
  const { connection } = exchange;
  if (!byConnection.has(connection)) {
    const { socket } = exchange;
    // A stream that has been reset no longer knows its socket, which says nothing of the connection's other streams.
    if (socket === undefined) return undefined;
    byConnection.set(connection, read(socket, anchors));
  }
  return byConnection.get(connection);
}

function read(socket: TLSSocket, anchors: Anchors): Presented | undefined {
  const peer = socket.getPeerCertificate?.(true);
  if (peer?.raw === undefined) return undefined;
  // The handshake trusts both CAs, so which of them signed is found out here.
  const chain = chainOf(peer);
  // Node gives a repeated attribute as a list.
  const valuesOf = (name: "CN" | "O"): string[] => [peer.subject?.[name] ?? []].flat();
  const commonName = valuesOf("CN").at(-1) ?? "";
  const id = `X509SHA256=${peer.fingerprint256.replaceAll(":", "").toLowerCase()}`;
  const extra = { "authentication.kubernetes.io/credential-id": [id] };
  const isForClient = socket.authorized || peer.ext_key_usage?.includes(CLIENT_AUTH_OID);
  const isUser = commonName !== "" && isForClient && leadsTo(chain, anchors.client);
  return {
    commonName,
    user: isUser ? asAuthenticated({ username: commonName, groups: valuesOf("O"), extra }) : undefined,
    isFromFrontProxyCa: leadsTo(chain, anchors.frontProxy),
    expiresMs: socket.authorized ? Date.parse(peer.valid_to) : -Infinity,
  };
}
