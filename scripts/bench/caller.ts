import { once } from "node:events";
import type { ClientHttp2Stream } from "node:http2";
import { Connections } from "../../internal/client/http/connections.ts";
import type { Endpoint } from "../../internal/client/http/kubeconfig.ts";

export const PROTOBUF = "application/vnd.kubernetes.protobuf";

/** One client of the load generator. It decodes nothing, since it shares the cores with the server. */
export class Caller {
  readonly #connections: Connections;
  readonly #headers: Record<string, string>;

  constructor(endpoint: Endpoint, headers: Record<string, string> = {}) {
    this.#headers = { "user-agent": "bench", ...headers };
    this.#connections = new Connections(endpoint);
  }

  /** Resolves with the answer's pieces, and rejects on a refusal. */
  call(method: string, path: string, body?: object, headers: Record<string, string> = {}): Promise<Buffer[]> {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const all = {
      ":method": method,
      ":path": path,
      ...this.#headers,
      ...(body && { "content-type": type }),
      ...headers,
    };
    const stream = this.#connections.request(all, body && JSON.stringify(body));
    return new Promise((resolve, reject) => {
      const pieces: Buffer[] = [];
      let status = 0;
      stream.on("response", (answer) => {
        status = answer[":status"] ?? 0;
      });
      stream.on("data", (piece: Buffer) => pieces.push(piece)).on("error", reject);
      stream.on("end", () => {
        if (status >= 200 && status < 300) resolve(pieces);
        else reject(new Error(`${method} ${path} gave ${status}: ${Buffer.concat(pieces)}`));
      });
    });
  }

  async read<T>(path: string): Promise<T> {
    return JSON.parse(Buffer.concat(await this.call("GET", path)).toString());
  }

  /** As `watch`, from the start again whenever the server ends it, as upstream does with a watcher that lags. */
  async keepWatching(path: string, onEvent: (line: string) => void): Promise<void> {
    (await this.watch(path, onEvent)).once("end", () => void this.keepWatching(path, onEvent));
  }

  /** Resolves once the watch is open. Each event comes as its line of JSON. */
  async watch(path: string, onEvent: (line: string) => void): Promise<ClientHttp2Stream> {
    const stream = this.#connections.request({ ":path": `${path}&watch=1`, ...this.#headers }, undefined);
    let rest = "";
    stream.on("data", (piece: Buffer) => {
      const lines = (rest + piece.toString("latin1")).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) onEvent(line);
    });
    const [answer] = await once(stream, "response");
    if (answer[":status"] !== 200) throw new Error(`watching ${path} gave ${answer[":status"]}`);
    return stream;
  }
}
