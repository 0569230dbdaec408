import { StatusError } from "../../../api/status.ts";
import { parseResourceVersion } from "./options.ts";
import type { Scope } from "./scope.ts";

const WAIT_MS = 3000;

/** Waits until the cache can serve the request's `resourceVersion`: unset means the newest, and "0" any. */
export async function awaitFreshness(scope: Scope): Promise<void> {
  const text = scope.request.query.get("resourceVersion");
  await (text ? awaitRevision(scope, parseResourceVersion(text)) : scope.kind.storage.cache.catchUp(scope.signal));
}

export async function awaitRevision({ kind, cluster, signal }: Scope, revision: number): Promise<void> {
  const { cache } = kind.storage;
  if (cache.revision >= revision) return;
  const timeout = new AbortController();
  const cancel = cluster.clock.after(WAIT_MS, () => timeout.abort(tooNewError(revision, cache.revision)));
  try {
    await cache.reach(revision, AbortSignal.any([signal, timeout.signal]));
  } finally {
    cancel();
  }
}

// client-go lists again from the start when it sees this cause.
function tooNewError(wanted: number, current: number): StatusError {
  return new StatusError(504, "Timeout", `Timeout: Too large resource version: ${wanted}, current: ${current}`, {
    causes: [{ reason: "ResourceVersionTooLarge", message: "Too large resource version" }],
    retryAfterSeconds: 1,
  });
}
