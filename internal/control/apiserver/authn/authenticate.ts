import { unauthorizedError } from "../../../api/status.ts";
import { ANONYMOUS, type User } from "../../../api/user.ts";
import type { Cluster } from "../cluster.ts";
import { type Exchange, headerOf } from "../http/exchange.ts";
import { authenticateToken } from "./bearer-token.ts";
import { certificateOf } from "./certificate.ts";
import { takeProxiedUser } from "./request-headers.ts";

// Browsers cannot set a header on a WebSocket, so the token may come as a subprotocol.
const TOKEN_PROTOCOL = "base64url.bearer.authorization.k8s.io.";

/** Who sent the request. Credentials that are offered and do not hold are a 401, never anonymous. */
export async function authenticate(cluster: Cluster, exchange: Exchange): Promise<User> {
  const { anchors, frontProxy, anonymousPaths } = cluster.authentication;
  const token = takeBearerToken(exchange);
  const presented = certificateOf(exchange, anchors);
  const valid = presented !== undefined && cluster.clock.nowMs() <= presented.expiresMs ? presented : undefined;
  const user =
    takeProxiedUser(exchange, valid, frontProxy) ??
    valid?.user ??
    (token === undefined ? undefined : (await authenticateToken(cluster, token))?.user);
  if (user !== undefined) return user;
  const isOpen = anonymousPaths === "all" || anonymousPaths.includes(exchange.url.split("?")[0] ?? "");
  if (presented || token !== undefined || !isOpen || cluster.authorization.allowsAll) throw unauthorizedError();
  return ANONYMOUS;
}

// A client repeats its token, and the very same string is looked up far quicker than an equal one.
const lastOnConnection = new WeakMap<object, { header: string; token: string | undefined }>();

function bearerTokenOf(exchange: Exchange): string | undefined {
  const header = headerOf(exchange, "authorization");
  if (header === "") return undefined;
  const last = lastOnConnection.get(exchange.connection);
  if (last?.header === header) return last.token;
  const [, token] = /^bearer (\S+)/i.exec(header.trim()) ?? [];
  lastOnConnection.set(exchange.connection, { header, token });
  return token;
}

/** Also removes a token from the subprotocols, so that it is neither echoed nor passed on. */
function takeBearerToken(exchange: Exchange): string | undefined {
  const inHeader = bearerTokenOf(exchange);
  if (exchange.upgrade === undefined) return inHeader;
  const protocols = headerOf(exchange, "sec-websocket-protocol")
    .split(",")
    .map((protocol) => protocol.trim());
  const carrier = protocols.find((protocol) => protocol.startsWith(TOKEN_PROTOCOL));
  if (carrier === undefined) return inHeader;
  const others = protocols.filter((protocol) => !protocol.startsWith(TOKEN_PROTOCOL));
  exchange.headers["sec-websocket-protocol"] = others.join(", ");
  return inHeader ?? Buffer.from(carrier.slice(TOKEN_PROTOCOL.length), "base64url").toString();
}
