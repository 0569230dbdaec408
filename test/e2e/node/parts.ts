import { join } from "node:path";
import { expect } from "vitest";
import { checkout } from "../../support/index.ts";
import { eventually } from "../../support/pods.ts";

export const WAIT = "trap 'exit 0' TERM; sleep 3600 & wait";
export const STATIC_PODS = "/var/lib/tests/static";

export const lines = (text) => text.trimEnd().split("\n");
export const mounted = (...names) => ({ volumeMounts: names.map((name) => ({ name, mountPath: `/${name}` })) });
export const onHost = (name) => ({ name, hostPath: { path: `/var/lib/tests/${name}`, type: "DirectoryOrCreate" } });
export const hook = (script) => ({ exec: { command: ["sh", "-c", script] } });

export const waiting = (reason, message) => ({
  state: { waiting: { reason, ...(message && { message: expect.stringContaining(message) }) } },
});

export const fileExists = (path, rest = {}) => ({
  exec: { command: ["test", "-e", path] },
  periodSeconds: 1,
  timeoutSeconds: 30,
  ...rest,
});

/** A script that prints a container's own limit: its file on cgroup v2, or else on v1. */
export const ownLimit = (v2, v1) => `cut -d' ' -f1 /sys/fs/cgroup/${v2} 2>/dev/null || cat /sys/fs/cgroup/${v1}`;

/** One of a pod's own cgroup's files, under either version and driver. */
export async function podLimit(pods, uid, v2, v1) {
  const find = `find /sys/fs/cgroup/*/kubepods* /sys/fs/cgroup/kubepods* -maxdepth 3 -regex ".*pod$1[.a-z]*/\\($2\\|$3\\)"`;
  return (
    await pods.onHost(`${find} 2>/dev/null | sort -u | xargs -r cut -d' ' -f1`, uid.replaceAll("-", "."), v2, v1)
  ).trim();
}

export async function readNode(pods) {
  return JSON.parse((await pods.api.request("GET", `/api/v1/nodes/${pods.cluster.host.name}`)).body);
}

/** Starts one of the programs in test/support on the host, and waits until it has printed this. */
export async function startProgram(host, name, args, printed) {
  const logName = `${name}-${Math.random().toString(36).slice(2)}`;
  const program = await host.start(process.execPath, [join(checkout, `test/support/${name}-program.ts`), ...args], {
    logName,
  });
  await eventually(() => expect(program.log()).toContain(printed));
  return program;
}
