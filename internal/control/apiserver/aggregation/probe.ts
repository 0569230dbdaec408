import { SERVICE_NAME_LABEL } from "../../../api/endpoint-slice.ts";
import type { APIResourceDiscovery } from "../../../api/generated/apidiscovery-v2.ts";
import { SERVICES } from "../../../api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../api/generated/discovery-v1.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { Cluster } from "../cluster.ts";
import { resolveService } from "../outbound/service.ts";
import type { Caller } from "../registry/served-kind.ts";
import type { RemoteApi } from "./api-services.ts";
import { type Fetched, fetchDocument } from "./fetch.ts";
import { discoverResources } from "./remote-discovery.ts";

export { refreshOpenApi } from "./remote-openapi.ts";

/** The `Available` condition, and what the server offers if that could be read. */
export interface Verdict {
  status: "True" | "False";
  reason: string;
  message: string;
  resources?: APIResourceDiscovery[];
}

// Each goes to an endpoint at random, so one replica that is down seldom fails the API.
const ATTEMPTS = 5;

export async function probe(remote: RemoteApi, caller: Caller): Promise<Verdict> {
  const fault = faultOfService(caller.cluster, remote);
  if (fault !== undefined) return { status: "False", reason: fault[0], message: fault[1] };
  const { group, version, service } = remote.spec;
  const path = `/apis/${group}/${version}`;
  let list: Fetched;
  try {
    list = await firstAnswer(remote, path, caller);
  } catch (error) {
    caller.signal.throwIfAborted();
    const url = `https://${service.name}.${service.namespace}.svc:${service.port}${path}`;
    const message = `failing or missing response from ${url}: ${messageOf((error as AggregateError).errors[0])}`;
    return { status: "False", reason: "FailedDiscoveryCheck", message };
  }
  const resources = await discoverResources(remote, list, caller).catch(() => undefined);
  return { status: "True", reason: "Passed", message: "all checks passed", resources };
}

/** One attempt, and the others together only if it fails. Rejects with an `AggregateError`. */
function firstAnswer(remote: RemoteApi, path: string, caller: Caller): Promise<Fetched> {
  const attempt = async (): Promise<Fetched> => {
    const fetched = await fetchDocument(remote, { path }, caller);
    if (fetched.code < 200 || fetched.code > 299) throw new Error(`bad status: ${fetched.code}`);
    return fetched;
  };
  return attempt().catch(() => Promise.any(Array.from({ length: ATTEMPTS - 1 }, attempt)));
}

function faultOfService(cluster: Cluster, { spec }: RemoteApi): [reason: string, message: string] | undefined {
  const { namespace = "", name = "", port } = spec.service;
  const subject = `service/${name} in "${namespace}"`;
  const service = cluster.cached(SERVICES).get({ namespace, name });
  if (service === undefined) return ["ServiceNotFound", `${subject} is not present`];
  if (service.spec.type === "ExternalName") return undefined;
  const servicePort = service.spec.ports?.find((it) => it.port === port);
  if (servicePort === undefined) return ["ServicePortError", `${subject} is not listening on port ${port}`];
  const slices = cluster.cached(ENDPOINT_SLICES).list(namespace);
  if (!slices.some(({ metadata }) => metadata.labels?.[SERVICE_NAME_LABEL] === name)) {
    return ["EndpointsNotFound", `cannot find endpointslices for ${subject}`];
  }
  try {
    resolveService(cluster, { namespace, name, port });
    return undefined;
  } catch {
    return [
      "MissingEndpoints",
      `endpointslices for ${subject} have no addresses with port name "${servicePort.name ?? ""}"`,
    ];
  }
}
