import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../internal/errors/inspect.ts";
import { run } from "../../internal/process/run.ts";
import type { Exit, HostRunOptions, StartedProgram, TestHost } from "../../internal/sandbox/test-host.ts";
import { waitFor } from "../../internal/sandbox/wait.ts";
import { API_PORT, type ApiConnection, connectToApi, readinessProbe } from "./api-connection.ts";
import { toolPath } from "./tools.ts";
import { EMULATED_WAIT_SECONDS } from "./vm/patience.ts";

const LOG_TAIL_LINES = 20;
const EMULATED_WAIT = { intervalMs: 2000, timeoutMs: EMULATED_WAIT_SECONDS * 1000 };

/** What proa and upstream on a test host have in common, so that one test or measure can drive either. */
export abstract class Cluster {
  readonly host: TestHost;
  /** The administrator's kubeconfig, on the host. */
  readonly kubeconfigPath: string;
  /** Runs kubectl and Helm on the machine, where the host's files and ports are out of their reach. */
  runsClientsOutside: boolean;
  /** The programs that should be running, by name. */
  protected readonly programs = new Map<string, StartedProgram>();

  constructor(host: TestHost, kubeconfigPath: string) {
    this.host = host;
    this.kubeconfigPath = kubeconfigPath;
    this.runsClientsOutside = host.isEmulated;
  }

  abstract start(): Promise<void>;

  /** Runs kubectl, and returns what it printed. A failure rejects with its stderr. */
  kubectl(args: readonly string[], options?: HostRunOptions): Promise<string> {
    return this.#runClient("kubectl", args, options);
  }

  helm(args: readonly string[], options?: HostRunOptions): Promise<string> {
    return this.#runClient("helm", args, options);
  }

  /** The administrator's access from the test process. */
  connect(): Promise<ApiConnection> {
    return connectToApi(this.host, this.kubeconfigPath);
  }

  /** Waits for /readyz. */
  async untilReady(): Promise<void> {
    await this.waitFor("/readyz", readinessProbe(await this.host.forward(API_PORT)));
  }

  async untilNodeReady(name = this.host.name): Promise<void> {
    const api = await this.connect();
    await this.waitFor(`the node ${name} to be Ready`, async () => {
      // A server that is starved of processor time gives up on handshakes.
      const { status, body } = await api.request("GET", `/api/v1/nodes/${name}`).catch(() => ({ status: 0, body: "" }));
      const conditions: { type: string; status: string }[] =
        (status === 200 && JSON.parse(body).status?.conditions) || [];
      return conditions.some((condition) => condition.type === "Ready" && condition.status === "True");
    });
  }

  /** Waits for a condition, but fails as soon as a program has ended by itself. A failure shows the logs. */
  async waitFor(what: string, look: () => Promise<boolean>): Promise<void> {
    const lookWhileRunning = (): Promise<boolean> => {
      const ended = [...this.programs].find(([, program]) => !program.isRunning);
      if (ended !== undefined) throw new Error(`${ended[0]} ended while waiting for ${what}`);
      return look();
    };
    try {
      await waitFor(what, lookWhileRunning, this.host.isEmulated ? EMULATED_WAIT : { intervalMs: 20 });
    } catch (cause) {
      const ended = [...this.programs].filter(([, program]) => !program.isRunning);
      const tails = (ended.length > 0 ? ended : [...this.programs]).map(
        ([name, program]) => `--- ${name}\n${program.log().trimEnd().split("\n").slice(-LOG_TAIL_LINES).join("\n")}`,
      );
      throw new Error([messageOf(cause), ...tails].join("\n"), { cause });
    }
  }

  protected async stopProgram(name: string, signal: NodeJS.Signals): Promise<Exit | undefined> {
    const program = this.programs.get(name);
    this.programs.delete(name);
    return await program?.stop(signal);
  }

  async #runClient(tool: "kubectl" | "helm", args: readonly string[], options?: HostRunOptions): Promise<string> {
    if (this.runsClientsOutside) return await this.#runClientOutside(toolPath(tool), args, options);
    const env = { KUBECONFIG: this.kubeconfigPath, ...options?.env };
    return (await this.host.run(toolPath(tool), args, { ...options, env })).stdout;
  }

  async #runClientOutside(program: string, args: readonly string[], options?: HostRunOptions): Promise<string> {
    const home = await mkdtemp(join(tmpdir(), "proa-client-"));
    try {
      const env = { PATH: process.env.PATH, HOME: home, KUBECONFIG: join(home, "kubeconfig"), ...options?.env };
      await writeFile(join(home, "kubeconfig"), (await this.connect()).kubeconfig);
      return (await run(program, args, { ...options, env })).stdout;
    } finally {
      await rm(home, { recursive: true });
    }
  }
}
