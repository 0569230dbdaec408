import { Agent as PlainAgent } from "node:http";
import { Agent, type RequestOptions } from "node:https";
import { checkServerIdentity } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { readWebhookKubeconfig, type WebhookEndpoint } from "../../../client/http/kubeconfig.ts";
import { backoffMs, type Clock, sleep } from "../../../clock/clock.ts";
import type { NamedFile } from "../../../config/apiserver-settings.ts";
import { hasCode, messageOf } from "../../../errors/inspect.ts";
import { OperatorError } from "../../../errors/operator-error.ts";
import { callForText, RefusalError } from "./json-call.ts";
import { trustContext } from "./trust.ts";

export interface CallOptions {
  timeoutMs: number;
  /** The wait before the first repeat. */
  backoffMs?: number;
  signal?: AbortSignal;
}

const ATTEMPTS = 4;
const IDLE_TIMEOUT_MS = 90_000;
const NEVER = new AbortController().signal;

/** A server that the operator has named in a file: a webhook, or an identity provider. */
export class OutsideServer {
  readonly #clock: Clock;
  readonly #url: URL;
  readonly #options: RequestOptions;

  static async fromKubeconfig({ path, flag }: NamedFile, clock: Clock): Promise<OutsideServer> {
    const endpoint = await readWebhookKubeconfig(path);
    try {
      return new OutsideServer(endpoint, clock);
    } catch (cause) {
      const fix = `correct the certificates and keys in the file of ${flag}`;
      throw new OperatorError(`cannot use the kubeconfig ${path}: ${messageOf(cause)}`, { fix, cause });
    }
  }

  constructor({ server, token, username, password, ...tls }: Partial<WebhookEndpoint>, clock: Clock) {
    this.#clock = clock;
    this.#url = new URL(server ?? "");
    this.#options = {
      ...urlToHttpOptions(this.#url),
      agent: agentFor(this.#url, tls),
      ...(username && { auth: `${username}:${password ?? ""}` }),
      headers: token ? { authorization: `Bearer ${token}` } : {},
    };
  }

  /** Posts the body, or else gets. A failure that may pass is tried again a few times. */
  async call(body: string | undefined, options: CallOptions): Promise<string> {
    const { timeoutMs, backoffMs: initialMs = 250, signal = NEVER } = options;
    const shownUrl = this.#url.origin + this.#url.pathname;
    for (let attempt = 1; ; attempt++) {
      try {
        return await callForText(this.#clock, {
          shownUrl,
          target: () => this.#options,
          body,
          timeoutMs,
          signal: options.signal,
        });
      } catch (error) {
        if (attempt === ATTEMPTS || !mayPass(error)) throw error;
      }
      await sleep(this.#clock, backoffMs({ initialMs, maxMs: Infinity }, attempt), signal);
    }
  }
}

function mayPass(error: unknown): boolean {
  if (error instanceof RefusalError) return error.status === 429 || error.status >= 500;
  return error instanceof Error && hasCode(error.cause, "ECONNRESET");
}

function agentFor(url: URL, { ca, cert, key, serverName, isUnverified }: Partial<WebhookEndpoint>): PlainAgent {
  // As in Go, no proxy is used for this machine itself.
  const isLocal = /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
  const shared = { keepAlive: true, timeout: IDLE_TIMEOUT_MS, ...(!isLocal && { proxyEnv: process.env }) };
  if (url.protocol === "http:") return new PlainAgent(shared);
  return new Agent({
    ...shared,
    secureContext: trustContext(ca && Buffer.from(ca).toString("base64"), { cert, key }),
    rejectUnauthorized: !isUnverified,
    ...(serverName && { checkServerIdentity: (_host, certificate) => checkServerIdentity(serverName, certificate) }),
  });
}
