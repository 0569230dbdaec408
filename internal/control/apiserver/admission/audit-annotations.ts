import type { ApiRequest } from "../request.ts";
import type { AdmissionRequest } from "./plugin.ts";

const annotations = new WeakMap<ApiRequest, Map<string, string>>();

/** What webhooks and policies have noted about a request, for its audit event. */
export function auditAnnotationsOf(request: ApiRequest): ReadonlyMap<string, string> {
  return annotations.get(request) ?? new Map();
}

/** The first value under a key stands. */
export function annotate({ scope: { request } }: AdmissionRequest, key: string, value: string): void {
  const noted = annotations.get(request) ?? new Map<string, string>();
  annotations.set(request, noted);
  if (!noted.has(key)) noted.set(key, value);
}
