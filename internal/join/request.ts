import type { OutgoingHttpHeaders } from "node:http";
import { type Duplex, Readable } from "node:stream";
import { StatusError } from "../api/status.ts";
import { dialEndpoint } from "../client/http/connections.ts";
import type { Endpoint } from "../client/http/kubeconfig.ts";
import { hasCode, messageOf } from "../errors/inspect.ts";
import { OperatorError } from "../errors/operator-error.ts";
import type { Logger } from "../log/logger.ts";
import { parseCertificates } from "../pki/credential.ts";
import { readRefusal, send } from "../streams/upgrade.ts";
import { CA_PATH } from "./protocol.ts";
import { caHashOf, type JoinToken } from "./token.ts";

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

export const ANSWER_MS = 30_000;

/** One request to a server's joining paths. A refusal is a `StatusError`. */
export async function askServer(
  endpoint: Endpoint,
  request: ServerRequest,
  signal: AbortSignal,
): Promise<ServerAnswer> {
  signal.throwIfAborted();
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
    const [, quoted] = /"message":("(?:[^"\\\p{Cc}]|\\["\\n]){0,500}")/u.exec(text) ?? [];
    throw new StatusError(response.statusCode ?? 0, "", quoted ? JSON.parse(quoted) : `status ${response.statusCode}`);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", giveUp);
  }
}

/** Nothing secret is sent until the server has shown a certificate from this CA. */
export async function fetchCa(
  { server, log }: { server: string; log: Logger },
  token: JoinToken | undefined,
  signal: AbortSignal,
): Promise<string> {
  const { text } = await askServer({ server }, { path: CA_PATH, isUnverified: true, timeoutMs: ANSWER_MS }, signal);
  if (parseCertificates(text).length === 0) throw new StatusError(404, "", "it sent no certificate authority");
  if (token?.caHash === undefined)
    log.warn("the token does not name the cluster's CA, so this server is believed: prefer the long form");
  else if (token.caHash !== caHashOf(text)) {
    throw new OperatorError(`the CA of ${server} is not the one that the token names`, {
      fix: "check that the URL and the token are of the same cluster; if they are, something in between answers for the server",
    });
  }
  return text;
}

export function authorizationOf({ secret, isBootstrap }: JoinToken): string {
  return isBootstrap ? `Bearer ${secret}` : `Basic ${Buffer.from(`node:${secret}`).toString("base64")}`;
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
