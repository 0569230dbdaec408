import type { ClientRequest, IncomingMessage } from "node:http";
import { Agent, type RequestOptions, request } from "node:https";
import { isIP } from "node:net";
import { readJson } from "../../../api/codec/json-text.ts";
import type { WebhookClientConfig } from "../../../api/generated/admissionregistration-v1.ts";
import { isRecord } from "../../../api/json.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { Cluster } from "../cluster.ts";
import { dial } from "./dial.ts";
import { describeNetworkError } from "./network-error.ts";
import { resolveService, serverNameOf } from "./service.ts";
import { trustContext } from "./trust.ts";

export interface ReviewCall {
  clientConfig: WebhookClientConfig;
  review: object;
  timeoutSeconds: number;
  /** 16 MiB if unset. */
  maxAnswerBytes?: number;
  signal: AbortSignal;
}

interface Answer {
  code: number;
  text: string;
}

const MAX_ANSWER_BYTES = 16 * 1024 * 1024;
const MAX_QUOTED_LENGTH = 2048;
const MAX_AGENTS = 128;
const IDLE_TIMEOUT_MS = 90_000;

/** Posts a review, and resolves with the parsed answer. Rejects with the signal's reason, or an `Error` that says why. */
export async function postReview(cluster: Cluster, call: ReviewCall): Promise<unknown> {
  const { code, text } = await exchange(cluster, call);
  if (code < 200 || code > 206) throw new Error(describeRefusal({ code, text }));
  try {
    return readJson(text).value;
  } catch (cause) {
    throw new Error(`the answer is not JSON: ${messageOf(cause)}`, { cause });
  }
}

async function exchange(cluster: Cluster, call: ReviewCall): Promise<Answer> {
  const { clientConfig, timeoutSeconds, maxAnswerBytes = MAX_ANSWER_BYTES } = call;
  const { url, host } = locate(clientConfig);
  url.search = `timeout=${timeoutSeconds}s`;
  const agent = agentFor(cluster, clientConfig.caBundle ?? "");
  const body = Buffer.from(JSON.stringify(call.review));
  const deadline = new AbortController();
  const cancel = cluster.clock.after(timeoutSeconds * 1000, () => deadline.abort());
  try {
    const name = url.hostname.replace(/^\[|\]$/g, "");
    const { service } = clientConfig;
    const options: RequestOptions = {
      ...(service ? resolveService(cluster, service) : { host: name, port: Number(url.port || 443) }),
      agent,
      servername: isIP(name) ? "" : name,
      method: "POST",
      path: url.pathname + url.search,
      headers: { host, accept: "application/json, */*", "content-type": "application/json", "user-agent": "proa" },
      signal: AbortSignal.any([call.signal, deadline.signal]),
    };
    return await readAnswer(await send(options, body), maxAnswerBytes);
  } catch (cause) {
    call.signal.throwIfAborted();
    const why = deadline.signal.aborted ? "context deadline exceeded" : describeNetworkError(cause);
    throw new Error(`Post "https://${host}${url.pathname}${url.search}": ${why}`, { cause });
  } finally {
    cancel();
  }
}

function locate({ url: given = "", service }: WebhookClientConfig): { url: URL; host: string } {
  const host = service && `${serverNameOf(service)}:${service.port ?? 443}`;
  const url = new URL(host === undefined ? given : `https://${host}`);
  // Upstream cleans the path, so a webhook that is registered as `/check/` expects `/check`.
  url.pathname = (service?.path ?? url.pathname).split("/").filter(Boolean).join("/");
  return { url, host: host ?? url.host };
}

function send(options: RequestOptions, body: Buffer): Promise<IncomingMessage> {
  const { promise, resolve, reject } = Promise.withResolvers<IncomingMessage>();
  let isAnswered = false;
  const sent: ClientRequest = request(options, (response) => {
    isAnswered = true;
    resolve(response);
  });
  sent.on("error", (error: NodeJS.ErrnoException) => {
    // The webhook closed an idle connection just as it was taken. Each try uses one up, so this ends.
    const wasStale = !isAnswered && sent.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
    if (wasStale) resolve(send(options, body));
    else reject(error);
  });
  sent.on("upgrade", (_response, socket) => {
    socket.destroy();
    reject(new Error("the webhook switched protocols"));
  });
  sent.end(body);
  return promise;
}

async function readAnswer(response: IncomingMessage, maxBytes: number): Promise<Answer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error(`the answer is longer than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return { code: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() };
}

function describeRefusal({ code, text }: Answer): string {
  const quoted = (statusMessageIn(text) ?? text.trim()).slice(0, MAX_QUOTED_LENGTH);
  if (code === 404) return "the server could not find the requested resource";
  return `the server answered with status ${code}: ${JSON.stringify(quoted)}`;
}

function statusMessageIn(text: string): string | undefined {
  try {
    const { value } = readJson(text);
    return isRecord(value) && typeof value.message === "string" ? value.message : undefined;
  } catch {
    return undefined;
  }
}

const createAgents = (): Map<string, Agent> => new Map();

/** One pool of connections for each bundle. A pool that is dropped closes its connections as they idle. */
function agentFor(cluster: Cluster, caBundle: string): Agent {
  const agents = cluster.shared(createAgents);
  const agent = agents.get(caBundle) ?? createAgent(cluster, caBundle);
  agents.delete(caBundle);
  agents.set(caBundle, agent);
  const [leastRecent = ""] = agents.keys();
  if (agents.size > MAX_AGENTS) agents.delete(leastRecent);
  return agent;
}

function createAgent(cluster: Cluster, caBundle: string): Agent {
  const secureContext = trustContext(caBundle);
  const agent = new Agent({ keepAlive: true, maxFreeSockets: 16, timeout: IDLE_TIMEOUT_MS });
  agent.createConnection = ({ host, port, nodeName, servername }: RequestOptions & { nodeName?: string }) =>
    dial(
      { host: host ?? "", port: Number(port), nodeName, tls: { secureContext, servername: servername || undefined } },
      cluster,
    );
  return agent;
}
