import type { TLSSocket } from "node:tls";
import { unauthorizedError } from "../../../api/status.ts";
import { ANONYMOUS, AUTHENTICATED_GROUP, type User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";
import { type Exchange, headerOf } from "../http/exchange.ts";
import { authenticateToken } from "./bearer-token.ts";

// Browsers cannot set a header on a WebSocket, so the token may come as a subprotocol.
const TOKEN_PROTOCOL = "base64url.bearer.authorization.k8s.io.";

/** Who sent the request. Credentials that are offered and do not hold are a 401, never anonymous. */
export async function authenticate(cluster: Cluster, exchange: Exchange): Promise<User> {
  const token = takeBearerToken(exchange);
  const presented = certificateOf(exchange);
  if (presented?.user !== undefined && cluster.clock.nowMs() <= presented.expiresMs) return presented.user;
  const user = token === undefined ? undefined : (await authenticateToken(cluster, token))?.user;
  if (user !== undefined) return asAuthenticated(user);
  if (presented !== undefined || token !== undefined) throw unauthorizedError();
  return ANONYMOUS;
}

export function asAuthenticated(user: User): User {
  const isSettled = user.groups.some((group) => group === AUTHENTICATED_GROUP || ANONYMOUS.groups.includes(group));
  return isSettled ? user : { ...user, groups: [...user.groups, AUTHENTICATED_GROUP] };
}

interface Presented {
  /** Undefined if the client CA does not vouch for it. */
  user: User | undefined;
  expiresMs: number;
}

// Reading a certificate costs more than most requests do, and it cannot change on a connection.
const byConnection = new WeakMap<object, Presented | undefined>();

function certificateOf({ request }: Exchange): Presented | undefined {
  const connection = ("stream" in request ? request.stream.session : undefined) ?? request.socket;
  if (!byConnection.has(connection)) byConnection.set(connection, readCertificate(request.socket as TLSSocket));
  return byConnection.get(connection);
}

function readCertificate(socket: TLSSocket): Presented | undefined {
  const certificate = socket.getPeerCertificate?.();
  if (certificate?.raw === undefined) return undefined;
  // Node gives a repeated attribute as a list.
  const valuesOf = (name: "CN" | "O"): string[] => [certificate.subject?.[name] ?? []].flat();
  const username = valuesOf("CN").at(-1);
  const id = `X509SHA256=${certificate.fingerprint256.replaceAll(":", "").toLowerCase()}`;
  const extra = { "authentication.kubernetes.io/credential-id": [id] };
  const user = socket.authorized && username ? asAuthenticated({ username, groups: valuesOf("O"), extra }) : undefined;
  return { user, expiresMs: Date.parse(certificate.valid_to) };
}

/** Also removes a token from the subprotocols, so that it is neither echoed nor passed on. */
function takeBearerToken(exchange: Exchange): string | undefined {
  const [, inHeader] = /^bearer (\S+)/i.exec(headerOf(exchange, "authorization").trim()) ?? [];
  if (exchange.upgrade === undefined) return inHeader;
  const protocols = headerOf(exchange, "sec-websocket-protocol")
    .split(",")
    .map((protocol) => protocol.trim());
  const carrier = protocols.find((protocol) => protocol.startsWith(TOKEN_PROTOCOL));
  if (carrier === undefined) return inHeader;
  const others = protocols.filter((protocol) => !protocol.startsWith(TOKEN_PROTOCOL));
  exchange.request.headers["sec-websocket-protocol"] = others.join(", ");
  return inHeader ?? Buffer.from(carrier.slice(TOKEN_PROTOCOL.length), "base64url").toString();
}
