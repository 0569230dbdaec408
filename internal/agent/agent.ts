import { authenticatedUser, nodeUser } from "../api/user.ts";
import type { Clock } from "../clock/clock.ts";
import { abortable, type Part, runAll } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import type { AgentConfig, ClusterAccess } from "./config.ts";
import { checkKubeletHost, prepareHost } from "./host/prepare.ts";
import { runKubelet } from "./kubelet/kubelet.ts";
import { checkNetworkHost, runNetwork } from "./network.ts";
import { checkRuntimeHost } from "./runtime/preflight.ts";
import { openRuntime } from "./runtime/runtime.ts";

export interface AgentDeps {
  config: AgentConfig;
  /** Resolves once the API server is up. The runtime starts meanwhile. */
  access: Promise<ClusterAccess>;
  clock: Clock;
  log: Logger;
}

/** Throws an `OperatorError` if this host cannot run pods. It changes nothing, so call it before anything starts. */
export async function checkAgentHost(config: AgentConfig): Promise<void> {
  checkRuntimeHost(config);
  checkNetworkHost();
  await checkKubeletHost();
}

/** Runs this host's pods, Services and DNS until the signal aborts. Containers and network rules outlast it. */
export function runAgent({ config, access, clock, log }: AgentDeps, signal: AbortSignal): Promise<void> {
  const kubelet: Part = async (running) => {
    await using runtime = await openRuntime({ ...config, clock, log: log.named("runtime") }, running);
    const [host, { clientFor, tls }] = await Promise.all([prepareHost(), abortable(access, running)]);
    const client = clientFor(nodeUser(config.nodeName));
    await runKubelet({ config, host, runtime, client, clock, log: log.named("kubelet") }, tls, running);
  };
  const network: Part = async (running) => {
    const client = (await abortable(access, running)).clientFor(authenticatedUser("system:kube-proxy"));
    await runNetwork({ config, client, clock, log: log.named("network") }, running);
  };
  return runAll([kubelet, network], signal);
}
