import { PODS } from "../../../internal/api/generated/core-v1.ts";

export function evict(t, name) {
  const metadata = t.keyOf(PODS, name);
  return t.client.createOn(
    PODS,
    metadata,
    { apiVersion: "policy/v1", kind: "Eviction", metadata },
    { subresource: "eviction" },
  );
}
