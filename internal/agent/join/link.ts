import { resolve } from "node:path";
import type { Endpoint } from "../../client/http/kubeconfig.ts";
import type { Clock } from "../../clock/clock.ts";
import type { AgentCommandConfig, ClusterSettings, JoinAccess } from "../../config/agent-config.ts";
import { readSecret } from "../../config/secret-source.ts";
import type { Logger } from "../../log/logger.ts";
import type { ClusterAccess } from "../config.ts";
import { ensurePassword, type Identity, identityPath, PASSWORD_PATH, readIdentity } from "./identity.ts";
import { endpointOf, join } from "./join.ts";
import { Renewal } from "./renewal.ts";
import { ServerList } from "./server-list.ts";
import { Tunnel } from "./tunnel.ts";

/** What ties a node to the cluster that it has joined. The endpoints follow each renewal and fail-over. */
export interface JoinedLink extends Pick<ClusterAccess, "tls"> {
  settings: ClusterSettings;
  kubelet: Endpoint;
  network: Endpoint;
  tunnel: Tunnel;
  renewal: Renewal;
  servers: ServerList;
}

export async function joinServer(
  { config, clock, log }: { config: AgentCommandConfig; clock: Clock; log: Logger },
  { server, token }: JoinAccess,
  signal: AbortSignal,
): Promise<JoinedLink> {
  const { node, dataDirectory } = config;
  const shared = { nodeName: node.name, password: await ensurePassword(PASSWORD_PATH), clock, log: log.named("join") };
  const options = {
    ...shared,
    server,
    // Its file may be gone by the time of a renewal.
    token: token && { flag: token.flag, text: await readSecret(token) },
    addresses: [...node.ips, ...node.externalIps],
    identityPath: identityPath(dataDirectory),
  };
  const stored = await readIdentity(options.identityPath);
  const identity = await join(options, signal);
  const renewal = new Renewal(options, identity);
  if (identity.certificates.kubelet === stored?.certificates.kubelet) renewal.request("that failed at the start");
  const servers = await ServerList.open(server, resolve(dataDirectory, "agent/servers"));
  const [kubelet, network] = [endpointOf(server, identity, "kubelet"), endpointOf(server, identity, "network")];
  const follow = (): void => {
    options.server = servers.current;
    Object.assign(kubelet, endpointOf(servers.current, renewal.identity, "kubelet"));
    Object.assign(network, endpointOf(servers.current, renewal.identity, "network"));
  };
  renewal.subscribe(follow);
  servers.subscribe(follow);
  const servingOf = ({ certificates, keys }: Identity) => ({ cert: certificates.serving, key: keys.serving });
  const onRefused = (): void => renewal.request("the server refuses them");
  return {
    settings: identity.settings,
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
    tunnel: new Tunnel({ ...shared, endpoint: kubelet, servers, onRefused }),
    renewal,
    servers,
  };
}
