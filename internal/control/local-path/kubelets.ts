import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import type { Node } from "../../api/generated/core-v1.ts";
import type { Credential } from "../../pki/credential.ts";
import type { Cluster } from "../apiserver/cluster.ts";

export type AskKubelet = (
  node: Node,
  request: { method: string; path: string; body: Readable; caller: Credential },
  signal: AbortSignal,
) => Promise<IncomingMessage>;

/** Reaches kubelets as the API server does, through their tunnels, but with the caller's own certificate. */
export function kubeletAsker(cluster: Cluster): AskKubelet {
  return async (node, { caller, ...request }, signal) => {
    const { ask, kubeletOf } = await import("../resources/core/connect/backend.ts");
    const kubelet = kubeletOf(node, cluster);
    const tls = { ...kubelet.tls, cert: caller.certificate, key: caller.key };
    const { response, socket } = await ask({ ...kubelet, tls }, request, { cluster, signal });
    socket?.destroy();
    return response;
  };
}
