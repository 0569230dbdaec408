import { Readable } from "node:stream";
import type { User } from "../../../api/user.ts";
import { type JsonRequest, type JsonResponse, JsonTransport } from "../../../client/http/json-transport.ts";
import { ask } from "../../resources/core/connect/backend.ts";
import type { Cluster } from "../cluster.ts";
import type { RemoteApi } from "./api-services.ts";
import { availableBackendOf, identityHeaders } from "./front-proxy.ts";

const SILENCE_LIMIT_MS = 30_000;

/** How a component in this process reaches an aggregated server, under its own name. Authorise each call first. */
export class RemoteTransport extends JsonTransport {
  readonly #cluster: Cluster;
  readonly #remote: RemoteApi;
  readonly #identity: { user: User; userAgent: string };

  constructor(cluster: Cluster, remote: RemoteApi, identity: { user: User; userAgent: string }) {
    super();
    this.#cluster = cluster;
    this.#remote = remote;
    this.#identity = identity;
  }

  protected async send({ method, path, headers, body, signal, mayStaySilent }: JsonRequest): Promise<JsonResponse> {
    const cluster = this.#cluster;
    const backend = availableBackendOf(cluster, this.#remote);
    const { user, userAgent } = this.#identity;
    const length: Record<string, string> =
      body === undefined ? {} : { "content-length": String(Buffer.byteLength(body)) };
    const request = {
      method,
      path,
      headers: { ...headers, ...length, "user-agent": userAgent, ...identityHeaders(user) },
      body: body === undefined ? undefined : Readable.from([body]),
    };
    const deadline = new AbortController();
    const cancel = cluster.clock.after(SILENCE_LIMIT_MS, () =>
      deadline.abort(new Error(`the APIService ${this.#remote.metadata.name} did not answer in time`)),
    );
    try {
      const caller = { cluster, signal: AbortSignal.any([deadline.signal, ...(signal ? [signal] : [])]) };
      const { response, socket } = await ask(backend, request, caller);
      socket?.destroy();
      if (mayStaySilent) cancel();
      else response.once("close", cancel);
      return { code: response.statusCode ?? 0, body: response };
    } catch (error) {
      cancel();
      throw error;
    }
  }
}
