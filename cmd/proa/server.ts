import { Command } from "commander";
import { agentConfigOf, type ClusterAccess } from "../../internal/agent/config.ts";
import { finishStartUp, readNodeFacts } from "../../internal/agent/host/start-up.ts";
import { nodeNetworkUser } from "../../internal/api/built-ins.ts";
import { nodeUser } from "../../internal/api/user.ts";
import { systemClock as clock } from "../../internal/clock/clock.ts";
import { resolveServerConfig, type ServerConfig } from "../../internal/config/server-config.ts";
import { SERVER_FLAGS } from "../../internal/config/server-flags.ts";
import { runControl } from "../../internal/control/control.ts";
import { mayHaveRivals, resetCluster } from "../../internal/control/store/open-store.ts";
import { forgetSettingVariables } from "../../internal/lifecycle/environment.ts";
import { announceReadiness } from "../../internal/lifecycle/readiness.ts";
import { abortable, type Part, runAll } from "../../internal/lifecycle/run.ts";
import { returnSpareMemory, thisProcess } from "../../internal/lifecycle/spare-memory.ts";
import { stopSignal } from "../../internal/lifecycle/stop-signal.ts";
import type { Logger } from "../../internal/log/logger.ts";
import { Uplink } from "../../internal/net/uplink.ts";
import { tlsOf } from "../../internal/pki/credential.ts";
import { addFlags, startLog } from "./flags.ts";

export function serverCommand(): Command {
  const command = new Command("server").description("run the control plane, and this host as a node");
  const readFlags = addFlags(command, SERVER_FLAGS);
  return command.action(async () => {
    const { values, ignored } = await readFlags();
    const host = await readNodeFacts(values);
    const config = resolveServerConfig(values, host);
    await runServer(config, host.hostname, startLog(config.logging, ignored));
  });
}

async function runServer(config: ServerConfig, hostname: string, log: Logger): Promise<void> {
  const signal = stopSignal(log);
  forgetSettingVariables();
  if (config.remoteKubeconfig !== undefined) {
    const { runDetached } = await import("../../internal/control/components/detached.ts");
    await announceReadiness(log);
    return await runDetached({ config, kubeconfig: config.remoteKubeconfig, clock, log }, signal);
  }
  if (config.store.resets) return await resetCluster({ config, clock, log }, signal);
  const locked = Promise.withResolvers<void>();
  const access = Promise.withResolvers<ClusterAccess>();
  const agent = config.disabled.agent ? undefined : await import("../../internal/agent/agent.ts");
  await agent?.checkAgentHost(agentConfigOf(config));
  const uplink = agent && new Uplink(config.node.addressChoice, config.node.ips);

  const control: Part = (running) =>
    runControl(
      {
        config,
        uplink,
        clock,
        log,
        onLocked: locked.resolve,
        onServing: (api, keeper) =>
          access.resolve({
            kubelet: api.clientFor(nodeUser(config.node.name), "kubelet"),
            network: api.clientFor(nodeNetworkUser(config.node.name), "kube-proxy"),
            tls: {
              ...tlsOf(keeper.certificates.kubeletServer),
              clientCa: keeper.certificates.clientCa.certificate,
              follow(use) {
                use(tlsOf(keeper.certificates.kubeletServer));
                keeper.subscribe(() => use(tlsOf(keeper.certificates.kubeletServer)));
              },
            },
          }),
      },
      running,
    );
  // The runtime starts beside the API server, but never before the data directory is ours alone.
  const node: Part = async (running) => {
    await abortable(locked.promise, running);
    await using _claim = await agent?.claimHost();
    await agent?.runAgent({ config: agentConfigOf(config), access: access.promise, uplink, clock, log }, running);
  };
  const startUp: Part = async (running) => {
    await abortable(access.promise, running);
    await (agent ? finishStartUp({ ...config, clock, log }, hostname, running) : announceReadiness(log));
  };
  const mayPause = config.store.datastore !== undefined || !mayHaveRivals(config);
  const memory: Part = (running) => returnSpareMemory({ process: thisProcess({ mayPause }), clock, log }, running);
  await runAll([control, startUp, node, memory], signal);
}
