import { expect } from "vitest";
import { eventually } from "../../support/pods.ts";

export const STORAGE = "/var/lib/proa/storage";
export const DATA_MOUNT = { volumeMounts: [{ name: "data", mountPath: "/data" }] };

export function claimOf(name, spec = {}) {
  return {
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
  };
}

/** It names no class, as a chart's would not. */
export function statefulSetOf(name, replicas, spec) {
  const labels = { app: name };
  return {
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: { name },
    spec: {
      replicas,
      podManagementPolicy: "Parallel",
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec },
      volumeClaimTemplates: [claimOf("data")],
    },
  };
}

export function apply(proa, ...items) {
  const stdin = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  return proa.kubectl(["apply", "--server-side", "--validate=false", "-f", "-"], { stdin });
}

/** The directories and records that local-path has on a host. */
export async function tracesOn(host) {
  const folders = [STORAGE, "/var/lib/proa/agent/local-path"];
  const { stdout } = await host.run("find", [...folders, "-mindepth", "1", "-maxdepth", "1"], { allowFailure: true });
  return stdout.split("\n").filter(Boolean);
}

export function untilNoTraces(proa, hosts) {
  return eventually(async () => {
    expect(await proa.kubectl(["get", "pv,pvc", "-o", "name"])).toBe("");
    for (const host of hosts) expect(await tracesOn(host)).toEqual([]);
  });
}
