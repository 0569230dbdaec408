import type { Lease } from "./generated/coordination-v1.ts";
import { deepEqual } from "./json.ts";

export const NODE_LEASE_NAMESPACE = "kube-node-lease";

/** Whether this is a node's Lease, and all that has changed is when it was renewed. */
export function isNodeHeartbeat(lease: Lease, old: Lease): boolean {
  return lease.metadata.namespace === NODE_LEASE_NAMESPACE && deepEqual(timeless(lease), timeless(old));
}

function timeless({ metadata, spec }: Lease): object {
  const managedFields = (metadata.managedFields ?? []).map((entry) => ({ ...entry, time: "" }));
  return { metadata: { ...metadata, resourceVersion: "", managedFields }, spec: { ...spec, renewTime: "" } };
}
