import { Command, Option } from "commander";
import { systemClock } from "../../internal/clock/clock.ts";
import { configuredValue } from "../../internal/config/config-files.ts";
import { hasCode } from "../../internal/errors/inspect.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { planReport, type StatusReport } from "../../internal/status/report.ts";
import { addDataDirectory } from "./data-directory.ts";
import { print } from "./print.ts";

export function statusCommand(): Command {
  const command = new Command("status")
    .description("show nodes, store, snapshots, certificates and unhealthy pods; fails if the cluster needs attention")
    .addOption(new Option("-o, --output <format>", "how to print it").choices(["text", "json"]).default("text"));
  const readDirectory = addDataDirectory(command);
  return command.action(async ({ output }) => {
    const directory = await readDirectory();
    const report = await gatherReport(directory).catch((cause: unknown) => {
      if (!hasCode(cause, "EACCES")) throw cause;
      throw new OperatorError(`cannot read ${directory}`, { fix: "run this as root", cause });
    });
    const { renderStatus } = await import("../../internal/status/render.ts");
    await print(output === "json" ? JSON.stringify(report, null, 2) : renderStatus(report, systemClock.nowMs()));
    if (report.isHealthy) return;
    throw new OperatorError(report.isRunning ? "the cluster needs attention" : `the ${report.role} is down`, {
      fix: `${report.isRunning ? "see" : "start it, and see"} its log ("journalctl -u proa") and "proa check-config"`,
    });
  });
}

async function gatherReport(directory: string): Promise<StatusReport> {
  const { readServerCertificates } = await import("../../internal/control/cluster/commands/certificate.ts");
  const { readAgentCertificates } = await import("../../internal/agent/join/certificate-commands.ts");
  const { describeCertificates } = await import("../../internal/pki/report.ts");
  const { serverFindings } = await import("../../internal/control/cluster/commands/status.ts");
  const { agentFindings } = await import("../../internal/agent/status.ts");
  const { isHostClaimed } = await import("../../internal/agent/host/claim.ts");
  const [server, agent] = [await readServerCertificates(directory), await readAgentCertificates(directory)];
  if (server.size + agent.size === 0 && !(isHostClaimed() && process.getuid?.() === 0)) {
    throw new OperatorError(`no server or agent has run in ${directory}`, {
      fix: 'start one with "proa server"; or run this as root, or name its folder with --data-dir',
    });
  }
  const findings =
    server.size > 0
      ? await serverFindings(directory, await configuredValue("etcd-snapshot-dir"))
      : await agentFindings(directory, process.env.PROA_URL || (await configuredValue("server")));
  return planReport(findings, describeCertificates(new Map([...server, ...agent]), systemClock.nowMs()));
}
