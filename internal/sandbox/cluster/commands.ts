import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { renderTable } from "../../log/table.ts";
import { hostAndPort } from "../../net/ip.ts";
import { findCaller, requireRoot } from "./caller.ts";
import { saveEvidence } from "./evidence.ts";
import { startKeeper } from "./keeper.ts";
import { loadImages, type OpenArchive } from "./nodes.ts";
import { findSandbox, isAlive, kubeconfigPathOf, readRecords, readSandboxName, type SandboxRecord } from "./records.ts";
import { runInSandbox } from "./run-command.ts";
import { readArchivePath, readSpec, type SandboxFlags } from "./spec.ts";
import { deleteSandbox, sweep } from "./sweep.ts";

export { runKeeper } from "./keeper.ts";

export async function create(flags: SandboxFlags, signal: AbortSignal): Promise<string> {
  const spec = await readSpec(flags);
  requireRoot();
  const { name, ports } = await startKeeper(spec, signal);
  return [
    `The sandbox ${name} is ready. To use it:`,
    `  export KUBECONFIG=${kubeconfigPathOf(name)}`,
    ...ports.map(({ address, port, nodePort }) => `${hostAndPort(address, port)} leads to port ${nodePort} of node1.`),
  ].join("\n");
}

export async function run(flags: SandboxFlags, command: string[], openArchive: OpenArchive): Promise<number> {
  const spec = await readSpec(flags);
  requireRoot();
  return await runInSandbox(spec, command, openArchive);
}

export async function list(format: string): Promise<string> {
  if (process.getuid?.() === 0) await sweep();
  const sandboxes = readRecords().filter(isAlive);
  if (format === "json") return JSON.stringify(sandboxes.map(describe), undefined, 2);
  const rows = sandboxes.map(({ name, status, nodes, isOffline, server = "-", ports }) => {
    const mapped = ports.map(({ address, port, nodePort }) => `${hostAndPort(address, port)}->${nodePort}`);
    return [name, status, String(nodes.length), isOffline ? "offline" : "online", server, mapped.join(",") || "-"];
  });
  return renderTable([["NAME", "STATUS", "NODES", "NETWORK", "SERVER", "PORTS"], ...rows]);
}

/** One that is not there is no error, since a job's last step runs whether or not its first did. */
export async function remove({ name, all }: { name: string; all?: boolean }): Promise<string> {
  readSandboxName(name);
  requireRoot();
  await sweep();
  const doomed = readRecords().filter((record) => all || record.name === name);
  for (const record of doomed) await deleteSandbox(record);
  if (doomed.length === 0) return all ? "There is no sandbox." : `There is no sandbox named ${name}.`;
  return `Deleted ${doomed.map((record) => record.name).join(", ")}.`;
}

export function kubeconfig({ name, path }: { name: string; path?: boolean }): string {
  const file = kubeconfigPathOf(findStarted(name).name);
  try {
    return path ? file : readFileSync(file, "utf8").trimEnd();
  } catch (cause) {
    throw new OperatorError(`cannot read the kubeconfig: ${messageOf(cause)}`, {
      fix: "run this as the user who made the sandbox, or with sudo",
      cause,
    });
  }
}

export async function loadImage(name: string, archives: string[], openArchive: OpenArchive): Promise<string> {
  const paths = archives.map((path) => (path === "-" ? path : readArchivePath(path)));
  requireRoot();
  const { nodes } = findStarted(name);
  for (const path of paths) {
    if (path === "-") await loadImages(nodes, "the standard input", () => process.stdin);
    else await loadImages(nodes, path, () => openArchive(path));
  }
  return `Loaded into ${nodes.map((node) => node.name).join(", ")}.`;
}

export async function logs(name: string, folder: string): Promise<string> {
  requireRoot();
  await saveEvidence(findSandbox(name), resolve(folder), await findCaller());
  return `Saved to ${folder}.`;
}

function findStarted(name: string): SandboxRecord {
  const record = findSandbox(name);
  if (record.status !== "starting") return record;
  throw new OperatorError(`the sandbox ${name} is still starting`, { fix: 'wait for "proa sandbox create" to return' });
}

function describe({ name, status, isOffline, server, ports, nodes }: SandboxRecord) {
  return { name, status, offline: isOffline, server, kubeconfig: kubeconfigPathOf(name), ports, nodes };
}
