import type { IncomingMessage } from "node:http";
import { type Duplex, Readable } from "node:stream";
import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { KUBELET_PORT } from "../../../../api/built-ins.ts";
import { NODES, type Node } from "../../../../api/generated/core-v1.ts";
import { internalError, StatusError } from "../../../../api/status.ts";
import { messageOf } from "../../../../errors/inspect.ts";
import { hostAndPort } from "../../../../net/ip.ts";
import { tlsOf } from "../../../../pki/credential.ts";
import { type Reply, relayUpgrade, send } from "../../../../streams/upgrade.ts";
import type { Cluster, RequestContext } from "../../../apiserver/cluster.ts";
import { type Backend, dial } from "../../../apiserver/outbound/dial.ts";
import type { ConnectRequest } from "../../../apiserver/registry/strategy.ts";

export type { Backend };

export interface BackendRequest {
  method: string;
  /** With its query. */
  path: string;
  headers?: Record<string, string | string[]>;
  body?: Readable;
}

const ADDRESS_PREFERENCE = ["InternalIP", "ExternalIP", "Hostname", "InternalDNS", "ExternalDNS"];
const HOP_BY_HOP = ["connection", "keep-alive", "proxy-connection", "te", "trailer", "transfer-encoding", "upgrade"];

export async function kubeletNamed(nodeName: string, { cluster, signal }: RequestContext): Promise<Backend> {
  return kubeletOf(await cluster.client.get(NODES, { name: nodeName }, { signal }), cluster);
}

export function kubeletOf({ metadata, status }: Node, cluster: Cluster): Backend {
  const [address] = ADDRESS_PREFERENCE.flatMap((type) => (status.addresses ?? []).filter((it) => it.type === type));
  if (address === undefined) throw internalError("no preferred addresses found; the node has not reported any");
  const { kubeletClient, serverCa } = cluster.settings.credentials;
  const port = status.daemonEndpoints.kubeletEndpoint.Port || KUBELET_PORT;
  // A node's name outlasts a change of its address.
  const checkIdentity = (host: string, certificate: PeerCertificate): Error | undefined =>
    checkServerIdentity(metadata.name, certificate) && checkServerIdentity(host, certificate);
  const tls = { ...tlsOf(kubeletClient), ca: serverCa, checkServerIdentity: checkIdentity };
  return { host: address.address, port, nodeName: metadata.name, isKubelet: true, tls };
}

/** Sends a request on a connection of its own. */
export async function ask(
  backend: Backend,
  request: BackendRequest,
  context: Pick<RequestContext, "cluster" | "signal">,
): Promise<Reply> {
  const { body, headers, ...line } = request;
  const { signal } = context;
  const host = hostAndPort(backend.host, backend.port);
  try {
    const createConnection = (): Duplex => dial(backend, context.cluster);
    return await send({ ...line, headers: { ...headers, host }, createConnection, signal }, body);
  } catch (error) {
    signal.throwIfAborted();
    throw new StatusError(503, "ServiceUnavailable", `error trying to reach service at ${host}: ${messageOf(error)}`);
  }
}

/** Hands the caller's request to the backend, and the backend's answer or its switch of protocols to the caller. */
export async function passThrough(
  backend: Backend,
  path: string,
  request: ConnectRequest & { ownHeaders?: BackendRequest["headers"] },
  context: Pick<RequestContext, "cluster" | "signal">,
): Promise<Response | undefined> {
  const { method, upgrade } = request;
  const headers = Object.fromEntries(upgrade ? request.headers : endToEnd(request.headers));
  const body = upgrade === undefined && request.body !== null ? Readable.fromWeb(request.body) : undefined;
  // Node would send a DELETE's body unframed, and the backend would take it for a second request.
  if (body === undefined) delete headers["content-length"];
  else if (headers["content-length"] === undefined) headers["transfer-encoding"] = "chunked";
  const { response, socket } = await ask(
    backend,
    { method, path, headers: { ...headers, ...request.ownHeaders }, body },
    context,
  );
  // After a refusal the two are never joined: the caller could go on to send anything under our credentials.
  if (socket === undefined) return responseOf(response);
  if (upgrade === undefined) {
    socket.destroy();
    throw internalError("the backend switched protocols without being asked");
  }
  relayUpgrade(upgrade, response, socket, context.cluster.clock);
  return undefined;
}

export function responseOf(answer: IncomingMessage): Response {
  const { statusCode: status = 502 } = answer;
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(answer.headersDistinct)) {
    for (const value of values) headers.append(name, value);
  }
  const isValid = status >= 200 && status <= 599;
  const init = { status: isValid ? status : 502, headers: endToEnd(headers) };
  if ([204, 205, 304].includes(status)) {
    answer.destroy();
    return new Response(null, init);
  }
  const strategy = new ByteLengthQueuingStrategy({ highWaterMark: answer.readableHighWaterMark });
  return new Response(Readable.toWeb(answer, { strategy }), init);
}

function endToEnd(headers: Headers): Headers {
  const named = (headers.get("connection") ?? "").split(",").map((name) => name.trim().toLowerCase());
  return new Headers([...headers].filter(([name]) => !HOP_BY_HOP.includes(name) && !named.includes(name)));
}
