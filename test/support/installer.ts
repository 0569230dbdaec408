import { appendFile, cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestHost } from "../../internal/sandbox/test-host.ts";
import { container } from "./pods.ts";
import { proaPath } from "./proa.ts";
import { checkout, toolsFolder } from "./tools.ts";

export interface Installer extends AsyncDisposable {
  folder: string;
  /** Runs scripts/install.sh on a host that sees `folder`, and returns what it printed. */
  runOn(host: TestHost, args?: string[], env?: Record<string, string>): Promise<string>;
}

/** Makes a checkout whose build is current, whatever has been edited in the real one since. */
export async function openInstaller(source = checkout, executable = proaPath()): Promise<Installer> {
  const folder = await mkdtemp(join(tmpdir(), "proa-install-"));
  for (const name of ["scripts", "package-lock.json"]) {
    await cp(join(source, name), join(folder, name), { recursive: true });
  }
  for (const name of ["cmd", "internal", "images"]) await mkdir(join(folder, name));
  await cp(executable, join(folder, "dist/proa"));
  return {
    folder,
    runOn: async (host, args = [], env = {}) =>
      (await host.run(join(folder, "scripts/install.sh"), args, { env: { PROA_TEST_TOOLS: toolsFolder, ...env } }))
        .stdout,
    [Symbol.asyncDispose]: () => rm(folder, { recursive: true }),
  };
}

/** Its server spoils the store and the keys, and then runs the shell command `ending`. */
export async function openBrokenInstaller(ending: string): Promise<Installer> {
  const installer = await openInstaller();
  const script = `#!/bin/sh
    [ "$1" = server ] || exec ${proaPath()} "$@"
    cd /var/lib/proa/server; echo newer format >db/state.db; rm -rf cred; echo cannot go on >&2; ${ending}`;
  await writeFile(join(installer.folder, "dist/proa"), script);
  return installer;
}

/** The disk is the machine's, however full that is. */
export const SHARED_DISK_CONFIG = "kubelet-arg: [eviction-hard=nodefs.available<100Mi, image-gc-high-threshold=100]\n";

/** The built proa with a byte more, which the installer takes for another release. */
export async function writeNextRelease(path: string): Promise<string> {
  await cp(proaPath(), path);
  await appendFile(path, "\0");
  return path;
}

/** A pod's spec. It notes each start, preStop hook and unhurried end in `journal`, in a volume of the claim `data`. */
export function journalPod(rest = {}) {
  const script = "trap 'sleep 1; echo end >>/data/journal; exit 0' TERM; echo start >>/data/journal; sleep 3600 & wait";
  const lifecycle = { preStop: { exec: { command: ["sh", "-c", "sleep 1; echo hook >>/data/journal"] } } };
  const volumeMounts = [{ name: "data", mountPath: "/data" }];
  return {
    // A claim is bound when the scheduler places its pod.
    nodeName: undefined,
    containers: [container("main", script, { lifecycle, volumeMounts, ...rest })],
    volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
  };
}

export const DATA_CLAIM = {
  metadata: { name: "data" },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Mi" } } },
};

/** All that proa may leave running on a host. */
export async function liveTraces(host: TestHost): Promise<string> {
  const script = `pgrep -l 'proa|containerd|pause|sleep'
    grep -E 'kubelet|/run/proa|/run/netns/' /proc/self/mountinfo
    ip -o link | grep -E 'cni0|proa|veth[0-9a-f]{8}'; ip -o address | grep -F 'inet 10.4'; ip route | grep -F 10.4
    nft list ruleset 2>/dev/null | grep -iE 'proa|CNI-'
    find /sys/fs/cgroup/ -maxdepth 2 -name 'kubepods*'; find /run -maxdepth 3 -name 'proa*' ! -name proa-sandbox -o -name 'kubepods*'`;
  return (await host.run("sh", ["-c", script], { allowFailure: true })).stdout;
}

/** All that proa may leave on a host's disk. */
export async function fileTraces(host: TestHost): Promise<string[]> {
  const script = `find /etc /usr/bin /usr/local/bin /usr/lib /usr/share/doc /var/lib /var/log -maxdepth 4 \\
    \\( -regex '.*[/.-]proa\\b[^/]*' -o -name kubelet -o -path /var/log/pods -o -path /var/log/containers \\) -print -prune`;
  return (await host.run("sh", ["-c", script], { allowFailure: true })).stdout.split("\n").filter(Boolean);
}
