import { templateOf } from "./containers.ts";

/** The part of a pod's spec that no node meets, for a pod that need not run. */
export const NO_NODE = { nodeSelector: { "conformance.proa.test/node": "none" } };

/** A workload of pods labelled `app`, whose spec has `pod` in it. A DaemonSet has no `replicas`. */
export function workloadOf(resource, { app = "web", pod = {}, ...spec } = {}) {
  const selector = resource.kind === "ReplicationController" ? { app } : { matchLabels: { app } };
  return { spec: { selector, template: templateOf({ app }, pod), ...spec } };
}

export function createWorkload(t, resource, name, spec = {}) {
  return t.create(resource, name, workloadOf(resource, spec));
}

export function ownersOf({ metadata }) {
  return (metadata.ownerReferences ?? []).map(({ name }) => name);
}
