import { basename, join } from "node:path";
import { BUSYBOX_IMAGE, buildBusyboxImage } from "../../images/busybox.ts";
import { CONTAINERD_SOCKET } from "../../internal/agent/runtime/paths.ts";
import type { BackgroundProcess } from "../../internal/sandbox/background.ts";
import type { Host } from "../../internal/sandbox/host.ts";
import { waitFor } from "../../internal/sandbox/wait.ts";
import { fullRun } from "./full-run.ts";

// TOML, shells and URLs each give some of these characters a meaning.
export const NODE_DATA = '/var/lib/a "data" $dir\'s é';
export const NODE_IMAGES = `${NODE_DATA}/agent/images`;
export const NODE_DROP_INS = `${NODE_DATA}/agent/etc/containerd/config.toml.d`;
/** What to add to a host's PATH for each release of containerd. */
export const CONTAINERD_RELEASES = [
  { name: "containerd", path: [] },
  ...((fullRun && process.env.PROA_TEST_CONTAINERDS?.split(":")) || []).map((folder) => ({
    name: basename(folder),
    path: [folder],
  })),
];
const PROGRAM = join(import.meta.dirname, "runtime-program.ts");

/** proa's container runtime on a test host, with the test in the kubelet's place. It needs `npm run build`'s assets. */
export class RuntimeNode {
  readonly host: Host;
  readonly #options: { port: number; env?: Record<string, string> };
  program: BackgroundProcess;

  constructor(host: Host, options = {}) {
    this.host = host;
    this.#options = { port: 9000, dataDirectory: NODE_DATA, ...options };
  }

  static async open(host: Host, options = {}): Promise<RuntimeNode> {
    await host.writeFile(`${NODE_IMAGES}/busybox.tar`, await buildBusyboxImage());
    const node = new RuntimeNode(host, options);
    await node.start();
    await node.call("configurePodNetwork", ["10.42.0.0/24"]);
    return node;
  }

  async launch(): Promise<void> {
    const { env, ...options } = this.#options;
    const logName = `runtime-${options.port}`;
    this.program = await this.host.start(process.execPath, [PROGRAM, JSON.stringify(options)], { env, logName });
  }

  async start(): Promise<void> {
    await this.launch();
    await waitFor("the runtime", async () => {
      if (!this.program.isRunning) throw new Error(this.program.log());
      return await this.call("version").then(Boolean, () => false);
    });
  }

  /** Calls a method of CRI or of runtime-program.ts. */
  async call(method: string, request = {}) {
    const url = `http://127.0.0.1:${await this.host.forward(this.#options.port)}/${method}`;
    const response = await fetch(url, {
      method: "POST",
      headers: { connection: "close" },
      body: JSON.stringify(request),
    });
    if (!response.ok) throw new Error(await response.text());
    return await response.json();
  }

  async imageOf(image: string) {
    return (await this.call("imageStatus", { image: { image } })).image;
  }

  async ctr(...args: string[]): Promise<string> {
    return (await this.host.run("ctr", ["--address", CONTAINERD_SOCKET, "--namespace=k8s.io", ...args])).stdout;
  }

  /** Starts a pod in `default` with one container, `main`, that runs the script. */
  async runPod(name: string, script: string, container = {}) {
    const labels = { "io.kubernetes.pod.uid": `uid-${name}` };
    const metadata = { name, namespace: "default", uid: `uid-${name}` };
    const sandboxConfig = { metadata, hostname: name, labels, logDirectory: `/var/log/pods/${name}`, linux: {} };
    const { podSandboxId } = await this.call("runPodSandbox", { config: sandboxConfig });
    const config = {
      metadata: { name: "main" },
      image: { image: BUSYBOX_IMAGE },
      command: ["sh", "-c", script],
      labels,
      logPath: "0.log",
      linux: { securityContext: { namespaceOptions: { pid: "CONTAINER" } } },
      ...container,
    };
    const { containerId } = await this.call("createContainer", { podSandboxId, config, sandboxConfig });
    await this.call("startContainer", { containerId });
    return { podSandboxId, containerId };
  }
}
