import type { ClientHttp2Stream } from "node:http2";
import { text } from "node:stream/consumers";
import type { APIGroupDiscoveryList } from "../../api/generated/apidiscovery-v2.ts";
import type { Status } from "../../api/generated/meta-v1.ts";
import { goStructJson } from "../../api/go-json.ts";
import { deepFreeze, isRecord, parseJson } from "../../api/json.ts";
import { apiVersionOf, type KubeList, type Resource } from "../../api/object.ts";
import { StatusError } from "../../api/status.ts";
import { hasCode } from "../../errors/inspect.ts";
import { preferredResources } from "../discovery.ts";
import { type Call, PATCH_MEDIA_TYPES, type ServedResource, type Transport, type WatchEvent } from "../transport.ts";
import { Connections } from "./connections.ts";
import type { Endpoint } from "./kubeconfig.ts";

const METHODS = {
  get: "GET",
  list: "GET",
  watch: "GET",
  create: "POST",
  update: "PUT",
  patch: "PATCH",
  delete: "DELETE",
  deletecollection: "DELETE",
} satisfies Record<Call["verb"], string>;

const JSON_TYPE = "application/json";
const DISCOVERY_TYPE = `${JSON_TYPE};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList`;
// A little longer than the server's own limit, so that its answer comes first if it can give one.
const SILENCE_LIMIT_MS = 70_000;

interface Exchange {
  method: string;
  path: string;
  accept: string;
  contentType?: string;
  body?: string;
  signal?: AbortSignal;
  mayStaySilent?: boolean;
}

/** Reaches any Kubernetes API server, by JSON over HTTP/2. */
export class HttpTransport implements Transport {
  readonly #connections: Connections;
  readonly #basePath: string;
  readonly #headers: Record<string, string>;

  constructor(endpoint: Endpoint, headers: Record<string, string>, connections = new Connections(endpoint)) {
    this.#connections = connections;
    this.#basePath = new URL(endpoint.server).pathname.replace(/\/$/, "");
    this.#headers = endpoint.token === undefined ? headers : { ...headers, authorization: `Bearer ${endpoint.token}` };
  }

  async call(call: Call): Promise<unknown> {
    const answer = await this.#json(exchangeOf(call));
    // Upstream prints an empty list of metadata as null.
    if (call.verb === "list") (answer as KubeList<object>).items ??= [];
    if (call.verb === "list" && !call.metadataOnly) addTypeMeta(answer as KubeList<object>, call.resource);
    return deepFreeze(answer);
  }

  async watch(call: Call, onEvent: (event: WatchEvent<unknown>) => void): Promise<void> {
    try {
      const stream = await this.#send({ ...exchangeOf(call), mayStaySilent: true });
      let partial = "";
      for await (const chunk of stream.setEncoding("utf8") as AsyncIterable<string>) {
        const lines = chunk.split("\n");
        lines[0] = partial + lines[0];
        partial = lines.pop() ?? "";
        for (const line of lines) {
          const event = parseJson(line) as WatchEvent<unknown> | { type: "ERROR"; object: Status };
          if (event.type === "ERROR") throw StatusError.fromStatus(event.object);
          onEvent(deepFreeze(event));
        }
      }
    } catch (error) {
      // A watch that the server cuts off has ended like any other: no event was lost, and the caller watches again.
      if (!call.signal?.aborted && !hasCode(error, "ERR_STREAM_PREMATURE_CLOSE")) throw error;
    }
  }

  async discover(signal?: AbortSignal): Promise<ServedResource[]> {
    const lists = await Promise.all(
      ["/api", "/apis"].map((path) => this.#json({ method: "GET", path, accept: DISCOVERY_TYPE, signal })),
    );
    return preferredResources((lists as APIGroupDiscoveryList[]).flatMap(({ items }) => items ?? []));
  }

  async #json(exchange: Exchange): Promise<unknown> {
    return parseJson(await text(await this.#send(exchange)));
  }

  async #send({
    method,
    path,
    accept,
    contentType,
    body,
    signal,
    mayStaySilent,
  }: Exchange): Promise<ClientHttp2Stream> {
    const headers = {
      ...this.#headers,
      ":method": method,
      ":path": this.#basePath + path,
      accept,
      "content-type": contentType,
    };
    const stream = this.#connections.request(headers, body, signal);
    stream.setTimeout(SILENCE_LIMIT_MS, () => stream.destroy(new Error("the API server did not answer in time")));
    const code = await new Promise<number>((resolve, reject) => {
      stream.once("response", (answer) => resolve(answer[":status"] ?? 0));
      stream.on("error", reject);
      stream.once("close", () => reject(new Error("the API server closed the connection")));
    });
    if (code >= 300) throw refusalOf(code, await text(stream));
    if (mayStaySilent) stream.setTimeout(0);
    return stream;
  }
}

function exchangeOf({ verb, resource, namespace, name, subresource, query, ...call }: Call): Exchange {
  const root = `${resource.group === "" ? "/api" : "/apis"}/${apiVersionOf(resource)}`;
  const scope = resource.namespaced && namespace ? ["namespaces", namespace] : [];
  const segments = [...scope, resource.plural, name, subresource].filter((segment) => segment !== undefined);
  const search = verb === "watch" ? new URLSearchParams([...query, ["watch", "true"]]) : query;
  const partial =
    verb === "list" || verb === "deletecollection" ? "PartialObjectMetadataList" : "PartialObjectMetadata";
  // Upstream keeps free-form JSON as it was sent, and takes other bytes for a change.
  const body = call.body === undefined ? undefined : goStructJson(call.body);
  return {
    method: METHODS[verb],
    path: `${root}/${segments.map(encodeURIComponent).join("/")}${search.size > 0 ? `?${search}` : ""}`,
    accept: call.metadataOnly ? `${JSON_TYPE};g=meta.k8s.io;v=v1;as=${partial}` : JSON_TYPE,
    contentType: call.patchType === undefined ? body && JSON_TYPE : PATCH_MEDIA_TYPES[call.patchType],
    body,
    signal: call.signal,
  };
}

// A list's items come without these, but the same objects have them in a watch.
function addTypeMeta(list: KubeList<object>, resource: Resource<unknown>): void {
  list.items = list.items.map((item) => ({ kind: resource.kind, apiVersion: apiVersionOf(resource), ...item }));
}

function refusalOf(code: number, body: string): StatusError {
  try {
    const status = parseJson(body);
    if (isRecord(status) && status.kind === "Status") return StatusError.fromStatus({ metadata: {}, code, ...status });
  } catch {
    // A proxy in between may answer in any format.
  }
  return new StatusError(code, "", `the API server answered ${code}: ${body.slice(0, 200).trim()}`);
}
