import type { DeleteOptions } from "../api/generated/meta-v1.ts";
import type { Draft, Key, KubeList, KubeObject, Resource } from "../api/object.ts";
import { preferredResources, staleVersions } from "./discovery.ts";
import type { Call, PatchType, ServedResource, Transport, WatchEvent } from "./transport.ts";

export interface CallOptions {
  signal?: AbortSignal;
  subresource?: string;
}

export interface GetOptions extends CallOptions {
  /** For an API with query parameters of its own, such as that of custom metrics. */
  parameters?: Record<string, string | undefined>;
}

export interface WriteOptions extends CallOptions {
  dryRun?: boolean;
  fieldManager?: string;
}

export interface Selection {
  /** All namespaces when unset. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Objects come with `metadata` alone, which spares decoding them. */
  metadataOnly?: boolean;
}

export interface ListOptions extends Selection {
  signal?: AbortSignal;
  resourceVersion?: string;
  limit?: number;
  continue?: string;
}

export interface WatchOptions extends Selection {
  signal: AbortSignal;
  resourceVersion?: string;
  allowWatchBookmarks?: boolean;
}

export type Patch =
  { type: Exclude<PatchType, "apply">; body: unknown } | { type: "apply"; body: unknown; force?: boolean };

export type DeleteCallOptions = Pick<DeleteOptions, "gracePeriodSeconds" | "preconditions" | "propagationPolicy"> &
  Pick<WriteOptions, "signal" | "dryRun">;

/**
 * All that the scheduler, the controllers and the agent know of the cluster. A refusal is thrown as a `StatusError`.
 * What comes back is frozen and may be shared: `clone` it to change it.
 */
export class Client {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  get<T>(resource: Resource<T>, key: Key, options: GetOptions = {}): Promise<T> {
    return this.#call({ verb: "get", ...target(resource, key, options), query: queryOf(options.parameters ?? {}) });
  }

  list<T>(resource: Resource<T>, options: ListOptions = {}): Promise<KubeList<T>> {
    const { namespace, metadataOnly, signal, ...parameters } = options;
    return this.#call({ verb: "list", resource, namespace, metadataOnly, signal, query: queryOf(parameters) });
  }

  /** Resolves when the server ends the watch or the signal aborts. Most callers want an informer instead. */
  watch<T>(resource: Resource<T>, options: WatchOptions, onEvent: (event: WatchEvent<T>) => void): Promise<void> {
    const { namespace, metadataOnly, signal, ...parameters } = options;
    const call: Call = { verb: "watch", resource, namespace, metadataOnly, signal, query: queryOf(parameters) };
    return this.#transport.watch(call, onEvent as (event: WatchEvent<unknown>) => void);
  }

  create<T extends KubeObject>(resource: Resource<T>, body: NoInfer<Draft<T>>, options: WriteOptions = {}): Promise<T> {
    const { namespace } = metadataOf(body);
    return this.#call({
      verb: "create",
      resource,
      namespace,
      body,
      signal: options.signal,
      query: writeQuery(options),
    });
  }

  /** Posts to a subresource that takes a kind of its own, such as a pod's `binding` or an account's `token`. */
  createOn<Body, Answer = Body>(
    resource: Resource<unknown>,
    key: Key,
    body: NoInfer<Draft<Body>>,
    options: WriteOptions & { subresource: string },
  ): Promise<Answer> {
    return this.#call({ verb: "create", ...target(resource, key, options), body, query: writeQuery(options) });
  }

  /** With `metadata.resourceVersion` set, a stale object is refused with a `Conflict`. */
  update<T extends KubeObject>(resource: Resource<T>, body: NoInfer<Draft<T>>, options: WriteOptions = {}): Promise<T> {
    const { namespace, name = "" } = metadataOf(body);
    return this.#call({
      verb: "update",
      ...target(resource, { namespace, name }, options),
      body,
      query: writeQuery(options),
    });
  }

  patch<T>(resource: Resource<T>, key: Key, patch: Patch, options: WriteOptions = {}): Promise<T> {
    const query = writeQuery(options);
    if (patch.type === "apply" && patch.force === true) query.set("force", "true");
    return this.#call({
      verb: "patch",
      ...target(resource, key, options),
      body: patch.body,
      patchType: patch.type,
      query,
    });
  }

  /** Resolves with the object if the server returns it, as it does for a pod and for any object that lingers. */
  async delete<T>(resource: Resource<T>, key: Key, options: DeleteCallOptions = {}): Promise<T | undefined> {
    const call: Call = {
      verb: "delete",
      ...target(resource, key, options),
      query: queryOf({}),
      body: deleteBody(options),
    };
    const answer = await this.#call<{ kind?: string }>(call);
    return answer.kind === "Status" ? undefined : (answer as T);
  }

  async deleteCollection(resource: Resource<unknown>, options: Selection & DeleteCallOptions = {}): Promise<void> {
    const { namespace, labelSelector, fieldSelector, metadataOnly, signal } = options;
    const query = queryOf({ labelSelector, fieldSelector });
    const body = deleteBody(options);
    await this.#call({ verb: "deletecollection", resource, namespace, metadataOnly, signal, query, body });
  }

  /** Each resource that the server has, once, in its preferred version. */
  async discover(signal?: AbortSignal): Promise<ServedResource[]> {
    return (await this.survey(signal)).resources;
  }

  /** As `discover`, with the versions whose resources are unknown since their aggregated server is down. */
  async survey(signal?: AbortSignal): Promise<{ resources: ServedResource[]; staleVersions: string[] }> {
    const groups = await this.#transport.discover(signal);
    return { resources: preferredResources(groups), staleVersions: staleVersions(groups) };
  }

  /** The same client, except that `check` runs before each call and may throw. */
  guardedBy(check: () => void): Client {
    const transport = this.#transport;
    const checked = async <T>(send: () => Promise<T>): Promise<T> => {
      check();
      return await send();
    };
    return new Client({
      call: (call) => checked(() => transport.call(call)),
      watch: (call, onEvent) => transport.watch(call, onEvent),
      discover: (signal) => transport.discover(signal),
    });
  }

  #call<T>(call: Call): Promise<T> {
    return this.#transport.call(call) as Promise<T>;
  }
}

function target(resource: Resource<unknown>, { namespace, name }: Key, { subresource, signal }: CallOptions) {
  return { resource, namespace, name, subresource, signal };
}

function metadataOf(body: unknown): Partial<Key> {
  return (body as { metadata?: Partial<Key> }).metadata ?? {};
}

function writeQuery({ dryRun, fieldManager }: WriteOptions): URLSearchParams {
  return queryOf({ dryRun: dryRun ? "All" : undefined, fieldManager });
}

function deleteBody({
  gracePeriodSeconds,
  preconditions,
  propagationPolicy,
  dryRun,
}: DeleteCallOptions): DeleteOptions {
  return { gracePeriodSeconds, preconditions, propagationPolicy, dryRun: dryRun ? ["All"] : undefined };
}

function queryOf(parameters: Record<string, string | number | boolean | undefined>): URLSearchParams {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== undefined) query.set(name, String(value));
  }
  return query;
}
