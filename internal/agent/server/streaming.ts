import { Socket } from "node:net";
import { urlToHttpOptions } from "node:url";
import type { Pod } from "../../api/generated/core-v1.ts";
import { allContainers } from "../../api/pod.ts";
import { badRequestError, StatusError } from "../../api/status.ts";
import { isGrpcError } from "../../grpc/error.ts";
import { readKubeletStreams } from "../../streams/command-options.ts";
import { readPorts } from "../../streams/query.ts";
import { readRefusal, relayUpgrade, send } from "../../streams/upgrade.ts";
import { POD_UID_LABEL } from "../runtime/notices.ts";
import type { Exchange, Target } from "./exchange.ts";

export async function serveExec(exchange: Exchange, target: Target): Promise<void> {
  const { query, node, signal } = exchange;
  const request = { ...readKubeletStreams(query), cmd: query.getAll("command") };
  const containerId = await runningContainerId(exchange, findPod(exchange, target), target.container);
  await relay(exchange, () => node.runtime.cri.exec({ ...request, containerId }, { signal }));
}

export async function serveAttach(exchange: Exchange, target: Target): Promise<void> {
  const { query, node, signal } = exchange;
  const streams = readKubeletStreams(query);
  const pod = findPod(exchange, target);
  const containerId = await runningContainerId(exchange, pod, target.container);
  // Whether a process has a terminal was settled when it started.
  const tty = allContainers(pod.spec).find(({ name }) => name === target.container)?.tty === true;
  await relay(exchange, () => node.runtime.cri.attach({ ...streams, tty, containerId }, { signal }));
}

export async function servePortForward(exchange: Exchange, target: Target): Promise<void> {
  const { query, node, signal } = exchange;
  // Over SPDY each stream names its port. Plain WebSocket has only these.
  const port = readPorts(query, "port");
  const labelSelector = { [POD_UID_LABEL]: findPod(exchange, target).metadata.uid };
  const { items } = await node.runtime.cri.listPodSandbox({ filter: { labelSelector } }, { signal });
  const podSandboxId = items.find(({ state }) => state === "SANDBOX_READY")?.id;
  if (podSandboxId === undefined)
    throw new StatusError(500, "InternalError", `pod not found ("${target.name}_${target.namespace}")`);
  await relay(exchange, () => node.runtime.cri.portForward({ podSandboxId, port }, { signal }));
}

function findPod({ node }: Exchange, { namespace, name, uid }: Target): Pod {
  const pod = node.pods.get({ namespace, name });
  if (pod !== undefined && (uid === undefined || uid === pod.metadata.uid)) return pod;
  throw new StatusError(404, "NotFound", "pod does not exist");
}

// The runtime is asked, since a container runs, and takes an exec, before its start hook ends and its status says so.
async function runningContainerId({ node, signal }: Exchange, pod: Pod, name: string): Promise<string> {
  const filter = { labelSelector: { [POD_UID_LABEL]: pod.metadata.uid } };
  const { containers } = await node.runtime.cri.listContainers({ filter }, { signal });
  const found = containers.find(({ metadata, state }) => metadata?.name === name && state === "CONTAINER_RUNNING");
  if (found === undefined) throw new StatusError(500, "InternalError", `container not found ("${name}")`);
  return found.id;
}

/** The runtime speaks the protocols itself, at a URL on this host that is good for one connection. */
async function relay(exchange: Exchange, prepare: () => Promise<{ url: string }>): Promise<void> {
  const { request, upgrade, node, signal } = exchange;
  if (upgrade === undefined) throw badRequestError("Upgrade request required");
  const { url } = await prepare().catch((error: unknown) => {
    throw isGrpcError(error, "InvalidArgument") ? badRequestError(error.details) : error;
  });
  const { authorization: _credentials, host: _host, ...headers } = request.headersDistinct;
  const target = urlToHttpOptions(new URL(url));
  const { response, socket } = await send({ ...target, method: request.method, headers, agent: false, signal });
  if (socket === undefined) throw new StatusError(response.statusCode ?? 502, "", await readRefusal(response));
  if (node.streamIdleMs && socket instanceof Socket) socket.setTimeout(node.streamIdleMs, () => socket.destroy());
  relayUpgrade(upgrade, response, socket, node.clock);
}
