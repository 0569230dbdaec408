import { isRecord, type JsonObject, own } from "../../../api/json.ts";
import { unavailableError } from "../../../api/status.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { V2Part } from "../openapi/documents.ts";
import { encodeV2 } from "../openapi/v2-protobuf.ts";
import type { Caller } from "../registry/served-kind.ts";
import type { RemoteApi, RemoteOpenApi } from "./api-services.ts";
import { fetchDocument } from "./fetch.ts";
import { availableBackendOf } from "./front-proxy.ts";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch"];

/** Looks at what an aggregated server publishes. What it cannot give now stays as it was last seen. */
export async function refreshOpenApi(remote: RemoteApi, last: RemoteOpenApi, caller: Caller): Promise<RemoteOpenApi> {
  const keep = (error: unknown): undefined => {
    caller.cluster.log.debug("cannot read the OpenAPI of an APIService", { name: remote.metadata.name, error });
  };
  const [v2 = last.v2, v3Hash = last.v3Hash] = await Promise.all([
    fetchV2(remote, last.v2, caller).catch(keep),
    fetchV3Hash(remote, caller).catch(keep),
  ]);
  return { v2, v3Hash };
}

/** Asked for each time, and not kept. */
export async function fetchV3(remote: RemoteApi, caller: Caller): Promise<Buffer> {
  availableBackendOf(caller.cluster, remote);
  try {
    const fetched = await fetchDocument(remote, { path: `/openapi/v3${rootOf(remote)}` }, caller);
    fetched.json();
    return fetched.bytes;
  } catch (error) {
    throw unavailableError(`cannot read the OpenAPI of the APIService ${remote.metadata.name}: ${messageOf(error)}`);
  }
}

async function fetchV3Hash(remote: RemoteApi, caller: Caller): Promise<string | undefined> {
  const index = recordOf((await fetchDocument(remote, { path: "/openapi/v3" }, caller)).json());
  const { serverRelativeURL: url } = recordOf(own(recordOf(index.paths), rootOf(remote).slice(1)));
  return typeof url === "string" ? (new URLSearchParams(url.split("?")[1]).get("hash") ?? "") : undefined;
}

async function fetchV2(remote: RemoteApi, last: RemoteOpenApi["v2"], caller: Caller): Promise<RemoteOpenApi["v2"]> {
  const headers = last?.etag === undefined ? undefined : { "if-none-match": last.etag };
  const fetched = await fetchDocument(remote, { path: "/openapi/v2", headers }, caller);
  if (fetched.code === 304) return last;
  const part = partUnder(rootOf(remote), recordOf(fetched.json()));
  // One that cannot be encoded would spoil the whole cluster's document.
  encodeV2({ swagger: "", info: { title: "", version: "" }, securityDefinitions: {}, ...part });
  return { etag: fetched.etag, json: Buffer.from(JSON.stringify(part)) };
}

/** Its own paths, with their parameters in place, and the definitions that they lead to. */
function partUnder(root: string, document: JsonObject): V2Part {
  const resolve = (parameter: unknown): unknown => {
    const { $ref } = recordOf(parameter);
    return typeof $ref === "string" ? own(recordOf(document.parameters), $ref.replace("#/parameters/", "")) : parameter;
  };
  const operationsOf = (item: JsonObject) =>
    METHODS.filter((method) => isRecord(item[method])).map((method) => {
      const operation = recordOf(item[method]);
      const parameters = [item.parameters ?? [], operation.parameters ?? []].flat().map(resolve);
      return [method, { responses: {}, ...operation, parameters }];
    });
  const ownPaths = Object.entries(recordOf(document.paths)).filter(([path]) => `${path}/`.startsWith(`${root}/`));
  const paths = Object.fromEntries(
    ownPaths.map(([path, item]) => [path, Object.fromEntries(operationsOf(recordOf(item)))]),
  );
  const names = new Set(referencesIn(paths));
  const definitions = recordOf(document.definitions);
  // Each definition adds those that it names to the set being walked.
  for (const name of names) for (const other of referencesIn(own(definitions, name))) names.add(other);
  const used = Object.entries(definitions).filter(([name]) => names.has(name));
  // A dangling reference makes kubectl refuse the whole document.
  if (used.length < names.size) throw new Error("it refers to a definition that it lacks");
  return { paths, definitions: Object.fromEntries(used) } as V2Part;
}

function referencesIn(value: unknown): string[] {
  const references = JSON.stringify(value ?? null).matchAll(/[{,]"\$ref":"#\/definitions\/([^"]*)"/g);
  return Array.from(references, ([, name = ""]) => name);
}

function rootOf({ spec }: RemoteApi): string {
  return `/apis/${spec.group}/${spec.version}`;
}

function recordOf(value: unknown): JsonObject {
  return isRecord(value) ? value : {};
}
