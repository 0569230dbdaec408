import type { APIResourceDiscovery } from "../../../api/generated/apidiscovery-v2.ts";
import { API_SERVICES, type APIService, type ServiceReference } from "../../../api/generated/apiregistration-v1.ts";
import { RESOURCE_FACTS } from "../../../api/schema.ts";
import type { Cluster } from "../cluster.ts";

interface GroupVersion {
  group?: string;
  version?: string;
}

/** An APIService whose requests go to another server. */
export type RemoteApi = APIService & { spec: { service: ServiceReference } };

/** What such a server has last been seen to serve. */
export interface Offer {
  /** Undefined if the last attempt to ask failed. */
  resources: APIResourceDiscovery[] | undefined;
  openApi: RemoteOpenApi;
}

export interface RemoteOpenApi {
  /** Its paths and definitions, kept as JSON until someone asks for the cluster's document. */
  v2?: { etag: string | undefined; json: Buffer };
  v3Hash?: string;
}

const nameOf = ({ group = "", version = "" }: GroupVersion): string => `${version}.${group}`;

// The server and its components depend on these, so no APIService takes one away.
const BUILT_IN = new Set(RESOURCE_FACTS.map(nameOf));

/** The cluster's APIServices, kept decoded since every request looks here. */
export class ApiServices {
  /** By the name of a remote API. */
  readonly offers = new Map<string, Offer>();
  readonly #all = new Map<string, APIService>();

  constructor(cluster: Cluster) {
    cluster.cached(API_SERVICES).subscribe(({ current, object: { metadata } }) => {
      if (current === undefined) this.#all.delete(metadata.name);
      else this.#all.set(metadata.name, current);
      if (current?.spec.service === undefined) this.offers.delete(metadata.name);
    });
  }

  get remotes(): RemoteApi[] {
    return [...this.#all.values()].filter(isRemote);
  }

  get(groupVersion: GroupVersion): APIService | undefined {
    // A name ends its version at the first dot, whatever the URL took for the version.
    return groupVersion.version?.includes(".") ? undefined : this.#all.get(nameOf(groupVersion));
  }

  remote(groupVersion: GroupVersion): RemoteApi | undefined {
    const apiService = this.get(groupVersion);
    return apiService !== undefined && isRemote(apiService) ? apiService : undefined;
  }
}

export function apiServicesOf(cluster: Cluster): ApiServices {
  return cluster.shared(index);
}

const index = (cluster: Cluster): ApiServices => new ApiServices(cluster);

export function isRemote(apiService: APIService): apiService is RemoteApi {
  return apiService.spec.service !== undefined && !BUILT_IN.has(apiService.metadata.name);
}
