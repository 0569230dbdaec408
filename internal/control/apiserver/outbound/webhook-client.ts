import { Agent, type RequestOptions } from "node:https";
import { isIP } from "node:net";
import type { WebhookClientConfig } from "../../../api/generated/admissionregistration-v1.ts";
import type { Cluster } from "../cluster.ts";
import { dial } from "./dial.ts";
import { callForText, parseAnswer } from "./json-call.ts";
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

const MAX_AGENTS = 128;
const IDLE_TIMEOUT_MS = 90_000;

/** Posts a review, and resolves with the parsed answer. Rejects with the signal's reason, or an `Error` that says why. */
export async function postReview(cluster: Cluster, call: ReviewCall): Promise<unknown> {
  const { clientConfig, timeoutSeconds, maxAnswerBytes, signal } = call;
  const { url, host } = locate(clientConfig);
  const path = `${url.pathname}?timeout=${timeoutSeconds}s`;
  const agent = agentFor(cluster, clientConfig.caBundle ?? "");
  const name = url.hostname.replace(/^\[|\]$/g, "");
  const { service } = clientConfig;
  const target = (): RequestOptions => ({
    ...(service ? resolveService(cluster, service) : { host: name, port: Number(url.port || 443) }),
    agent,
    servername: isIP(name) ? "" : name,
    path,
    headers: { host },
  });
  const [shownUrl, body, timeoutMs] = [`https://${host}${path}`, JSON.stringify(call.review), timeoutSeconds * 1000];
  return parseAnswer(await callForText(cluster.clock, { shownUrl, target, body, timeoutMs, maxAnswerBytes, signal }));
}

function locate({ url: given = "", service }: WebhookClientConfig): { url: URL; host: string } {
  const host = service && `${serverNameOf(service)}:${service.port ?? 443}`;
  const url = new URL(host === undefined ? given : `https://${host}`);
  // Upstream cleans the path, so a webhook that is registered as `/check/` expects `/check`.
  url.pathname = (service?.path ?? url.pathname).split("/").filter(Boolean).join("/");
  return { url, host: host ?? url.host };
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
