import { Command } from "commander";
import { finishStartUp, readNodeFacts } from "../../internal/agent/host/start-up.ts";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import { type ClusterSettings, resolveAgentConfig } from "../../internal/config/agent-config.ts";
import { readHostFacts } from "../../internal/config/host-facts.ts";
import { AGENT_FLAGS } from "../../internal/config/node-flags.ts";
import { forgetSettingVariables } from "../../internal/lifecycle/environment.ts";
import { runAll } from "../../internal/lifecycle/run.ts";
import { returnSpareMemory, thisProcess } from "../../internal/lifecycle/spare-memory.ts";
import { stopSignal } from "../../internal/lifecycle/stop-signal.ts";
import { addFlags, startLog } from "./flags.ts";

export function agentCommand(): Command {
  const command = new Command("agent").description("join a cluster, and run this host as one of its nodes");
  const readFlags = addFlags(command, AGENT_FLAGS);
  return command.action(async () => {
    const { values, ignored } = await readFlags();
    const { hostname } = await readNodeFacts(values);
    const configWith = (cluster?: ClusterSettings) =>
      resolveAgentConfig(values, { ...readHostFacts(), hostname }, cluster);
    const config = configWith();
    const log = startLog(config.logging, ignored);
    const signal = stopSignal(log);
    forgetSettingVariables();
    const { runRemoteAgent } = await import("../../internal/agent/remote.ts");
    await runAll(
      [
        (own) => runRemoteAgent({ config, configWith, clock, log }, own),
        (own) => finishStartUp({ ...config, clock, log }, hostname, own),
        (own) => returnSpareMemory({ process: thisProcess({ mayPause: true }), clock, log }, own),
      ],
      signal,
    );
  });
}
