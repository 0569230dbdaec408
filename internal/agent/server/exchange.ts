import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Upgrade } from "../../streams/upgrade.ts";
import type { KubeletDeps } from "../kubelet/deps.ts";
import type { UsageMeter } from "../volumes/storage/usage.ts";
import type { NodePods } from "./pods.ts";

export interface NodeParts extends KubeletDeps {
  nodeName: string;
  pods: NodePods;
  storageUsage: UsageMeter;
  /** An exec, attach or port forward on which no byte passes for this long is closed. */
  streamIdleMs?: number;
  /** In PEM. */
  tls: { cert: string; key: string; clientCa: string };
}

/** One admitted request. A handler refuses it by throwing a `StatusError`, whose message is sent as plain text. */
export interface Exchange {
  node: NodeParts;
  request: IncomingMessage;
  query: URLSearchParams;
  response: ServerResponse;
  upgrade?: Upgrade;
  /** Aborts when the caller has gone. */
  signal: AbortSignal;
}

/** What a URL names. */
export interface Target {
  namespace: string;
  name: string;
  uid?: string;
  container: string;
}

export function sendJson(response: ServerResponse, body: object): void {
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
}

/** Takes each chunk only when the caller has read the ones before. */
export async function sendChunks(
  { response, signal }: Exchange,
  mediaType: string,
  chunks: Iterable<string> | AsyncIterable<Buffer>,
): Promise<void> {
  response.writeHead(200, { "content-type": mediaType }).flushHeaders();
  for await (const chunk of chunks) {
    if (!response.write(chunk)) await once(response, "drain", { signal });
  }
  response.end();
}
