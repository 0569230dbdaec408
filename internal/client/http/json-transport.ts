import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { APIGroupDiscovery, APIGroupDiscoveryList } from "../../api/generated/apidiscovery-v2.ts";
import type { Status } from "../../api/generated/meta-v1.ts";
import { goStructJson } from "../../api/go-json.ts";
import { deepFreeze, isRecord, parseJson } from "../../api/json.ts";
import { apiVersionOf, type KubeList, type Resource } from "../../api/object.ts";
import { StatusError } from "../../api/status.ts";
import { hasCode } from "../../errors/inspect.ts";
import { type Call, PATCH_MEDIA_TYPES, type Transport, type WatchEvent } from "../transport.ts";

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
export const DISCOVERY_TYPE = `${JSON_TYPE};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList`;

export interface JsonRequest {
  method: string;
  /** With its query. */
  path: string;
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  /** Whether the answer, once it has begun, may pause for any time. */
  mayStaySilent?: boolean;
}

export interface JsonResponse {
  code: number;
  body: Readable;
}

/** The API's calls as URLs and JSON, whichever connection carries them. */
export abstract class JsonTransport implements Transport {
  protected abstract send(request: JsonRequest): Promise<JsonResponse>;

  async call(call: Call): Promise<unknown> {
    const answer = await this.#json(requestOf(call));
    // Upstream prints an empty list of metadata as null.
    if (call.verb === "list") (answer as KubeList<object>).items ??= [];
    if (call.verb === "list" && !call.metadataOnly) addTypeMeta(answer as KubeList<object>, call.resource);
    return deepFreeze(answer);
  }

  async watch(call: Call, onEvent: (event: WatchEvent<unknown>) => void): Promise<void> {
    try {
      const stream = await this.#open({ ...requestOf(call), mayStaySilent: true });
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
      if (!call.signal?.aborted && !hasCode(error, "ERR_STREAM_PREMATURE_CLOSE", "ECONNRESET")) throw error;
    }
  }

  async discover(signal?: AbortSignal): Promise<APIGroupDiscovery[]> {
    const lists = await Promise.all(
      ["/api", "/apis"].map((path) => this.#json({ method: "GET", path, headers: { accept: DISCOVERY_TYPE }, signal })),
    );
    return (lists as APIGroupDiscoveryList[]).flatMap(({ items }) => items ?? []);
  }

  async #json(request: JsonRequest): Promise<unknown> {
    return parseJson(await text(await this.#open(request)));
  }

  async #open(request: JsonRequest): Promise<Readable> {
    const { code, body } = await this.send(request);
    if (code >= 300) throw refusalOf(code, await text(body));
    return body;
  }
}

function requestOf({ verb, resource, namespace, name, subresource, query, ...call }: Call): JsonRequest {
  const root = `${resource.group === "" ? "/api" : "/apis"}/${apiVersionOf(resource)}`;
  const scope = resource.namespaced && namespace ? ["namespaces", namespace] : [];
  const segments = [...scope, resource.plural, name, subresource].filter((segment) => segment !== undefined);
  const search = verb === "watch" ? new URLSearchParams([...query, ["watch", "true"]]) : query;
  const partial =
    verb === "list" || verb === "deletecollection" ? "PartialObjectMetadataList" : "PartialObjectMetadata";
  // Upstream keeps free-form JSON as it was sent, and takes other bytes for a change.
  const body = call.body === undefined ? undefined : goStructJson(call.body);
  // An aggregated server may have whole objects only.
  const accept = call.metadataOnly ? `${JSON_TYPE};g=meta.k8s.io;v=v1;as=${partial},${JSON_TYPE}` : JSON_TYPE;
  const contentType = call.patchType === undefined ? body && JSON_TYPE : PATCH_MEDIA_TYPES[call.patchType];
  return {
    method: METHODS[verb],
    path: `${root}/${segments.map(encodeURIComponent).join("/")}${search.size > 0 ? `?${search}` : ""}`,
    headers: { accept, ...(contentType && { "content-type": contentType }) },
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
