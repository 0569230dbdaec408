import { templateOf, webContainer } from "../support/containers.ts";

/** Runs a verb of kubectl on these objects. */
export function kubectlOn(t, args, items, options = {}) {
  const stdin = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  return t.kubectl([...args, "--filename=-"], { stdin, ...options });
}

/** The controller `web`, whose pods answer with their names on port 8080. */
export function controllerOf(replicas) {
  const labels = { app: "web", role: "front" };
  const template = templateOf(labels, { containers: [webContainer("main", 8080)] });
  const spec = { replicas, selector: labels, template };
  return { apiVersion: "v1", kind: "ReplicationController", metadata: { name: "web" }, spec };
}

export function deploymentOf(name, replicas, container) {
  const template = templateOf({ app: name }, { containers: [container] });
  const spec = { replicas, selector: { matchLabels: { app: name } }, template };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec };
}

export function serviceOf(name, port) {
  const labels = { app: name };
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, labels },
    spec: { selector: labels, ports: [{ port }] },
  };
}
