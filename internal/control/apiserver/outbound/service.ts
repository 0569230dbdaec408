import { SERVICE_NAME_LABEL } from "../../../api/endpoint-slice.ts";
import { SERVICES } from "../../../api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../api/generated/discovery-v1.ts";
import { StatusError, unavailableError } from "../../../api/status.ts";
import type { Cluster } from "../cluster.ts";
import type { Backend } from "./dial.ts";

export interface ServicePort {
  namespace: string;
  name: string;
  /** 443 if unset. */
  port?: number;
}

/**
 * One ready endpoint of the Service, at random, or the host that an ExternalName names. Going past the cluster IP
 * lets a server without an agent, and so without a service proxy, reach it.
 */
export function resolveService(cluster: Cluster, { namespace, name, port = 443 }: ServicePort): Backend {
  const service = cluster.cached(SERVICES).get({ namespace, name });
  if (service === undefined) throw new StatusError(404, "NotFound", `service "${name}" not found`);
  const { type, externalName = "", ports } = service.spec;
  if (type === "ExternalName") return { host: externalName, port };
  const servicePort = ports?.find((it) => it.port === port);
  if (servicePort === undefined) throw unavailableError(`no service port ${port} found for service "${name}"`);
  const ready = readyEndpoints(cluster, { namespace, name }, servicePort.name ?? "");
  const chosen = ready[Math.floor(Math.random() * ready.length)];
  if (chosen === undefined) throw unavailableError(`no endpoints available for service "${name}"`);
  return chosen;
}

/** The name that its serving certificate must hold. */
export function serverNameOf({ namespace, name }: ServicePort): string {
  return `${name}.${namespace}.svc`;
}

function readyEndpoints(cluster: Cluster, { namespace, name }: ServicePort, portName: string): Backend[] {
  const slices = cluster.cached(ENDPOINT_SLICES).list(namespace);
  return slices.flatMap(({ metadata, ports, endpoints }) => {
    if (metadata.labels?.[SERVICE_NAME_LABEL] !== name) return [];
    const port = ports?.find((it) => (it.name ?? "") === portName)?.port;
    if (port === undefined) return [];
    return (endpoints ?? []).flatMap(({ addresses, conditions, nodeName }) => {
      const host = addresses?.[0];
      return host === undefined || conditions.ready === false ? [] : [{ host, port, nodeName }];
    });
  });
}
