import { KUBELET_PORT, PROXY_HEALTH_PORT, VXLAN_PORT } from "../../api/built-ins.ts";
import type { ServerConfig } from "../../config/server-config.ts";

/** Where each node's ingress listens: one for each port of its Service. */
export const INGRESS_LISTEN_PORTS = { first: 10_280, count: 64 };

/** What proa itself needs this port of the nodes for, if it does. A Service there would cut the cluster off. */
export function ownUseOfPort(
  { listen, nodePortRange }: ServerConfig,
  protocol: string,
  port: number,
): string | undefined {
  if (port >= nodePortRange.first && port <= nodePortRange.last) return "node ports";
  const uses = new Map([
    [`TCP ${listen.port}`, "the API server"],
    [`TCP ${KUBELET_PORT}`, "the kubelet"],
    [`TCP ${PROXY_HEALTH_PORT}`, "the service proxy"],
    [`UDP ${VXLAN_PORT}`, "the pod network"],
  ]);
  return uses.get(`${protocol} ${port}`);
}
