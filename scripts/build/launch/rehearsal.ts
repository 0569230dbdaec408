import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { NODES, PODS, SERVICE_ACCOUNTS } from "../../../internal/api/generated/core-v1.ts";
import { authenticatedUser } from "../../../internal/api/user.ts";
import type { Client } from "../../../internal/client/client.ts";
import { connectAll } from "../../../internal/client/http/connect.ts";
import { readKubeconfig } from "../../../internal/client/http/kubeconfig.ts";
import { systemClock } from "../../../internal/clock/clock.ts";
import { run } from "../../../internal/process/run.ts";
import { waitFor } from "../../../internal/sandbox/wait.ts";

const RECORDER = join(import.meta.dirname, "recorder.ts");
const [CONFIG, KUBECONFIG, READY_FILE] = ["config.yaml", "kubeconfig", "ready"];
// Nothing of the host's own cluster is read, and the one port is a free one on loopback. The address is only a name.
const SERVER = [
  ...["server", "--disable-agent", `--config=${CONFIG}`, "--data-dir=data", `--write-kubeconfig=${KUBECONFIG}`],
  ...["--bind-address=127.0.0.1", "--https-listen-port=0", "--node-name=server", "--node-ip=192.0.2.1"],
];
const KEY = { namespace: "default", name: "first" };
const ROOM = { cpu: "1", memory: "1Gi", pods: "10" };

interface Recording {
  node: string;
  v8Flags: readonly string[];
  /** It holds the program and its assets, and gets the code cache. */
  folder: string;
}

/** Caches the program's top level alone. */
export async function recordTopLevel({ node, v8Flags, folder }: Recording): Promise<void> {
  await run(node, [...v8Flags, RECORDER], { cwd: folder, env: {} });
}

/** Caches all that a control plane compiles from its first start to its first pod. */
export async function recordFirstStart({ node, v8Flags, folder }: Recording): Promise<void> {
  await writeFile(join(folder, CONFIG), "");
  const readyFile = join(folder, READY_FILE);
  const abandoned = new AbortController();
  const options = { cwd: folder, env: { NOTIFY_FILE: readyFile }, name: "the new server", signal: abandoned.signal };
  const ended = run(node, [...v8Flags, RECORDER, ...SERVER], options);
  const use = async (): Promise<void> => {
    const pid = await waitFor("the new server to start", () => {
      abandoned.signal.throwIfAborted();
      return existsSync(readyFile) && Number(readFileSync(readyFile, "utf8"));
    });
    const clientFor = connectAll(await readKubeconfig(join(folder, KUBECONFIG)), systemClock);
    await runPod(clientFor(authenticatedUser("admin"), "kubectl"));
    process.kill(pid, "SIGTERM");
  };
  await Promise.all([ended, use()]).finally(() => abandoned.abort());
}

/** As a user and a kubelet would. */
async function runPod(client: Client): Promise<void> {
  const conditions = [{ type: "Ready", status: "True" }];
  await client.create(NODES, { metadata: { name: KEY.name }, status: { capacity: ROOM } });
  await client.patch(
    NODES,
    { name: KEY.name },
    { type: "strategic", body: { status: { conditions } } },
    { subresource: "status" },
  );
  await waitFor("a service account", async () => (await client.list(SERVICE_ACCOUNTS, KEY)).items.length > 0);
  await client.create(PODS, { metadata: KEY, spec: { containers: [{ name: KEY.name, image: KEY.name }] } });
  await waitFor("the pod to be bound", async () => (await client.get(PODS, KEY)).spec?.nodeName);
  const status = { phase: "Running", conditions };
  await client.patch(PODS, KEY, { type: "strategic", body: { status } }, { subresource: "status" });
}
