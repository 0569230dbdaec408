import { rm } from "node:fs/promises";
import { resolve } from "node:path";
import { Client } from "../client/client.ts";
import { Connections } from "../client/http/connections.ts";
import { type Endpoint, readKubeconfig } from "../client/http/kubeconfig.ts";
import { HttpTransport } from "../client/http/transport.ts";
import type { Clock } from "../clock/clock.ts";
import type { AgentCommandConfig, ClusterSettings, JoinAccess, KubeconfigAccess } from "../config/agent-config.ts";
import { readSecret } from "../config/secret-source.ts";
import { OperatorError } from "../errors/operator-error.ts";
import { type Part, runAll } from "../lifecycle/run.ts";
import type { Logger } from "../log/logger.ts";
import { Uplink } from "../net/uplink.ts";
import { selfSignedTls } from "../pki/self-signed.ts";
import { checkAgentHost, runAgent } from "./agent.ts";
import { agentConfigOf, type ClusterAccess } from "./config.ts";
import { claimHost } from "./host/claim.ts";
import { ensurePassword, type Identity, identityPath, PASSWORD_PATH, readIdentity } from "./join/identity.ts";
import { endpointOf, join } from "./join/join.ts";
import { Renewal } from "./join/renewal.ts";
import { Tunnel } from "./join/tunnel.ts";
import { LocalEndpoints } from "./offline/local-endpoints.ts";
import { OfflineRecord } from "./offline/record.ts";
import { RecordingTransport } from "./offline/transport.ts";

export interface RemoteAgentDeps {
  config: AgentCommandConfig;
  /** The same, with the settings of the cluster that the node has joined. */
  configWith(cluster: ClusterSettings): AgentCommandConfig;
  clock: Clock;
  log: Logger;
}

/** How a node reaches its API server, and is reached by it. */
interface Link extends Pick<ClusterAccess, "tls" | "isForeign"> {
  config: AgentCommandConfig;
  kubelet: Endpoint;
  network: Endpoint;
  tunnel?: Tunnel;
  renewal?: Renewal;
}

/** Runs this host's pods for a server that it joins, or for the API server that a kubeconfig names. */
export async function runRemoteAgent(deps: RemoteAgentDeps, stop: AbortSignal): Promise<void> {
  const { access } = deps.config;
  await checkAgentHost(agentConfigOf(deps.config));
  await using _claim = await claimHost();
  const run: Part = async (signal) => {
    const link = "server" in access ? await joinServer(deps, access, signal) : await useKubeconfig(deps, access);
    await runLinked(deps, link, signal);
  };
  await runAll([run], stop);
}

async function runLinked({ clock, log }: RemoteAgentDeps, link: Link, stop: AbortSignal): Promise<void> {
  const { config, tunnel, renewal, tls, isForeign } = link;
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
    return runAgent({ config: agentConfigOf(config), access: Promise.resolve(access), uplink, clock, log }, signal);
  };
  await runAll(
    [agent, async (signal) => await tunnel?.run(signal), async (signal) => await renewal?.run(signal)],
    stop,
  );
}

async function joinServer(deps: RemoteAgentDeps, access: JoinAccess, signal: AbortSignal): Promise<Link> {
  const { node, dataDirectory } = deps.config;
  const shared = {
    nodeName: node.name,
    password: await ensurePassword(PASSWORD_PATH),
    clock: deps.clock,
    log: deps.log.named("join"),
  };
  const options = {
    ...shared,
    server: access.server,
    // Its file may be gone by the time of a renewal.
    token: access.token && { flag: access.token.flag, text: await readSecret(access.token) },
    addresses: [...node.ips, ...node.externalIps],
    identityPath: identityPath(dataDirectory),
  };
  const stored = await readIdentity(options.identityPath);
  const identity = await join(options, signal);
  const renewal = new Renewal(options, identity);
  if (identity.certificates.kubelet === stored?.certificates.kubelet)
    renewal.request("the server was out of reach at the start");
  const [kubelet, network] = [
    endpointOf(access.server, identity, "kubelet"),
    endpointOf(access.server, identity, "network"),
  ];
  renewal.subscribe((next) => {
    Object.assign(kubelet, endpointOf(access.server, next, "kubelet"));
    Object.assign(network, endpointOf(access.server, next, "network"));
  });
  const servingOf = ({ certificates, keys }: Identity) => ({ cert: certificates.serving, key: keys.serving });
  return {
    config: deps.configWith(identity.settings),
    kubelet,
    network,
    tls: {
      ...servingOf(identity),
      clientCa: identity.clientCa,
      follow(use) {
        use(servingOf(renewal.identity));
        renewal.subscribe((next) => use(servingOf(next)));
      },
    },
    tunnel: new Tunnel({ ...shared, endpoint: kubelet, onRefused: () => renewal.request("the server refuses them") }),
    renewal,
  };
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
