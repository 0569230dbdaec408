import { Command, Option } from "commander";
import { systemClock } from "../../internal/clock/clock.ts";
import { readChoice } from "../../internal/config/apiserver-settings.ts";
import { splitList } from "../../internal/config/values.ts";
import { LEAVES } from "../../internal/control/cluster/certificates.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { addDataDirectory } from "./data-directory.ts";
import { print } from "./print.ts";

const loadServer = () => import("../../internal/control/cluster/commands/certificate.ts");
const loadAgent = () => import("../../internal/agent/join/certificate-commands.ts");
const SERVICES = [...new Set(Object.values(LEAVES).map(({ service }) => service))];

export function certificateCommand(): Command {
  const command = new Command("certificate").description("check or renew this host's certificates");
  const check = command
    .command("check")
    .description("show when each ends; fails if one has expired")
    .addOption(
      new Option("-o, --output <format>", "how to print them").choices(["text", "table", "json"]).default("table"),
    );
  const checkDirectory = addDataDirectory(check);
  check.action(async ({ output }) => {
    const { server, agent } = await readCertificates(await checkDirectory());
    const { reportCertificates } = await import("../../internal/pki/report.ts");
    const { text, areAllValid } = reportCertificates(new Map([...server, ...agent]), {
      output,
      nowMs: systemClock.nowMs(),
    });
    await print(text);
    if (!areAllValid)
      throw new OperatorError("a certificate is not valid", { fix: "check the clock; starting proa renews it" });
  });

  const rotate = command
    .command("rotate")
    .description("give the certificates new keys and a full life; the CAs stay")
    .option("-s, --service <name...>", `only those of ${SERVICES.join(", ")}`);
  const rotateDirectory = addDataDirectory(rotate);
  rotate.action(async ({ service = [] }) => {
    const services = splitList(service).map((text) => readChoice("--service", text, SERVICES));
    const directory = await rotateDirectory();
    const lines =
      (await readCertificates(directory)).server.size > 0
        ? await (await loadServer()).rotateServerCertificates(directory, services, systemClock.nowMs())
        : await (await loadAgent()).rotateAgentCertificates(directory);
    await print(lines.join("\n"));
  });
  return command;
}

async function readCertificates(directory: string) {
  const server = await (await loadServer()).readServerCertificates(directory);
  const agent = await (await loadAgent()).readAgentCertificates(directory);
  if (server.size + agent.size > 0) return { server, agent };
  throw new OperatorError(`there are no certificates in ${directory}`, {
    fix: "run this as root on a server or an agent, or name its folder with --data-dir",
  });
}
