import type { APIGroupDiscovery } from "../api/generated/apidiscovery-v2.ts";
import type { Resource } from "../api/object.ts";
import type { ResourceFacts } from "../api/schema-table.ts";

export const PATCH_MEDIA_TYPES = {
  json: "application/json-patch+json",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
} as const;

export type PatchType = keyof typeof PATCH_MEDIA_TYPES;

/** One request to the API, in the terms of its URL. */
export interface Call {
  verb: "get" | "list" | "watch" | "create" | "update" | "patch" | "delete" | "deletecollection";
  resource: Resource<unknown>;
  namespace?: string;
  name?: string;
  subresource?: string;
  query: URLSearchParams;
  body?: unknown;
  patchType?: PatchType;
  metadataOnly?: boolean;
  signal?: AbortSignal;
}

export interface WatchEvent<T> {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: T;
}

export type ServedResource = Resource & Pick<ResourceFacts, "verbs">;

/** How calls reach an API server: by HTTP, or by a function call within this process. Refusals are `StatusError`s. */
export interface Transport {
  call(call: Call): Promise<unknown>;
  /** Resolves when the server ends the watch or the signal aborts. */
  watch(call: Call, onEvent: (event: WatchEvent<unknown>) => void): Promise<void>;
  /** Aggregated discovery, of the core group and all others. */
  discover(signal?: AbortSignal): Promise<APIGroupDiscovery[]>;
}
