import type { OutgoingHttpHeaders } from "node:http";
import { type Duplex, Readable } from "node:stream";
import { StatusError } from "../../api/status.ts";
import { dialEndpoint } from "../../client/http/connections.ts";
import type { Endpoint } from "../../client/http/kubeconfig.ts";
import { hasCode, messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { readRefusal, send } from "../../streams/upgrade.ts";
import { PASSWORD_PATH } from "./identity.ts";

export interface ServerRequest {
  path: string;
  headers?: OutgoingHttpHeaders;
  body?: object;
  /** Only to fetch the CA, which the caller must check by other means. */
  isUnverified?: boolean;
  timeoutMs: number;
}

export interface ServerAnswer {
  text: string;
  /** What the server's clock showed. */
  dateMs: number;
  /** Set after an upgrade. */
  socket?: Duplex;
}

/** One request to a server's joining paths. A refusal is a `StatusError`. */
export async function askServer(
  endpoint: Endpoint,
  request: ServerRequest,
  signal: AbortSignal,
): Promise<ServerAnswer> {
  const { path, headers, body, isUnverified = false, timeoutMs } = request;
  const connection = dialEndpoint(endpoint, { ALPNProtocols: ["http/1.1"], rejectUnauthorized: !isUnverified });
  const giveUp = (): unknown => connection.destroy(new Error(`no answer within ${timeoutMs / 1000} s`));
  const timer = setTimeout(giveUp, timeoutMs);
  signal.addEventListener("abort", giveUp);
  try {
    const host = new URL(endpoint.server).host;
    const options = {
      method: body ? "POST" : "GET",
      path,
      headers: { ...headers, host },
      createConnection: () => connection,
    };
    const { response, socket } = await send(options, body && Readable.from([JSON.stringify(body)]));
    const dateMs = Date.parse(response.headers.date ?? "");
    if (socket !== undefined) return { text: "", dateMs, socket };
    const text = await readRefusal(response);
    connection.destroy();
    if (response.statusCode === 200) return { text, dateMs };
    throw new StatusError(
      response.statusCode ?? 0,
      "",
      /"message":"([^"]{0,500})"/.exec(text)?.[1] ?? `status ${response.statusCode}`,
    );
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", giveUp);
  }
}

/** Why a server cannot be talked to, in words that name the cause. */
export function describeFailure(error: unknown, nowMs: number): string {
  if (hasCode(error, "CERT_HAS_EXPIRED", "CERT_NOT_YET_VALID")) {
    return `this host's clock shows ${new Date(nowMs).toISOString()}, when the server's certificate is not valid: set the clock`;
  }
  if (
    hasCode(
      error,
      "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
      "CERT_SIGNATURE_FAILURE",
      "SELF_SIGNED_CERT_IN_CHAIN",
      "DEPTH_ZERO_SELF_SIGNED_CERT",
    )
  ) {
    return "the server's certificate is not from the CA of this node's cluster: check --server, or give the new cluster's token";
  }
  return messageOf(error);
}

export function nameTakenError(nodeName: string, cause: unknown): OperatorError {
  return new OperatorError(`the node name ${nodeName} is taken: another machine has joined with it`, {
    fix: `choose another with --node-name; or, if that machine is gone or this one has lost ${PASSWORD_PATH}, run "kubectl delete node ${nodeName}"`,
    cause,
  });
}
