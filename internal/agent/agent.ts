import type { Clock } from "../clock/clock.ts";
import { abortable, type Part, runAll } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import { Uplink } from "../net/uplink.ts";
import type { AgentConfig, ClusterAccess } from "./config.ts";
import { readBootFacts } from "./host/cgroup-advice.ts";
import { cgroupDriverOf, chooseCgroupDriver } from "./host/cgroup-driver.ts";
import { type CgroupDriver, readCgroupLayout } from "./host/cgroup-layout.ts";
import { checkHardening } from "./host/hardening.ts";
import { checkMountAndSwap, prepareHost } from "./host/prepare.ts";
import { unheldLimits } from "./host/unheld-limits.ts";
import { runKubelet } from "./kubelet/kubelet.ts";
import { checkNetworkHost, NodeNetwork } from "./network.ts";
import { checkRuntimeHost } from "./runtime/preflight.ts";
import { openRuntime, type Runtime } from "./runtime/runtime.ts";
import { readTlsFiles } from "./tls-files.ts";

export interface AgentDeps {
  config: AgentConfig;
  /** Resolves once the API server is up. The runtime starts meanwhile. */
  access: Promise<ClusterAccess>;
  /** For a caller that follows the node's addresses too. */
  uplink?: Uplink;
  clock: Clock;
  log: Logger;
}

/** Throws one `OperatorError` for all that keeps pods off this host. It changes nothing, so call it before anything starts. */
export async function checkAgentHost(config: AgentConfig): Promise<void> {
  const checks = [
    () => checkRuntimeHost(config),
    () => checkNetworkHost(),
    () => checkMountAndSwap(config.kubelet),
    () => readCgroupLayout(),
    () => checkHardening(config),
  ];
  const outcomes = await Promise.allSettled(checks.map(async (check) => check()));
  const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
  if (errors.length === 0) return;
  const { joinRefusals } = await import("./host/checks/refusal.ts");
  throw await joinRefusals(errors, config);
}

export { claimHost } from "./host/claim.ts";

/** Runs the pods and the network of a claimed host until the signal aborts. Containers and network rules outlast it. */
export async function runAgent(deps: AgentDeps, signal: AbortSignal): Promise<void> {
  const { config, access, uplink = new Uplink(config.addressChoice, config.ips), clock, log } = deps;
  const networkOnceServed = access.then(
    ({ network: client, isForeign }) =>
      new NodeNetwork({ config, uplink, client, isForeign, clock, log: log.named("network") }),
  );
  const kubelet: Part = async (running) => {
    const cgroupDriver = await chooseCgroupDriver(config.kubelet.cgroupDriver);
    // With a runtime of our own the driver is known, so the host is prepared while that starts.
    const early = config.containerRuntimeEndpoint === undefined ? prepareHost(config.kubelet, cgroupDriver) : undefined;
    early?.catch(() => {});
    await using runtime = await openRuntime({ ...config, cgroupDriver, clock, log: log.named("runtime") }, running);
    const [host, { kubelet: client, tls }, files] = await Promise.all([
      early ?? prepareHost(config.kubelet, await driverOfOther(runtime, config, running)),
      abortable(access, running),
      readTlsFiles(config.kubelet),
    ]);
    for (const { problem, fix } of unheldLimits(host, config.kubelet, readBootFacts)) log.warn(problem, { fix });
    await runKubelet(
      { config, host, runtime, network: await networkOnceServed, client, clock, log: log.named("kubelet") },
      { ...tls, ...files },
      running,
    );
  };
  const network: Part = async (running) => (await abortable(networkOnceServed, running)).run(running);
  await runAll([kubelet, network], signal);
}

// Unless told otherwise, containerd 1.x manages cgroups as files.
async function driverOfOther({ cri }: Runtime, { kubelet }: AgentConfig, signal: AbortSignal): Promise<CgroupDriver> {
  return await chooseCgroupDriver((await cgroupDriverOf(cri, signal)) ?? kubelet.cgroupDriver ?? "cgroupfs");
}
