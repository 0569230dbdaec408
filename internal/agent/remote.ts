import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { Client } from "../client/client.ts";
import { Connections } from "../client/http/connections.ts";
import { type Endpoint, readKubeconfig } from "../client/http/kubeconfig.ts";
import { HttpTransport } from "../client/http/transport.ts";
import type { Clock } from "../clock/clock.ts";
import type { AgentCommandConfig, ClusterSettings, KubeconfigAccess } from "../config/agent-config.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { type Part, runAll } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import { Uplink } from "../net/uplink.ts";
import { selfSignedTls } from "../pki/self-signed.ts";
import { checkAgentHost, runAgent } from "./agent.ts";
import { agentConfigOf, type ClusterAccess } from "./config.ts";
import { claimHost } from "./host/claim.ts";
import { type JoinedLink, joinServer } from "./join/link.ts";
import { LocalEndpoints } from "./offline/local-endpoints.ts";
import { OfflineRecord } from "./offline/record.ts";
import { RecordingTransport } from "./offline/transport.ts";
import { noteServer } from "./status.ts";

export interface RemoteAgentDeps {
  config: AgentCommandConfig;
  /** The same, with the settings of the cluster that the node has joined. */
  configWith(cluster: ClusterSettings): AgentCommandConfig;
  clock: Clock;
  log: Logger;
}

/** How a node reaches its API server, and is reached by it. */
interface Link
  extends Pick<ClusterAccess, "tls" | "isForeign">,
    Partial<Pick<JoinedLink, "tunnel" | "renewal" | "servers">> {
  config: AgentCommandConfig;
  kubelet: Endpoint;
  network: Endpoint;
}

/** Runs this host's pods for a server that it joins, or for the API server that a kubeconfig names. */
export async function runRemoteAgent(deps: RemoteAgentDeps, stop: AbortSignal): Promise<void> {
  const { access } = deps.config;
  await checkAgentHost(agentConfigOf(deps.config));
  await using _claim = await claimHost();
  const run: Part = async (signal) => {
    if ("kubeconfig" in access) return await runLinked(deps, await useKubeconfig(deps, access), signal);
    const { settings, ...link } = await joinServer(deps, access, signal);
    await noteServer(deps.config.dataDirectory, access.server);
    await runLinked(deps, { ...link, config: deps.configWith(settings) }, signal);
  };
  await runAll([run], stop);
}

async function runLinked({ clock, log }: RemoteAgentDeps, link: Link, stop: AbortSignal): Promise<void> {
  const { config, tunnel, renewal, servers, tls, isForeign } = link;
  const directory = resolve(config.dataDirectory, "agent/offline");
  // It holds Secrets, which must not stay behind once the option is off.
  if (!config.offlineRestart) await rm(directory, { recursive: true, force: true });
  await using record = config.offlineRestart ? await OfflineRecord.open({ directory, clock, log }) : undefined;
  const local = new LocalEndpoints();
  const uplink = new Uplink(config.node.addressChoice, config.node.ips);
  const onMove = (listener: () => void): void => {
    let known = uplink.addresses.join();
    uplink.subscribe(() => {
      if (known !== uplink.addresses.join()) listener();
      known = uplink.addresses.join();
    });
  };
  onMove(() => {
    tunnel?.reconnect();
    renewal?.request("the host's address has changed", [...uplink.addresses, ...config.node.externalIps]);
  });

  const agent: Part = (signal) => {
    const connect = (target: Endpoint, name: string): Client => {
      const connections = new Connections(target);
      onMove(() => connections.reset(new Error("this host's address has changed")));
      renewal?.subscribe(() => connections.retire());
      servers?.subscribe(() => connections.reset(new Error("this node has turned to another server")));
      const live = new HttpTransport(target, { "user-agent": name }, connections);
      return new Client(record ? new RecordingTransport({ live, record, local, name, clock, log }, signal) : live);
    };
    const access = {
      kubelet: connect(link.kubelet, "kubelet"),
      network: connect(link.network, "kube-proxy"),
      tls,
      isForeign,
    };
    log.info("working for an API server", { url: link.kubelet.server });
    return runAll(
      [
        (own) => runAgent({ config: agentConfigOf(config), access: Promise.resolve(access), uplink, clock, log }, own),
        async (own) => await servers?.learn({ client: access.network, clock, log: log.named("join") }, own),
      ],
      signal,
    );
  };
  await runAll(
    [agent, async (signal) => await tunnel?.run(signal), async (signal) => await renewal?.run(signal)],
    stop,
  );
}

async function useKubeconfig(
  { config, log }: RemoteAgentDeps,
  { kubeconfig, proxyKubeconfig }: KubeconfigAccess,
): Promise<Link> {
  const kubelet = await readKubeconfig(kubeconfig);
  const network = proxyKubeconfig === undefined ? kubelet : await readKubeconfig(proxyKubeconfig);
  if (kubelet.ca === undefined && config.node.kubelet.clientCaFile === undefined) {
    throw new OperatorError(`cannot tell who may call the kubelet: ${kubeconfig} has no certificate authority`, {
      fix: "add one to it, or give --kubelet-arg client-ca-file=FILE",
    });
  }
  log.warn("with --kubeconfig this node enforces no NetworkPolicy, runs no ingress and reads no DNS settings");
  const tls = await selfSignedTls([config.node.name, ...config.node.ips]);
  return { config, kubelet, network, tls: { ...tls, clientCa: kubelet.ca ?? tls.clientCa }, isForeign: true };
}
