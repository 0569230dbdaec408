import type { Key, KubeObject, Resource } from "../../api/object.ts";
import { authenticatedUser, MASTERS_GROUP, type User } from "../../api/user.ts";
import type { Client } from "../../client/client.ts";
import type { Change } from "../../client/informer.ts";
import type { Clock } from "../../clock/clock.ts";
import type { ApiServerGate } from "../../config/apiserver-arguments.ts";
import type { ServiceAccountArguments } from "../../config/authentication-arguments.ts";
import type { ServingArguments } from "../../config/serving-arguments.ts";
import type { Store } from "../../kine/store.ts";
import type { Logger } from "../../log/logger.ts";
import type { Cidr } from "../../net/ip.ts";
import type { Credential } from "../../pki/credential.ts";
import type { Authentication } from "./authn/authentication.ts";
import type { Access, Decision } from "./authz/authorizer.ts";
import type { Authorization } from "./authz/chain.ts";

export const SERVER_USER = authenticatedUser("system:apiserver", MASTERS_GROUP);

/** One collection in the watch cache. It holds every write that this server has acknowledged. Objects are frozen. */
export interface Cached<T> {
  get(key: Key): T | undefined;
  list(namespace?: string): T[];
  /** Calls back for each object that is here now, then for every change. */
  subscribe(listener: (change: Change<T>) => void): () => void;
  /** Calls back for every change, and decodes nothing. */
  onWrite(listener: () => void): () => void;
}

export interface ClusterSettings {
  /** One range, or one of each family. The first is the primary. */
  serviceCidrs: readonly Cidr[];
  nodePortRange: { first: number; last: number };
  /** Where pods reach this server and the others: the endpoints of `default/kubernetes`. */
  advertise: { address: string; port: number; others?: readonly string[] };
  /** The audiences are those that this server accepts in any token. */
  serviceAccounts: ServiceAccountArguments & { audiences: string[] };
  serving: ServingArguments;
  disabledGates: ReadonlySet<ApiServerGate>;
  /** Which other parts of the control plane are in this process. */
  runs: { scheduler: boolean; controllers: boolean };
  /** In PEM. */
  credentials: {
    serverCa: string;
    clientCa: string;
    requestHeaderCa: string;
    serviceAccountKey: string;
    /** These two are renewed while the server runs. */
    readonly kubeletClient: Credential;
    readonly authProxyClient: Credential;
  };
}

/** What strategies, admission plugins and authorizers know of the server that they are part of. */
export interface Cluster {
  readonly settings: ClusterSettings;
  readonly authentication: Authentication;
  readonly authorization: Authorization;
  readonly clock: Clock;
  readonly log: Logger;
  /** The server's own, with every right. Its calls go through admission like any other. */
  readonly client: Client;
  /** For the few records that are no resource, such as the node ports in use. */
  readonly store: Store;
  /** The built-in resources that `runtime-config` leaves on. */
  readonly served: readonly Resource[];
  cached<T extends KubeObject>(resource: Resource<T>): Cached<T>;
  authorize(user: User, access: Access): Promise<Decision>;
  /** The one value that `make` gives for this server, made on first use: for state such as an allocator. */
  shared<T>(make: (cluster: Cluster) => T): T;
}

/** One request, as strategies and admission plugins see it. */
export interface RequestContext {
  readonly cluster: Cluster;
  readonly user: User;
  /** The name in the URL. Empty when creating by POST. */
  readonly name: string;
  readonly dryRun: boolean;
  readonly signal: AbortSignal;
  /** Adds a `Warning` header to the answer. */
  warn(message: string): void;
}
