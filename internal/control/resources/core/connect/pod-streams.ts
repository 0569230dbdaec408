import type { Duplex } from "node:stream";
import type { Pod } from "../../../../api/generated/core-v1.ts";
import { badRequestError, StatusError } from "../../../../api/status.ts";
import { messageOf } from "../../../../errors/inspect.ts";
import { kubeletQueryOf } from "../../../../streams/command-options.ts";
import { tunnelPortForward } from "../../../../streams/port-forward.ts";
import { readFlag, readPorts } from "../../../../streams/query.ts";
import { failCommand, translateCommand } from "../../../../streams/remote-command.ts";
import { readRefusal, SPDY_HEADERS, SPDY_PROTOCOL_HEADER, type Upgrade } from "../../../../streams/upgrade.ts";
import { acceptWebSocket } from "../../../../streams/websocket.ts";
import type { RequestContext } from "../../../apiserver/cluster.ts";
import type { ConnectRequest } from "../../../apiserver/registry/strategy.ts";
import { ask, type Backend, kubeletNamed, passThrough } from "./backend.ts";
import { pickContainer, webSocketProtocols } from "./request.ts";

// Runtimes serve SPDY and the older WebSocket protocols themselves, so those pass through. These two end here.
const WEBSOCKET_COMMAND = "v5.channel.k8s.io";
const WEBSOCKET_PORT_FORWARD = "SPDY/3.1+portforward.k8s.io";

export async function connectCommand(
  verb: "exec" | "attach",
  pod: Pod,
  request: ConnectRequest,
  context: RequestContext,
) {
  const flag = (name: string): boolean => readFlag(request.query, name);
  const streams = { stdin: flag("stdin"), stdout: flag("stdout"), stderr: flag("stderr"), tty: flag("tty") };
  const query = kubeletQueryOf(streams);
  if (verb === "exec") for (const word of request.query.getAll("command")) query.append("command", word);
  const path = `/${verb}/${pod.metadata.namespace}/${pod.metadata.name}/${pickContainer(pod, request.query)}?${query}`;
  const { kubelet, upgrade } = await prepare(pod, request, context);
  if (!webSocketProtocols(request)?.includes(WEBSOCKET_COMMAND)) return passThrough(kubelet, path, request, context);

  const [opened] = await Promise.allSettled([openSpdy(kubelet, path, "v4.channel.k8s.io", context)]);
  const client = acceptWebSocket(upgrade, request.headers, WEBSOCKET_COMMAND);
  if (opened.status === "rejected") {
    // Told on the stream, since kubectl takes a refused handshake for a server without WebSocket and tries again.
    if (client !== undefined) failCommand(client, `unable to upgrade connection: ${messageOf(opened.reason)}`);
  } else if (client === undefined) opened.value.destroy();
  else void translateCommand(client, opened.value, streams);
  return undefined;
}

export async function connectPortForward(pod: Pod, request: ConnectRequest, context: RequestContext) {
  const ports = readPorts(request.query, "ports");
  const query = ports.length === 0 ? "" : `?port=${ports.join(",")}`;
  const path = `/portForward/${pod.metadata.namespace}/${pod.metadata.name}${query}`;
  const { kubelet, upgrade } = await prepare(pod, request, context);
  if (!webSocketProtocols(request)?.includes(WEBSOCKET_PORT_FORWARD))
    return passThrough(kubelet, path, request, context);

  const backend = await openSpdy(kubelet, path, "portforward.k8s.io", context);
  const client = acceptWebSocket(upgrade, request.headers, WEBSOCKET_PORT_FORWARD);
  if (client === undefined) backend.destroy();
  else tunnelPortForward(client, backend, context.cluster.clock);
  return undefined;
}

async function prepare(
  { metadata, spec }: Pod,
  { upgrade }: ConnectRequest,
  context: RequestContext,
): Promise<{ kubelet: Backend; upgrade: Upgrade }> {
  if (!spec.nodeName) throw badRequestError(`pod ${metadata.name} does not have a host assigned`);
  const kubelet = await kubeletNamed(spec.nodeName, context);
  if (upgrade === undefined) throw badRequestError("Upgrade request required");
  return { kubelet, upgrade };
}

async function openSpdy(kubelet: Backend, path: string, protocol: string, context: RequestContext): Promise<Duplex> {
  const headers = { ...SPDY_HEADERS, [SPDY_PROTOCOL_HEADER]: protocol };
  const { response, socket } = await ask(kubelet, { method: "POST", path, headers }, context);
  if (socket !== undefined) return socket;
  throw new StatusError(response.statusCode ?? 502, "", (await readRefusal(response)).trim());
}
