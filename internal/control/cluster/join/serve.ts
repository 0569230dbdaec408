import { createPublicKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { JOINING_GROUP } from "../../../api/bootstrap-token.ts";
import { NODE_NETWORKS_GROUP, nodeNetworkUser } from "../../../api/built-ins.ts";
import { isRecord } from "../../../api/json.ts";
import { dnsSubdomainErrors } from "../../../api/names.ts";
import { badRequestError, internalError, StatusError, unauthorizedError } from "../../../api/status.ts";
import { ANONYMOUS, NODES_GROUP, nodeNameOf, nodeUser, type User } from "../../../api/user.ts";
import type { InformerDeps } from "../../../client/informer.ts";
import { clusterSettingsOf } from "../../../config/agent-config.ts";
import type { ServerConfig } from "../../../config/server-config.ts";
import * as protocol from "../../../join/protocol.ts";
import type { Backend } from "../../../kine/backend.ts";
import { parseIp } from "../../../net/ip.ts";
import { planExpiry } from "../../../pki/leaf.ts";
import type { LeafProfile } from "../../../pki/profile.ts";
import { signLeaf } from "../../../pki/sign.ts";
import { readBody } from "../../apiserver/http/body.ts";
import { type Exchange, headerOf } from "../../apiserver/http/exchange.ts";
import type { ApiAccess } from "../../apiserver/server.ts";
import { serveRelay } from "../../servers/relay.ts";
import type { Certificates } from "../certificates.ts";
import { claimName, holdsName, nameTakenError } from "./node-password.ts";
import type { TokenFiles } from "./token-files.ts";

export interface JoinDeps extends InformerDeps {
  api: ApiAccess;
  config: ServerConfig;
  certificates: Certificates;
  tokens: TokenFiles;
  /** The store, if further servers can become its members. */
  raft?: Backend;
}

const BODY_MS = 60_000;
const MAX_ADDRESSES = 16;
const PASSWORD_LENGTHS = { least: 16, most: 1024 };

/** Answers the paths by which nodes join. It never rejects. */
export async function serveJoining(deps: JoinDeps, exchange: Exchange): Promise<void> {
  const { method, url } = exchange;
  const send = (code: number, type: string, body: string): void => {
    exchange.response.writeHead(code, { "content-type": type, "cache-control": "no-store" }).end(body);
  };
  try {
    if (method === "GET" && url === protocol.CA_PATH) send(200, "text/plain", deps.certificates.serverCa.certificate);
    else if (method === "POST" && url === protocol.JOIN_PATH)
      send(200, "application/json", JSON.stringify(await join(deps, exchange)));
    else if (method === "POST" && url === protocol.SERVER_JOIN_PATH)
      send(200, "application/json", JSON.stringify(await joinServer(deps, exchange)));
    else if (method === "POST" && url === protocol.RELAY_PATH) await serveRelay(deps.api, exchange);
    else if (url === protocol.TUNNEL_PATH) await acceptTunnel(deps, exchange);
    else throw new StatusError(404, "NotFound", "the server could not find the requested resource");
  } catch (error) {
    const refusal = error instanceof StatusError ? error : internalError("see the server's log");
    if (refusal.code !== 404) deps.log.warn("refused a node", { from: exchange.socket?.remoteAddress, error });
    if (!exchange.response.headersSent) send(refusal.code, "application/json", JSON.stringify(refusal.toStatus()));
  }
}

async function join(deps: JoinDeps, exchange: Exchange): Promise<protocol.JoinAnswer> {
  const { api, config, certificates, tokens, clock, log } = deps;
  const user = await api.authenticate(exchange).catch(() => ANONYMOUS);
  const password = passwordIn(exchange);
  const isInvited = user.groups.includes(JOINING_GROUP) || (password !== undefined && (await tokens.admits(password)));
  const certifiedName = await certifiedNodeOf(deps, exchange, user);
  if (!isInvited && certifiedName === undefined) throw unauthorizedError();

  const { bytes } = await readBody(exchange, AbortSignal.timeout(BODY_MS));
  const { nodeName, addresses, publicKeys } = parseRequest(bytes);
  const isProven = certifiedName === nodeName;
  if (!isInvited && !isProven) throw unauthorizedError();
  if (nodeName === config.node.name && !config.disabled.agent) throw nameTakenError(nodeName);
  await claimName(deps, { nodeName, password: nodePasswordOf(exchange), isProven });

  // The same CA signs the API server's certificate, so a node must get none of its names.
  const server = new X509Certificate(certificates.apiServer.certificate);
  const names = [nodeName, ...addresses].filter(
    (name) => !(isIP(name) ? server.checkIP(name) : server.checkHost(name)),
  );
  const sign = (key: string, profile: LeafProfile): Promise<string> => {
    const authority = profile.usage === "server" ? certificates.serverCa : certificates.clientCa;
    return signLeaf({ authority, profile, key, expiresMs: planExpiry(clock.nowMs()) });
  };
  const commonName = nodeUser(nodeName).username;
  const [kubelet, network, serving] = await Promise.all([
    sign(publicKeys.kubelet, { usage: "client", commonName, organizations: [NODES_GROUP] }),
    sign(publicKeys.network, {
      usage: "client",
      commonName: nodeNetworkUser(nodeName).username,
      organizations: [NODE_NETWORKS_GROUP],
    }),
    sign(publicKeys.serving, { usage: "server", commonName, names }),
  ]);
  log.info("gave a node its certificates", { node: nodeName });
  const clientCa = certificates.clientCa.certificate;
  return { certificates: { kubelet, network, serving }, clientCa, settings: clusterSettingsOf(config) };
}

async function joinServer(
  { config, tokens, raft, log }: JoinDeps,
  exchange: Exchange,
): Promise<protocol.ServerJoinAnswer> {
  const password = passwordIn(exchange);
  if (password === undefined || !(await tokens.admits(password, "server"))) throw unauthorizedError();
  const { bytes } = await readBody(exchange, AbortSignal.timeout(BODY_MS));
  const { admitServer } = await import("../../servers/admit-server.ts");
  const body = attempt(() => JSON.parse(bytes.toString()));
  const answer = await admitServer({ config, directory: tokens.directory, raft }, { body, password });
  log.info("gave a further server the cluster's keys", { to: exchange.socket?.remoteAddress });
  return answer;
}

function passwordIn(exchange: Exchange): string | undefined {
  const [, basic] = /^basic (\S+)$/i.exec(headerOf(exchange, "authorization")) ?? [];
  const pair = basic && Buffer.from(basic, "base64").toString();
  return pair?.replace(/^[^:]*:/, "");
}

/** A node that was off for long shows a certificate that has expired. That holds while its name is still its own. */
async function certifiedNodeOf(deps: JoinDeps, exchange: Exchange, user: User): Promise<string | undefined> {
  const nodeName = nodeNameOf(deps.api.certifiedUser(exchange) ?? ANONYMOUS);
  if (nodeName === undefined || nodeName === nodeNameOf(user)) return nodeName;
  return (await holdsName(deps, { nodeName, password: nodePasswordOf(exchange) })) ? nodeName : undefined;
}

async function acceptTunnel(deps: JoinDeps, exchange: Exchange): Promise<void> {
  const nodeName = nodeNameOf(await deps.api.authenticate(exchange));
  // Whoever can name a user in a token or a header is not thereby that machine.
  const certifiedName = nodeNameOf(deps.api.certifiedUser(exchange) ?? ANONYMOUS);
  if (nodeName === undefined || nodeName !== certifiedName) throw unauthorizedError();
  if (exchange.upgrade === undefined || headerOf(exchange, "upgrade") !== protocol.TUNNEL_PROTOCOL) {
    throw badRequestError(`this path needs an upgrade to ${protocol.TUNNEL_PROTOCOL}`);
  }
  // A certificate cannot be taken back, but its name may have gone to another machine.
  await claimName(deps, { nodeName, password: nodePasswordOf(exchange), isProven: true });
  await deps.api.tunnels.others?.claim(nodeName);
  const { socket } = exchange.upgrade;
  const head = `HTTP/1.1 101 Switching Protocols\r\nconnection: Upgrade\r\nupgrade: ${protocol.TUNNEL_PROTOCOL}\r\n\r\n`;
  await new Promise((resolve) => socket.write(head, resolve));
  if (!socket.destroyed) deps.api.tunnels.attach(nodeName, socket);
}

function nodePasswordOf(exchange: Exchange): string {
  const password = headerOf(exchange, protocol.NODE_PASSWORD_HEADER);
  const { least, most } = PASSWORD_LENGTHS;
  if (password.length >= least && password.length <= most) return password;
  throw badRequestError(`a node's password must have ${least} to ${most} characters`);
}

function parseRequest(bytes: Uint8Array): protocol.JoinRequest {
  const body = attempt(() => JSON.parse(Buffer.from(bytes).toString()));
  const { nodeName, addresses, publicKeys } = isRecord(body) ? body : ({} as Record<string, unknown>);
  if (typeof nodeName !== "string" || dnsSubdomainErrors(nodeName).length > 0)
    throw badRequestError("nodeName must be a DNS name");
  const isIp = (it: unknown): boolean => typeof it === "string" && parseIp(it) !== undefined;
  if (!Array.isArray(addresses) || addresses.length > MAX_ADDRESSES || !addresses.every(isIp)) {
    throw badRequestError(`addresses must be at most ${MAX_ADDRESSES} IP addresses`);
  }
  const isKey = (pem: unknown): boolean =>
    typeof pem === "string" && attempt(() => createPublicKey(pem).asymmetricKeyDetails?.namedCurve) === "prime256v1";
  if (!isRecord(publicKeys) || !protocol.NODE_KEYS.every((name) => isKey(publicKeys[name]))) {
    throw badRequestError(`publicKeys must hold a P-256 key for each of ${protocol.NODE_KEYS.join(", ")}`);
  }
  return { nodeName, addresses, publicKeys: publicKeys as protocol.NodeKeys };
}

function attempt(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return undefined;
  }
}
