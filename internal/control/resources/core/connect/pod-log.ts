import type { IncomingMessage } from "node:http";
import type { Pod } from "../../../../api/generated/core-v1.ts";
import { badRequestError, internalError, StatusError } from "../../../../api/status.ts";
import { logQueryOf, readLogOptions } from "../../../../streams/log-options.ts";
import { readFlag } from "../../../../streams/query.ts";
import { readRefusal, type Upgrade } from "../../../../streams/upgrade.ts";
import type { RequestContext } from "../../../apiserver/cluster.ts";
import type { ConnectRequest } from "../../../apiserver/registry/strategy.ts";
import { ask, kubeletNamed, responseOf } from "./backend.ts";
import { pickContainer, webSocketProtocols } from "./request.ts";

const BASE64_PROTOCOL = "base64.binary.k8s.io";
const PROTOCOLS = ["", "binary.k8s.io", BASE64_PROTOCOL];

export async function connectLog(pod: Pod, request: ConnectRequest, context: RequestContext) {
  const { namespace, name } = pod.metadata;
  const options = readLogOptions(request.query, name);
  const container = pickContainer(pod, request.query);
  if (!pod.spec.nodeName) return new Response(null, { status: 204 });

  const kubelet = await kubeletNamed(pod.spec.nodeName, context);
  const tls = { ...kubelet.tls, rejectUnauthorized: !readFlag(request.query, "insecureSkipTLSVerifyBackend") };
  const path = `/containerLogs/${namespace}/${name}/${container}?${logQueryOf(options)}`;
  const { response, socket } = await ask({ ...kubelet, tls }, { method: "GET", path }, context);
  socket?.destroy();
  if (response.statusCode !== 200) throw refusalOf(response.statusCode, await readRefusal(response), name);

  const protocol = webSocketProtocols(request)?.find((offered) => PROTOCOLS.includes(offered));
  if (request.upgrade === undefined || protocol === undefined) return responseOf(response);
  await streamOverWebSocket(response, request.upgrade, request.headers, protocol);
  return undefined;
}

// Dashboards in a browser ask for logs this way.
async function streamOverWebSocket(log: IncomingMessage, upgrade: Upgrade, headers: Headers, protocol: string) {
  const { acceptWebSocket, sendStream } = await import("../../../../streams/websocket.ts");
  const client = acceptWebSocket(upgrade, headers, protocol)?.on("close", () => log.destroy());
  if (client === undefined) log.destroy();
  else void sendStream(client, log, protocol === BASE64_PROTOCOL);
}

function refusalOf(code: number | undefined, text: string, podName: string): StatusError {
  if (code === 400) return badRequestError(text);
  if (code !== 404) return internalError(`the kubelet answered ${code}: ${text.trim()}`);
  const message = `the server could not find the requested resource ( pods/log ${podName})`;
  return new StatusError(404, "NotFound", message, { name: podName, kind: "pods/log" });
}
