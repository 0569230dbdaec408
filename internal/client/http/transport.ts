import { PassThrough, type Readable } from "node:stream";
import { Connections } from "./connections.ts";
import { type JsonRequest, type JsonResponse, JsonTransport } from "./json-transport.ts";
import type { Endpoint } from "./kubeconfig.ts";

// A little longer than the server's own limit, so that its answer comes first if it can give one.
const SILENCE_LIMIT_MS = 70_000;

/** Reaches any Kubernetes API server, by JSON over HTTP/2. */
export class HttpTransport extends JsonTransport {
  readonly #connections: Connections;
  readonly #basePath: string;
  readonly #headers: Record<string, string>;

  constructor(endpoint: Endpoint, headers: Record<string, string>, connections = new Connections(endpoint)) {
    super();
    this.#connections = connections;
    this.#basePath = new URL(endpoint.server).pathname.replace(/\/$/, "");
    this.#headers = endpoint.token === undefined ? headers : { ...headers, authorization: `Bearer ${endpoint.token}` };
  }

  protected async send({ method, path, headers, body, signal, mayStaySilent }: JsonRequest): Promise<JsonResponse> {
    const all = { ...this.#headers, ...headers, ":method": method, ":path": this.#basePath + path };
    const stream = this.#connections.request(all, body, signal);
    stream.setTimeout(SILENCE_LIMIT_MS, () => stream.destroy(new Error("the API server did not answer in time")));
    const code = await new Promise<number>((resolve, reject) => {
      stream.once("response", (answer) => resolve(answer[":status"] ?? 0));
      stream.on("error", reject);
      stream.once("close", () => reject(new Error("the API server closed the connection")));
    });
    if (mayStaySilent && code < 300) stream.setTimeout(0);
    return { code, body: bodyOf(stream) };
  }
}

/** An HTTP/2 stream is `closed` once its last frame is in, read or not, and Node's readers take that for a cut. */
export function bodyOf(stream: Readable): Readable {
  const body = new PassThrough();
  const follow = (): void => void (stream.readableEnded || body.destroy(stream.errored ?? undefined));
  // Whoever reads the body gets its error, however late.
  body.on("error", () => {}).once("close", () => stream.destroy());
  if (stream.destroyed) follow();
  else stream.once("close", follow).pipe(body);
  return body;
}
