import { join } from "node:path";
import type { StartedProgram } from "../../internal/sandbox/test-host.ts";
import type { Cluster } from "../../test/support/cluster.ts";

const TASK_TIMEOUT_MS = 180_000;

/** A load generator in this folder, run on the cluster's host as `FILE KUBECONFIG TASK NUMBERS...`. */
export function programOn(cluster: Cluster, file: string) {
  const argsOf = (task: string, numbers: number[]): string[] => [
    join(import.meta.dirname, file),
    cluster.kubeconfigPath,
    task,
    ...numbers.map(String),
  ];
  return {
    /** Resolves with the JSON that the task printed. */
    async run<T>(task: string, ...numbers: number[]): Promise<T> {
      return JSON.parse(
        (await cluster.host.run(process.execPath, argsOf(task, numbers), { timeoutMs: TASK_TIMEOUT_MS })).stdout,
      );
    },
    /** For a task that goes on, and prints "started". */
    async start(task: string, ...numbers: number[]): Promise<StartedProgram> {
      const program = await cluster.host.start(process.execPath, argsOf(task, numbers), { logName: task });
      await cluster.waitFor(`the task "${task}" to start`, async () => {
        if (!program.isRunning) throw new Error(program.log());
        return program.log().includes("started");
      });
      return program;
    },
  };
}

/** The other end: runs the task that the command line names. */
export async function runTask(tasks: Record<string, (...numbers: number[]) => Promise<unknown>>): Promise<void> {
  const [task = "", ...numbers] = process.argv.slice(3);
  const result = (await tasks[task]?.(...numbers.map(Number))) ?? null;
  process.stdout.write(JSON.stringify(result), () => process.exit());
}
