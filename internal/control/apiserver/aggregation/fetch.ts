import { readJson } from "../../../api/codec/json-text.ts";
import { MASTERS_GROUP } from "../../../api/user.ts";
import { ask } from "../../resources/core/connect/backend.ts";
import type { Caller } from "../registry/served-kind.ts";
import type { RemoteApi } from "./api-services.ts";
import { backendOf, identityHeaders } from "./front-proxy.ts";

export interface Fetched {
  code: number;
  etag: string | undefined;
  bytes: Buffer;
  /** Throws unless the answer is a success, in JSON. */
  json(): unknown;
}

const AGGREGATOR = { username: "system:kube-aggregator", groups: [MASTERS_GROUP] };
const TIMEOUT_MS = 5000;
const MAX_BYTES = 32 * 1024 * 1024;

/** Gets a document that an aggregated server has about itself, in this server's own name. */
export async function fetchDocument(
  remote: RemoteApi,
  { path, headers }: { path: string; headers?: Record<string, string> },
  { cluster, signal }: Caller,
): Promise<Fetched> {
  const deadline = new AbortController();
  const cancel = cluster.clock.after(TIMEOUT_MS, () => deadline.abort(new Error("context deadline exceeded")));
  const caller = { cluster, signal: AbortSignal.any([signal, deadline.signal]) };
  try {
    const all = { accept: "application/json", ...headers, ...identityHeaders(AGGREGATOR) };
    const { response, socket } = await ask(backendOf(cluster, remote), { method: "GET", path, headers: all }, caller);
    socket?.destroy();
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of response) {
      length += chunk.length;
      if (length > MAX_BYTES) throw new Error(`${path} is longer than ${MAX_BYTES} bytes`);
      chunks.push(chunk);
    }
    const [code, bytes] = [response.statusCode ?? 0, Buffer.concat(chunks)];
    const json = (): unknown => {
      if (code < 200 || code > 299) throw new Error(`bad status from ${path}: ${code}`);
      return readJson(bytes.toString()).value;
    };
    return { code, etag: response.headers.etag, bytes, json };
  } finally {
    cancel();
  }
}
