import { lookup } from "node:dns/promises";
import { BlockList, isIP } from "node:net";
import { SERVICE_NAME_LABEL } from "../../../../api/endpoint-slice.ts";
import { type Node, PODS, type Pod, type Service } from "../../../../api/generated/core-v1.ts";
import { ENDPOINT_SLICES, type Endpoint } from "../../../../api/generated/discovery-v1.ts";
import { badRequestError, unavailableError } from "../../../../api/status.ts";
import { hostAndPort } from "../../../../net/ip.ts";
import type { RequestContext } from "../../../apiserver/cluster.ts";
import type { ConnectRequest } from "../../../apiserver/registry/strategy.ts";
import { type Backend, kubeletOf, passThrough } from "./backend.ts";
import { relocateLinks } from "./page-links.ts";
import { type ProxyName, splitProxyName } from "./proxy-name.ts";

export function proxyToPod({ metadata, spec, status }: Pod, request: ConnectRequest, context: RequestContext) {
  const target = splitProxyName("pod", request.nameInUrl);
  const port = Number(target.port) || spec.containers.flatMap(({ ports = [] }) => ports)[0]?.containerPort;
  const backend = plainBackend(target, allowed(status.podIPs?.[0]?.ip ?? ""), port);
  return proxy({ ...backend, nodeName: spec.nodeName }, `namespaces/${metadata.namespace}/pods`, request, context);
}

export async function proxyToService(service: Service, request: ConnectRequest, context: RequestContext) {
  const { namespace, name } = service.metadata;
  const target = splitProxyName("service", request.nameInUrl);
  const portName = portNameOf(service, target.port);
  const labelSelector = `${SERVICE_NAME_LABEL}=${name}`;
  const { items } = await context.cluster.client.list(ENDPOINT_SLICES, {
    namespace,
    labelSelector,
    signal: context.signal,
  });
  const backends = items.flatMap(({ ports, endpoints }) => {
    const port = ports?.find((candidate) => (candidate.name ?? "") === portName)?.port;
    if (port === undefined) return [];
    return (endpoints ?? []).flatMap((endpoint) => podOf(endpoint, context) ?? []).map((pod) => ({ ...pod, port }));
  });
  const chosen = backends[Math.floor(Math.random() * backends.length)];
  if (chosen === undefined)
    throw unavailableError(`no endpoints available for service ${JSON.stringify(request.nameInUrl)}`);
  const backend = plainBackend(target, allowed(chosen.host), chosen.port);
  return await proxy({ ...backend, nodeName: chosen.nodeName }, `namespaces/${namespace}/services`, request, context);
}

export async function proxyToNode(node: Node, request: ConnectRequest, context: RequestContext) {
  const target = splitProxyName("node", request.nameInUrl);
  const kubelet = kubeletOf(node, context.cluster);
  // A name is resolved once, so that the address that was checked is the one that is dialled.
  const address = allowed(isIP(kubelet.host) ? kubelet.host : await resolve(kubelet.host));
  const port = Number(target.port) || kubelet.port;
  const servername = address === kubelet.host ? undefined : kubelet.host;
  const backend =
    port === kubelet.port
      ? { ...kubelet, host: address, tls: { ...kubelet.tls, servername } }
      : { ...plainBackend(target, address, port), nodeName: kubelet.nodeName };
  return await proxy(backend, "nodes", request, context);
}

async function proxy(backend: Backend, collection: string, request: ConnectRequest, context: RequestContext) {
  const prefix = `/api/v1/${collection}/${request.nameInUrl}/proxy`;
  const query = request.query.size === 0 ? "" : `?${request.query}`;
  // Without the slash, a page's relative links would lead out of the proxy.
  if (request.path === "" && request.upgrade === undefined && ["GET", "HEAD"].includes(request.method)) {
    return new Response(null, { status: 301, headers: { location: `${prefix}/${query}` } });
  }
  const path = request.path.startsWith("/") ? request.path : `/${request.path}`;
  const headers = new Headers(request.headers);
  headers.set("x-forwarded-uri", prefix + path);
  const response = await passThrough(backend, path + query, { ...request, headers }, context);
  if (response === undefined) return undefined;
  const location = response.headers.get("location");
  if (location) response.headers.set("location", relocate(location, backend, prefix));
  return await relocateLinks(response, (link) => relocate(link, backend, prefix));
}

/** Makes a redirect or a link to the backend's own root lead back through the proxy. */
function relocate(location: string, { host, port, tls }: Backend, prefix: string): string {
  const origin = `${tls ? "https" : "http"}://${hostAndPort(host, port)}`;
  const path = location.startsWith(`${origin}/`) ? location.slice(origin.length) : location;
  return /^\/(?!\/)/.test(path) && !path.startsWith(prefix) ? prefix + path : path;
}

// A pod's certificate names its Service, if anything, and never its address.
function plainBackend({ isHttps }: ProxyName, host: string, port = isHttps ? 443 : 80): Backend {
  return { host, port, tls: isHttps ? { rejectUnauthorized: false } : undefined };
}

function portNameOf({ metadata, spec }: Service, port: string): string {
  if (!/^\d+$/.test(port)) return port;
  const found = spec.ports?.find((candidate) => candidate.port === Number(port));
  if (found === undefined) throw unavailableError(`no service port ${port} found for service "${metadata.name}"`);
  return found.name ?? "";
}

// Whoever may write endpoints could otherwise aim the API server at any address.
function podOf({ addresses, conditions, targetRef }: Endpoint, { cluster }: RequestContext) {
  if (conditions.ready === false || targetRef?.kind !== "Pod") return undefined;
  const pod = cluster.cached(PODS).get({ namespace: targetRef.namespace, name: targetRef.name ?? "" });
  const host = pod?.status.podIPs?.find(({ ip }) => ip === addresses?.[0])?.ip;
  return host === undefined ? undefined : { host, nodeName: pod?.spec.nodeName };
}

async function resolve(hostName: string): Promise<string> {
  const found = await lookup(hostName).catch(() => undefined);
  if (found === undefined) throw badRequestError(`cannot resolve the node's address ${JSON.stringify(hostName)}`);
  return found.address;
}

function allowed(address: string): string {
  if (!isProxyable(address)) throw badRequestError("address not allowed");
  return address;
}

/** Whether it is a unicast address that is neither this host's loopback nor link-local, where clouds keep credentials. */
export function isProxyable(address: string): boolean {
  const refused = new BlockList();
  const ranges = "0.0.0.0/32 127.0.0.0/8 169.254.0.0/16 224.0.0.0/4 255.255.255.255/32 ::/127 fe80::/10 ff00::/8";
  for (const [network = "", prefix] of ranges.split(" ").map((range) => range.split("/"))) {
    refused.addSubnet(network, Number(prefix), familyOf(network));
  }
  return isIP(address) !== 0 && !refused.check(address, familyOf(address));
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 4 ? "ipv4" : "ipv6";
}
