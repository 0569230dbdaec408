import { Argument, Command, Option } from "commander";
import { agentConfigOf } from "../../internal/agent/config.ts";
import type { Check } from "../../internal/agent/host/checks/check.ts";
import type { Needs } from "../../internal/agent/host/checks/checks.ts";
import { systemClock } from "../../internal/clock/clock.ts";
import { resolveAgentConfig } from "../../internal/config/agent-config.ts";
import type { Values } from "../../internal/config/flags.ts";
import { readHostFacts } from "../../internal/config/host-facts.ts";
import { AGENT_FLAGS } from "../../internal/config/node-flags.ts";
import { resolveServerConfig } from "../../internal/config/server-config.ts";
import { SERVER_FLAGS } from "../../internal/config/server-flags.ts";
import { gatherSettings } from "../../internal/config/settings.ts";
import { OperatorError } from "../../internal/errors/operator-error.ts";
import { print } from "./print.ts";

export function checkConfigCommand(): Command {
  return new Command("check-config")
    .description("test the settings and this host, and print the fix for each fault; it changes nothing")
    .addArgument(new Argument("[role]", "what this host is to be").choices(["server", "agent"]).default("server"))
    .option("-c, --config <file>", "the settings (default: /etc/proa/config.yaml)")
    .addOption(new Option("-o, --output <format>", "how to print it").choices(["text", "json"]).default("text"))
    .action(async (role: string, { config, output }) => {
      const { failureOf, renderChecks } = await import("../../internal/agent/host/checks/check.ts");
      const { checkHost } = await import("../../internal/agent/host/checks/checks.ts");
      // The host is tested even if the settings are wrong, so that one run shows every fault.
      const { needs, checks } = await readSettings(role, { config: config ? [config] : [] }).catch((error) => ({
        needs: serverNeeds(
          { "node-name": ["any"], "disable-agent": ["true"] },
          { runsPods: true, serves: role === "server" },
        ),
        checks: [failureOf("settings", error)],
      }));
      const all = [...checks, ...(await checkHost(needs, systemClock.nowMs()))];
      await print(output === "json" ? JSON.stringify(all, null, 2) : renderChecks(all));
      const failures = all.filter(({ verdict }) => verdict === "fail").length;
      if (failures === 0) return;
      throw new OperatorError(`${failures} of ${all.length} checks failed`, {
        fix: "follow each one's, and run this again",
      });
    });
}

async function readSettings(role: string, given: Values): Promise<{ needs: Needs; checks: Check[] }> {
  const { values, ignored } = await gatherSettings(given, role === "agent" ? AGENT_FLAGS : SERVER_FLAGS, process.env);
  const warnings = ignored.map(({ setting, why }): Check => {
    return { name: "settings", verdict: "warn", found: `${setting} has no effect: ${why}`, fix: "leave it out" };
  });
  return {
    needs: role === "agent" ? agentNeeds(values) : serverNeeds(values),
    checks: [{ name: "settings", verdict: "ok", found: "can be read" }, ...warnings],
  };
}

function agentNeeds(values: Values): Needs {
  // A host is often tested before it knows which server it will join.
  const isLinked = values.server?.length || values.kubeconfig?.length;
  const config = resolveAgentConfig(isLinked ? values : { ...values, server: ["https://unknown"] }, readHostFacts());
  return { node: agentConfigOf(config), apiPort: undefined, peerPort: undefined };
}

function serverNeeds(values: Values, force?: { runsPods: boolean; serves: boolean }): Needs {
  const config = resolveServerConfig(values, readHostFacts());
  const { begins, joins, datastore, peers } = config.store;
  const { runsPods, serves } = force ?? { runsPods: !config.disabled.agent, serves: !config.remoteKubeconfig };
  return {
    node: runsPods ? agentConfigOf(config) : undefined,
    apiPort: serves ? config.listen.port : undefined,
    peerPort: (begins || joins) && !datastore ? Number(new URL(peers.url).port) : undefined,
  };
}
