import { buildBusyboxImage } from "../../images/busybox.ts";
import { run } from "../../internal/process/run.ts";
import { kubeconfigPathOf } from "../../internal/sandbox/cluster/records.ts";
import type { TestHost } from "../../internal/sandbox/test-host.ts";
import { API_PORT } from "../../test/support/api-connection.ts";
import { Cluster } from "../../test/support/cluster.ts";
import { proaPath } from "../../test/support/proa.ts";
import { runPod } from "./first-start.ts";
import type { Scenario } from "./scenario.ts";

const IMAGE_ARCHIVE = "/var/lib/busybox.tar";

/** `proa sandbox run`, which also makes its node and a route out, beside the others' first start on a host that is up. */
export const sandboxRun: Scenario = {
  name: "sandbox run",
  async run(prepare, host, _settings, { contender }) {
    const cluster = contender.name === "proa" ? await SandboxCluster.prepare(host) : await prepare();
    await host.forward(API_PORT);
    await run("sync", []);
    const startMs = performance.now();
    const reachPod = async (): Promise<number> => {
      await cluster.untilReady();
      await runPod(cluster);
      return (performance.now() - startMs) / 1000;
    };
    const [, seconds] = await Promise.all([cluster.start(), reachPod()]);
    if (cluster instanceof SandboxCluster) await cluster.stop();
    return [{ measure: "A throwaway cluster to a running pod", unit: "s", value: seconds }];
  },
};

class SandboxCluster extends Cluster {
  static async prepare(host: TestHost): Promise<SandboxCluster> {
    await host.writeFile(IMAGE_ARCHIVE, await buildBusyboxImage());
    return new SandboxCluster(host, kubeconfigPathOf("bench"));
  }

  async start(): Promise<void> {
    const flags = ["--name=bench", `--port=${API_PORT}:${API_PORT}`, `--image=${IMAGE_ARCHIVE}`];
    const command = ["sh", "-c", "echo started; exec sleep 86400"];
    this.programs.set("proa", await this.host.start(proaPath(), ["sandbox", "run", ...flags, "--", ...command]));
  }

  /** A job could post its pod no sooner than its command starts. */
  override untilReady(): Promise<void> {
    return this.waitFor("the command", async () => this.programs.get("proa")?.log().includes("started") === true);
  }

  async stop(): Promise<void> {
    await this.stopProgram("proa", "SIGTERM");
  }
}
