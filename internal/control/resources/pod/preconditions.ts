import type { Pod } from "../../../api/generated/core-v1.ts";
import type { Preconditions } from "../../../api/generated/meta-v1.ts";
import { conflictError } from "../../../api/status.ts";

/** Throws a `Conflict` unless this is the very pod, and the version of it, that the request names. */
export function requirePreconditions({ metadata }: Pod, preconditions: Preconditions = {}, plural = "pods"): void {
  for (const field of ["uid", "resourceVersion"] as const) {
    const wanted = preconditions[field];
    if (!wanted || wanted === metadata[field]) continue;
    throw conflictError(
      { group: "", plural },
      metadata.name,
      `the request is for ${field} ${wanted}, but the pod has ${metadata[field]}`,
    );
  }
}
