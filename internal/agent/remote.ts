import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { Client } from "../client/client.ts";
import { type Endpoint, readKubeconfig } from "../client/http/kubeconfig.ts";
import { HttpTransport } from "../client/http/transport.ts";
import type { Clock } from "../clock/clock.ts";
import type { AgentCommandConfig } from "../config/agent-config.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { runAll } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import { selfSignedTls } from "../pki/self-signed.ts";
import { checkAgentHost, runAgent } from "./agent.ts";
import { agentConfigOf, type ClusterAccess } from "./config.ts";
import { claimHost } from "./host/claim.ts";
import { LocalEndpoints } from "./offline/local-endpoints.ts";
import { OfflineRecord } from "./offline/record.ts";
import { RecordingTransport } from "./offline/transport.ts";

export interface RemoteAgentDeps {
  config: AgentCommandConfig;
  clock: Clock;
  log: Logger;
}

/** Runs this host's pods for the API server that a kubeconfig names. */
export async function runRemoteAgent({ config, clock, log }: RemoteAgentDeps, stop: AbortSignal): Promise<void> {
  const agentConfig = agentConfigOf(config);
  await checkAgentHost(agentConfig);
  const endpoint = await readKubeconfig(config.kubeconfig);
  const proxyEndpoint = config.proxyKubeconfig === undefined ? endpoint : await readKubeconfig(config.proxyKubeconfig);
  if (endpoint.ca === undefined && agentConfig.kubelet.clientCaFile === undefined) {
    throw new OperatorError(`cannot tell who may call the kubelet: ${config.kubeconfig} has no certificate authority`, {
      fix: "add one to it, or give --kubelet-arg client-ca-file=FILE",
    });
  }
  await using _claim = await claimHost();
  const directory = resolve(config.dataDirectory, "agent/offline");
  // It holds Secrets, which must not stay behind once the option is off.
  if (!config.offlineRestart) await rm(directory, { recursive: true, force: true });
  await using record = config.offlineRestart ? await OfflineRecord.open({ directory, clock, log }) : undefined;
  const tls = await selfSignedTls([config.node.name, config.node.ip]);
  const local = new LocalEndpoints();

  const run = (signal: AbortSignal): Promise<void> => {
    const connect = (target: Endpoint, userAgent: string): Client => {
      const live = new HttpTransport(target, { "user-agent": userAgent });
      return new Client(
        record ? new RecordingTransport({ live, record, local, name: userAgent, clock, log }, signal) : live,
      );
    };
    const access: ClusterAccess = {
      clientFor: ({ username }) =>
        username === "system:kube-proxy" ? connect(proxyEndpoint, "kube-proxy") : connect(endpoint, "kubelet"),
      tls: { ...tls, clientCa: endpoint.ca ?? tls.clientCa },
    };
    log.info("working for an API server", { url: endpoint.server });
    return runAgent({ config: agentConfig, access: Promise.resolve(access), clock, log }, signal);
  };
  await runAll([run], stop);
}
