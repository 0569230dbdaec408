import { existsSync } from "node:fs";
import { BUSYBOX_IMAGE } from "../../images/busybox.ts";

/** A pod's spec that runs a program of the machine, with the machine's libraries and these paths at their own places. */
export function hostProgramPod({ command, paths = [], volumes = {}, container = {} }) {
  const borrowed = ["/lib", "/lib64", "/usr/lib", command[0], ...paths].filter((path) => existsSync(path));
  const all = [...borrowed.map((path) => [path, { hostPath: { path } }]), ...Object.entries(volumes)];
  const volumeMounts = all.map(([mountPath], index) => ({ name: `v${index}`, mountPath, readOnly: true }));
  return {
    containers: [{ name: "main", image: BUSYBOX_IMAGE, command, volumeMounts, ...container }],
    volumes: all.map(([, source], index) => ({ name: `v${index}`, ...source })),
  };
}

/** A namespace, and in it an account of the same name that has these rights in the whole cluster. */
export function accountWith(name, rules) {
  const apiVersion = "rbac.authorization.k8s.io/v1";
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace: name, name } },
    { apiVersion, kind: "ClusterRole", metadata: { name }, rules },
    {
      apiVersion,
      kind: "ClusterRoleBinding",
      metadata: { name },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
      subjects: [{ kind: "ServiceAccount", namespace: name, name }],
    },
  ];
}

export function deployment(namespace, name, replicas, spec, metadata = {}) {
  const labels = { app: name };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { namespace, name },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels, ...metadata }, spec } },
  };
}

/** Installs objects as an operator of a server would, by a file in the manifests folder. */
export function addManifest(proa, name, items) {
  const content = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  return proa.host.writeFile(`/var/lib/proa/server/manifests/${name}.json`, content);
}

/** kubectl in one namespace, with its arguments as one line. */
export function kubectlIn(proa, namespace) {
  return (line, options) => proa.kubectl([`--namespace=${namespace}`, ...line.split(" ")], options);
}
