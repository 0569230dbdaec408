import type { APIGroupDiscovery } from "../../api/generated/apidiscovery-v2.ts";
import type { KubeObject } from "../../api/object.ts";
import { badRequestError } from "../../api/status.ts";
import type { User } from "../../api/user.ts";
import { type Call, PATCH_MEDIA_TYPES, type Transport, type WatchEvent } from "../../client/transport.ts";
import { loopTurn } from "../../lifecycle/loop-turn.ts";
import { apiServicesOf, type RemoteApi } from "./aggregation/api-services.ts";
import { auditLocalCall } from "./audit/local-call.ts";
import { requireAccess } from "./authz/require.ts";
import { catalogOf } from "./catalog.ts";
import { collectionAccess } from "./http/access.ts";
import { dispatch, type Pipeline } from "./registry/dispatch.ts";
import type { ApiRequest } from "./request.ts";
import { aggregatedGroups } from "./routes/discovery.ts";

// Each may have to be decoded, so requests get a turn in between.
const ITEMS_PER_TURN = 200;

/** A function call in place of HTTP: the same authorisation and admission, and the watch cache's own objects. */
export class LocalTransport implements Transport {
  readonly #pipeline: () => Pipeline;
  readonly #identity: { user: User; userAgent: string };
  readonly #closing: AbortSignal;

  /** The pipeline is asked for late, since the server's own client is a part of it. */
  constructor(pipeline: () => Pipeline, identity: { user: User; userAgent: string }, closing: AbortSignal) {
    this.#pipeline = pipeline;
    this.#identity = identity;
    this.#closing = closing;
  }

  async call(call: Call): Promise<unknown> {
    const request = this.#requestOf(call);
    const remote = apiServicesOf(this.#pipeline().cluster).remote(call.resource);
    if (remote !== undefined) return (await this.#reach(remote, request)).call({ ...call, signal: request.signal });
    const { outcome } = await this.#dispatch(request);
    if (outcome.type === "object") return outcome.object;
    if (outcome.type !== "list") throw badRequestError("this is a stream, not an object");
    const { kind, apiVersion, metadata, items } = outcome;
    const decoded: KubeObject[] = [];
    for (const item of items) if (decoded.push(item) % ITEMS_PER_TURN === 0) await loopTurn();
    return Object.freeze({ kind, apiVersion, metadata, items: Object.freeze(decoded) });
  }

  async watch(call: Call, onEvent: (event: WatchEvent<unknown>) => void): Promise<void> {
    const signal = call.signal ?? this.#closing;
    if (signal.aborted) return;
    const request = this.#requestOf(call);
    const remote = apiServicesOf(this.#pipeline().cluster).remote(call.resource);
    if (remote !== undefined) return (await this.#reach(remote, request)).watch({ ...call, signal }, onEvent);
    // This watch never has to resume, so bookmarks would only wake an idle process.
    call.query.delete("allowWatchBookmarks");
    const { outcome, finish } = await this.#dispatch(request);
    if (outcome.type !== "watch") throw badRequestError("this cannot be watched");
    try {
      await outcome.follow((notices) => {
        for (const notice of notices) onEvent(notice);
        return undefined;
      }, signal);
    } finally {
      await finish?.();
    }
  }

  async discover(): Promise<APIGroupDiscovery[]> {
    const pipeline = this.#pipeline();
    return aggregatedGroups(catalogOf(pipeline), pipeline.cluster);
  }

  async #dispatch(request: ApiRequest): ReturnType<typeof auditLocalCall> {
    const pipeline = this.#pipeline();
    if (pipeline.auditor === undefined) return { outcome: await dispatch(pipeline, request) };
    return await auditLocalCall(pipeline.auditor, request, (audited) => dispatch(pipeline, audited));
  }

  async #reach(remote: RemoteApi, { user, access }: ApiRequest): Promise<Transport> {
    const { cluster } = this.#pipeline();
    await requireAccess(cluster, user, access);
    const { RemoteTransport } = await import("./aggregation/remote-transport.ts");
    return new RemoteTransport(cluster, remote, this.#identity);
  }

  #requestOf({ verb, resource, name, subresource = "", query, body, patchType, ...call }: Call): ApiRequest {
    const { group, version, plural } = resource;
    const signal = call.signal ?? this.#closing;
    signal.throwIfAborted();
    const isNamespace = group === "" && plural === "namespaces";
    const namespace = (resource.namespaced ? call.namespace : isNamespace ? name : "") ?? "";
    const access = { verb, group, version, plural, subresource, namespace, name: name ?? "" };
    return {
      ...this.#identity,
      access: name === undefined ? collectionAccess(access, query) : access,
      query,
      body: async () => ({ mediaType: patchType === undefined ? "" : PATCH_MEDIA_TYPES[patchType], value: body }),
      metadataOnly: call.metadataOnly ?? false,
      signal,
      warn() {},
    };
  }
}
