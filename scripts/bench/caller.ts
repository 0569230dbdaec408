import type { Endpoint } from "../../internal/client/http/kubeconfig.ts";
import { LeanConnection } from "./lean-connection.ts";

export const PROTOBUF = "application/vnd.kubernetes.protobuf";

/** One client of the load generator, on one connection. It decodes nothing, since it shares the cores with the server. */
export class Caller {
  readonly #connection: LeanConnection;
  readonly #headers: Record<string, string>;

  constructor({ server, ca, cert, key }: Endpoint, headers: Record<string, string> = {}) {
    this.#headers = { "user-agent": "bench", ...headers };
    this.#connection = new LeanConnection(server, { ca, cert, key });
  }

  /** Resolves with the answer's pieces, and rejects on a refusal. */
  call(method: string, path: string, body?: object, headers: Record<string, string> = {}): Promise<Buffer[]> {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    return this.#connection.call(
      { ":method": method, ":path": path, ...this.#headers, ...(body && { "content-type": type }), ...headers },
      body && Buffer.from(JSON.stringify(body)),
    );
  }

  async read<T>(path: string): Promise<T> {
    return JSON.parse(Buffer.concat(await this.call("GET", path)).toString());
  }

  /**
   * Resolves once the watch is open. Whenever the server ends it, as upstream does with a watcher that lags, it
   * begins again with the objects as they are.
   */
  watch(path: string, onData: (piece: Buffer) => void, after = ""): Promise<void> {
    const watching = `${path}${path.includes("?") ? "&" : "?"}watch=1&resourceVersion=${after}`;
    return new Promise((resolve, reject) => {
      this.#connection.request({ ":method": "GET", ":path": watching, ...this.#headers }, undefined, {
        onStart: (isSuccess) => (isSuccess ? resolve() : reject(new Error(`watching ${path} was refused`))),
        onData,
        onEnd: (error) => void (error ? Promise.reject(error) : this.watch(path, onData)),
      });
    });
  }
}

/** For `watch`: calls back with each event's line of JSON. */
export function inLines(onLine: (line: string) => void): (piece: Buffer) => void {
  let rest = "";
  return (piece) => {
    const lines = (rest + piece.toString("latin1")).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  };
}
