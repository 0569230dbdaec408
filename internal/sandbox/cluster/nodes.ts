import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { type RunOptions, type RunResult, run } from "../../process/run.ts";
import { folderOf } from "../leftovers.ts";
import { SYSTEM_PATH } from "../namespaces.ts";
import type { NodeRecord } from "./records.ts";
import type { NodeSettings } from "./spec.ts";

/** Where a node has our executable. */
export const NODE_EXECUTABLE = "/run/sandbox/proa";
export const CONTAINERD_SOCKET = "/run/proa/containerd/containerd.sock";

/** Gives the tar stream in an archive. */
export type OpenArchive = (path: string) => Readable;

/** The machine's path for one on a node. */
export function pathOn({ pid }: NodeRecord, path: string): string {
  return join(`/proc/${pid}/root`, path);
}

/** The same for /var/lib and /var/log, which can be read when the node is off too. */
export function pathOnDisk(networkId: string, { name }: NodeRecord, path: string): string {
  return join(folderOf(networkId), name, path);
}

export function runOn({ pid }: NodeRecord, command: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const args = [`--target=${pid}`, "--mount", "--net", "--", ...command];
  return run("nsenter", args, { name: command[0], env: { PATH: SYSTEM_PATH.join(":") }, ...options });
}

export function configure(node: NodeRecord, { text, kubeletDefaults }: NodeSettings): void {
  const path = pathOn(node, "/etc/proa/config.yaml");
  mkdirSync(`${path}.d`, { recursive: true });
  writeFileSync(path, text, { mode: 0o600 });
  writeFileSync(`${path}.d/sandbox.yaml`, JSON.stringify({ "kubelet-arg+": kubeletDefaults }));
}

/** Imports a tar stream into each node's containerd. */
export async function loadImages(
  nodes: readonly NodeRecord[],
  name: string,
  open: () => Readable,
  signal?: AbortSignal,
) {
  const command = ["ctr", "--address", CONTAINERD_SOCKET, "--namespace", "k8s.io", "images", "import", "-"];
  try {
    const stdin = open().setMaxListeners(0);
    const imports = nodes.map((node) => runOn(node, command, { stdin, signal }));
    const results = await Promise.all(imports).finally(() => stdin.destroy());
    // ctr says nothing, and succeeds, when it has found nothing to name.
    if (results.some(({ stdout }) => stdout.trim() === "")) throw new Error("it holds no image that has a name");
  } catch (cause) {
    throw new OperatorError(`cannot load ${name}: ${messageOf(cause)}`, {
      fix: 'give a whole archive from "docker save" or "ctr images export"',
      cause,
    });
  }
}

/** For containerd's pulls. The nodes must reach one another directly. */
export function proxyVariables(direct: readonly string[]): Record<string, string> {
  const read = (name: string) => process.env[name] || process.env[name.toLowerCase()];
  const proxies = ["HTTP_PROXY", "HTTPS_PROXY"].flatMap((name) => (read(name) ? [[name, read(name)]] : []));
  if (proxies.length === 0) return {};
  return { ...Object.fromEntries(proxies), NO_PROXY: [read("NO_PROXY") ?? [], direct].flat().join(",") };
}
