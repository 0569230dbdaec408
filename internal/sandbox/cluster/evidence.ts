import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { EVENTS, NODES, PODS, SERVICES } from "../../api/generated/core-v1.ts";
import type { Resource } from "../../api/object.ts";
import { connect } from "../../client/http/connect.ts";
import { readKubeconfig } from "../../client/http/kubeconfig.ts";
import { hasCode, messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { asCaller, type Caller } from "./caller.ts";
import { pathOn, pathOnDisk, runOn } from "./nodes.ts";
import type { NodeRecord, SandboxRecord } from "./records.ts";

export const ADMIN_KUBECONFIG = "/etc/proa/proa.yaml";

const STEP_TIMEOUT_MS = 10_000;
// No Secret or ConfigMap is among them: a job's artifacts are widely read.
const RESOURCES: Resource<unknown>[] = [NODES, PODS, SERVICES, EVENTS];
const NETWORK_STATE = { "addresses.txt": "ip address", "routes.txt": "ip route", "nftables.txt": "nft list ruleset" };

/** Saves what explains a failure, as the caller's files. What cannot be had leaves the reason in its place. */
export async function saveEvidence(sandbox: SandboxRecord, folder: string, caller: Caller | undefined): Promise<void> {
  const save = (name: string, content: string | Uint8Array): void => {
    try {
      asCaller(caller, () => {
        mkdirSync(dirname(join(folder, name)), { recursive: true });
        writeFileSync(join(folder, name), content);
      });
    } catch (cause) {
      throw new OperatorError(`cannot save the logs: ${messageOf(cause)}`, {
        fix: "name a folder that you can write to",
        cause,
      });
    }
  };
  for (const node of sandbox.nodes) {
    for (const [name, path] of listLogs(sandbox, node)) save(join(node.name, name), readOrExplain(path));
    for (const [name, command] of Object.entries(NETWORK_STATE)) {
      const output = runOn(node, command.split(" "), { timeoutMs: STEP_TIMEOUT_MS });
      save(join(node.name, name), await output.then(({ stdout }) => stdout, messageOf));
    }
  }
  const lists = await Promise.all(RESOURCES.map((resource) => listObjects(sandbox, resource).catch(messageOf)));
  for (const [at, { plural }] of RESOURCES.entries()) save(`${plural}.json`, `${lists[at]}\n`);
}

/** The administrator's access from the machine. */
export async function connectTo({ server, nodes: [first] }: SandboxRecord) {
  if (server === undefined || first === undefined) throw new Error("the server has not started");
  return await connect(
    { ...(await readKubeconfig(pathOn(first, ADMIN_KUBECONFIG))), server },
    { userAgent: "proa-sandbox" },
  );
}

async function listObjects(sandbox: SandboxRecord, resource: Resource<unknown>): Promise<string> {
  const client = await connectTo(sandbox);
  return JSON.stringify(await client.list(resource, { signal: AbortSignal.timeout(STEP_TIMEOUT_MS) }), undefined, 2);
}

function listLogs({ networkId }: SandboxRecord, node: NodeRecord): [name: string, path: string][] {
  const logs = pathOnDisk(networkId, node, "/var/log");
  const containerd = pathOnDisk(networkId, node, "/var/lib/proa/agent/containerd/containerd.log");
  return [
    ["containerd.log", containerd],
    ...listFiles(logs).map((path): [string, string] => [relative(logs, path), path]),
  ];
}

// Links are left out, since they would lead to the machine's files.
function listFiles(folder: string): string[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? listFiles(path) : entry.isFile() ? path : [];
    });
  } catch (error) {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  }
}

function readOrExplain(path: string): Uint8Array | string {
  try {
    return readFileSync(path);
  } catch (error) {
    return messageOf(error);
  }
}
