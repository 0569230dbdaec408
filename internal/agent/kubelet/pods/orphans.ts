import { PODS } from "../../../api/generated/core-v1.ts";
import type { KubeletDeps } from "../deps.ts";
import { listPodsOnHost } from "./removal.ts";

/** The UIDs of pods that have left a trace on the host, and that neither the kubelet nor the API server knows. */
export async function findOrphans(
  deps: KubeletDeps,
  isKnown: (uid: string) => boolean,
  signal: AbortSignal,
): Promise<string[]> {
  const unknown = [...(await listPodsOnHost(deps, signal))].filter((uid) => !isKnown(uid));
  if (unknown.length === 0) return [];
  // Only the server can say that a pod is gone: what the kubelet has may be old, or from the offline record.
  const selection = { fieldSelector: `spec.nodeName=${deps.config.nodeName}`, metadataOnly: true, signal };
  const bound = new Set((await deps.client.list(PODS, selection)).items.map(({ metadata }) => metadata.uid));
  return unknown.filter((uid) => !bound.has(uid) && !isKnown(uid));
}
