import { addressAt, addressCount, formatIp, parseCidr, parseIp } from "../net/ip.ts";
import { isConditionTrue } from "./conditions.ts";
import type { Node } from "./generated/core-v1.ts";
import { deepEqual } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { authenticatedUser, type User } from "./user.ts";

/** What servers and agents must agree on about the parts that run on every node in place of pods. */

export type BuiltIn = "dns" | "ingress";

/** On every Node of proa's: the built-in parts that it runs, with commas between. */
export const BUILT_INS_ANNOTATION = "proa.io/built-ins";
/** The addresses that a node has found for itself, for a cloud controller to report. The first is upstream's. */
export const NODE_IPS_ANNOTATION = "alpha.kubernetes.io/provided-node-ip";
export const EXTERNAL_IPS_ANNOTATION = "proa.io/external-ip";
export const UNINITIALIZED_TAINT = "node.cloudprovider.kubernetes.io/uninitialized";

export const DNS_SERVICE = { namespace: "kube-system", name: "kube-dns" };
export const DNS_LABELS = { "k8s-app": "kube-dns" };
export const DNS_SETTINGS = { namespace: "kube-system", name: "proa-dns" };
/**
 * Not 53, which a resolver on the host may hold on every address. Below 1024, so that no other user can take it while
 * proa is down.
 */
export const DNS_PORT = 653;

export const INGRESS_SERVICE = { namespace: "proa-ingress", name: "ingress" };
export const INGRESS_LABELS = { "k8s-app": "proa-ingress", "app.kubernetes.io/name": "proa-ingress" };

export const KUBELET_PORT = 10_250;
export const PROXY_HEALTH_PORT = 10_256;
export const VXLAN_PORT = 8472;

export const NODE_NETWORKS_GROUP = "proa:node-networks";

/** Who a node's proxy, DNS, overlay, policies and ingress act as. */
export function nodeNetworkUser(nodeName: string): User {
  return authenticatedUser(`proa:node-network:${nodeName}`, NODE_NETWORKS_GROUP);
}

export function runsBuiltIn({ metadata }: KubeObject, part: BuiltIn): boolean {
  return metadata.annotations?.[BUILT_INS_ANNOTATION]?.split(",").includes(part) ?? false;
}

/** Whether a Node's change can alter routes, rules or endpoints. Most are reports of its status, which do not. */
export function isNetworkNews({ old, current }: { old: Node | undefined; current: Node | undefined }): boolean {
  if (old === undefined || current === undefined) return true;
  const [before, now] = [old, current].map(({ metadata: { uid, labels, annotations }, spec, status }) => [
    [uid, labels, annotations, spec.podCIDRs],
    [status.addresses, isConditionTrue(status.conditions, "Ready")],
  ]);
  return !deepEqual(before, now);
}

export function renderNodeAddresses(name: string, internal: readonly string[], external: readonly string[]) {
  return [
    ...internal.map((address) => ({ type: "InternalIP", address })),
    ...external.map((address) => ({ type: "ExternalIP", address })),
    { type: "Hostname", address: name },
  ];
}

/** In their usual spelling, and at most one of each family. */
export function nodeAddressesOf({ status }: Node, type: "InternalIP" | "ExternalIP"): string[] {
  const ips = (status.addresses ?? []).flatMap((it) => (it.type === type && parseIp(it.address)) || []);
  return ips.filter((ip, index) => ips.findIndex(({ family }) => family === ip.family) === index).map(formatIp);
}

/** Where a node's ingress is: at an address of its own, by which policies know it, unless the pod network is another's. */
export function ingressAddressesOf(node: Node, { backend }: { backend: string }): string[] {
  return backend === "none"
    ? nodeAddressesOf(node, "InternalIP")
    : (node.spec.podCIDRs ?? []).flatMap(reservedAddressIn);
}

/** The last address of a node's range that a host can have. No pod gets it. */
export function reservedAddressIn(podCidr: string): string[] {
  const range = parseCidr(podCidr);
  return range === undefined ? [] : [formatIp(addressAt(range, addressCount(range) - 2n))];
}
