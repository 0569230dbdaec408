import { nodeAddressesOf } from "../../api/built-ins.ts";
import { isConditionTrue } from "../../api/conditions.ts";
import type { Node, Pod, Service } from "../../api/generated/core-v1.ts";
import { keyText, oldestFirst } from "../../api/object.ts";
import { hostPortsOf, isPodFinished } from "../../api/pod.ts";
import { familyIn } from "../../net/ip.ts";

export interface BalancerWorld {
  services: readonly Service[];
  nodes: readonly Node[];
  /** At least those that have host ports. */
  pods: readonly Pod[];
  nodesWithEndpoints(service: Service): ReadonlySet<string>;
  ownUseOfPort(protocol: string, port: number): string | undefined;
}

export interface BalancerPlan {
  service: Service;
  addresses: string[];
  /** Why it has none, where its owner can do something about it. */
  problem?: { reason: string; message: string };
}

const OWN_CLASS = "proa.io/servicelb";
const MANAGER = "cloud-controller-manager";
const ENABLE_LABEL = "svccontroller.k3s.cattle.io/enablelb";
const POOL_LABEL = "svccontroller.k3s.cattle.io/lbpool";
const EXCLUDE_LABEL = "node.kubernetes.io/exclude-from-external-load-balancers";

/** Whether this controller gives it addresses. One that another has given addresses is left to that one. */
export function isBalancedHere({ metadata, spec, status }: Service): boolean {
  if (spec.type !== "LoadBalancer" || (spec.loadBalancerClass ?? OWN_CLASS) !== OWN_CLASS) return false;
  const writers = (metadata.managedFields ?? []).filter(({ fieldsV1 }) =>
    JSON.stringify(fieldsV1 ?? "").includes('"f:ingress"'),
  );
  return !status.loadBalancer.ingress?.length || writers.every(({ manager }) => manager === MANAGER);
}

/** A port of a node is one Service's: the one that has addresses already, or else the oldest. */
export function planBalancers(world: BalancerWorld): BalancerPlan[] {
  const holders = new Map<string, string>();
  for (const pod of world.pods.filter((it) => !isPodFinished(it))) {
    for (const { protocol, hostPort } of hostPortsOf(pod)) {
      holders.set(`${pod.spec.nodeName} ${protocol}/${hostPort}`, `the pod ${keyText(pod.metadata)}`);
    }
  }
  const isWaiting = ({ status }: Service): number => Number(!status.loadBalancer.ingress?.length);
  const services = world.services
    .filter(isBalancedHere)
    .sort((a, b) => isWaiting(a) - isWaiting(b) || oldestFirst(a, b));
  const nodes = eligibleNodes(world.nodes);
  return services.map((service) => planService(service, nodes, holders, world));
}

function planService(service: Service, all: Node[], holders: Map<string, string>, world: BalancerWorld): BalancerPlan {
  const { metadata, spec } = service;
  const refuse = (reason: string, message: string): BalancerPlan => ({
    service,
    addresses: [],
    problem: { reason, message },
  });
  for (const { protocol = "TCP", port } of spec.ports ?? []) {
    const use = world.ownUseOfPort(protocol, port);
    if (use !== undefined) return refuse("PortConflict", `port ${protocol}/${port} is kept for ${use}: choose another`);
  }
  const addressesOf = (node: Node): string[] =>
    [...nodeAddressesOf(node, "ExternalIP"), ...nodeAddressesOf(node, "InternalIP")].filter(
      (address) => spec.ipFamilies?.includes(`IPv${familyIn(address)}`) && (spec.loadBalancerIP || address) === address,
    );
  const pool = metadata.labels?.[POOL_LABEL];
  const nodes = all.filter(
    (node) => addressesOf(node).length > 0 && (!pool || node.metadata.labels?.[POOL_LABEL] === pool),
  );
  if (nodes.length === 0 && all.length > 0) {
    return refuse("NoAddress", "no node has an address that fits its loadBalancerIP, its IP families and its pool");
  }

  const ports = (spec.ports ?? []).map(({ protocol, port }) => `${protocol}/${port}`);
  const clashOn = ({ metadata: { name } }: Node): string | undefined => {
    const port = ports.find((it) => holders.has(`${name} ${it}`));
    return port && `port ${port} is taken by ${holders.get(`${name} ${port}`)}: choose another`;
  };
  const free = nodes.filter((node) => clashOn(node) === undefined);
  const clash = free.length === 0 && nodes[0] && clashOn(nodes[0]);
  if (clash) return refuse("PortConflict", clash);
  for (const node of free)
    for (const port of ports) holders.set(`${node.metadata.name} ${port}`, `the Service ${keyText(metadata)}`);
  const serving = spec.externalTrafficPolicy === "Local" ? world.nodesWithEndpoints(service) : undefined;
  return {
    service,
    addresses: [...new Set(free.filter((it) => serving?.has(it.metadata.name) ?? true).flatMap(addressesOf))],
  };
}

function eligibleNodes(all: readonly Node[]): Node[] {
  const narrowed = (nodes: Node[], isPreferred: (node: Node) => boolean) =>
    nodes.some(isPreferred) ? nodes.filter(isPreferred) : nodes;
  const labelOf = ({ metadata }: Node, key: string) => metadata.labels?.[key];
  const included = all.filter(
    (node) => labelOf(node, EXCLUDE_LABEL) === undefined && labelOf(node, ENABLE_LABEL) !== "false",
  );
  const chosen = narrowed(included.sort(oldestFirst), (node) => labelOf(node, ENABLE_LABEL) === "true");
  // When none is ready, their pods most likely run on.
  return narrowed(chosen, ({ status }) => isConditionTrue(status.conditions, "Ready"));
}
