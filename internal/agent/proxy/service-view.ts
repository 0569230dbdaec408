import { SERVICE_NAME_LABEL } from "../../api/endpoint-slice.ts";
import { SERVICES, type Service } from "../../api/generated/core-v1.ts";
import { ENDPOINT_SLICES, type EndpointSlice } from "../../api/generated/discovery-v1.ts";
import { SERVICE_CIDRS, type ServiceCIDR } from "../../api/generated/networking-v1.ts";
import { type Key, keyText } from "../../api/object.ts";
import { allSynced, type Informer, type Informers } from "../../client/informer.ts";
import { type Cidr, parseCidr } from "../../net/ip.ts";

/** What the proxy and DNS both know of the cluster. */
export interface ServiceView {
  services: Informer<Service>;
  slices: Informer<EndpointSlice>;
  cidrs: Informer<ServiceCIDR>;
  slicesOf(service: Key): EndpointSlice[];
  serviceRanges(): Cidr[];
  synced(signal: AbortSignal): Promise<unknown>;
}

export function watchServices(informers: Informers): ServiceView {
  const [services, slices, cidrs] = [
    informers.of(SERVICES),
    informers.of(ENDPOINT_SLICES),
    informers.of(SERVICE_CIDRS),
  ];
  const byService = slices.index((slice) => [keyText(serviceOf(slice))]);
  return {
    services,
    slices,
    cidrs,
    slicesOf: (service) => byService(keyText(service)),
    serviceRanges: () => cidrs.list().flatMap(({ spec }) => spec.cidrs?.flatMap((text) => parseCidr(text) ?? []) ?? []),
    synced: (signal) => allSynced([services, slices, cidrs], signal),
  };
}

/** The name is empty for a slice that belongs to no Service. */
export function serviceOf({ metadata }: EndpointSlice): Required<Key> {
  return { namespace: metadata.namespace, name: metadata.labels?.[SERVICE_NAME_LABEL] ?? "" };
}

/** None for a headless or ExternalName Service. */
export function clusterIpsOf({ spec }: Service): string[] {
  return (spec.clusterIPs ?? [spec.clusterIP ?? ""]).filter((address) => address !== "" && address !== "None");
}
