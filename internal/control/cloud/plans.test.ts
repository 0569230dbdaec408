import { expect, test } from "vitest";
import { planBalancers } from "./balancer-plan.ts";
import { planNode } from "./node-plan.ts";

const node = (name, address, labels = {}, ready = "True") => ({
  metadata: { name, labels, creationTimestamp: name },
  status: { addresses: [{ type: "InternalIP", address }], conditions: [{ type: "Ready", status: ready }] },
});
const service = (name, port, spec = {}, { labels, ingress, managedFields } = {}) => ({
  metadata: { namespace: "ns", name, creationTimestamp: name, labels, managedFields },
  spec: { type: "LoadBalancer", ipFamilies: ["IPv4"], ports: [{ protocol: "TCP", port }], ...spec },
  status: { loadBalancer: { ingress } },
});
const [A, B] = ["192.0.2.11", "192.0.2.12"];
const POOL = "svccontroller.k3s.cattle.io/lbpool";

function plan(services, { nodes = [node("a", A), node("b", B)], pods = [] } = {}) {
  const ownUseOfPort = (_, port) => (port === 6443 ? "the API server" : undefined);
  const plans = planBalancers({ services, nodes, pods, ownUseOfPort, nodesWithEndpoints: () => new Set(["b"]) });
  return Object.fromEntries(plans.map((it) => [it.service.metadata.name, it.problem?.message ?? it.addresses]));
}

test("a port goes to the Service that has it, or else to the oldest, and never away from proa", () => {
  const holding = service("3", 443, {}, { ingress: [{ ip: A }] });
  expect(plan([service("0", 443), service("1", 80), service("2", 80), holding, service("4", 6443)])).toEqual({
    0: "port TCP/443 is taken by the Service ns/3: choose another",
    1: [A, B],
    2: "port TCP/80 is taken by the Service ns/1: choose another",
    3: [A, B],
    4: "port TCP/6443 is kept for the API server: choose another",
  });
});

test("a Service of another class, or with another's addresses, is left alone", () => {
  const managedFields = [{ manager: "metallb", fieldsV1: { "f:status": { "f:loadBalancer": { "f:ingress": {} } } } }];
  const others = [
    service("1", 80, { loadBalancerClass: "x.test/lb" }),
    service("2", 80, {}, { ingress: [{ ip: "198.51.100.1" }], managedFields }),
  ];
  expect(plan([...others, service("3", 80, { loadBalancerClass: "proa.io/servicelb" })])).toEqual({ 3: [A, B] });
});

const hostPod = {
  metadata: { name: "p" },
  spec: { nodeName: "a", containers: [{ ports: [{ protocol: "TCP", hostPort: 80 }] }] },
  status: {},
};
test.each([
  ["with endpoints, under the policy Local", service("s", 80, { externalTrafficPolicy: "Local" }), {}, [B]],
  ["at its loadBalancerIP", service("s", 80, { loadBalancerIP: B }), {}, [B]],
  ["where no pod has the port", service("s", 80), { pods: [hostPod] }, [B]],
  ["that are ready", service("s", 80), { nodes: [node("a", A, {}, "Unknown"), node("b", B)] }, [B]],
  ["that there are, when none is ready", service("s", 80), { nodes: [node("b", B, {}, "False")] }, [B]],
  [
    "of its pool",
    service("s", 80, {}, { labels: { [POOL]: "x" } }),
    { nodes: [node("a", A), node("b", B, { [POOL]: "x" })] },
    [B],
  ],
])("a Service gets the nodes %s", (_, wanted, world, addresses) => {
  expect(plan([wanted], world)).toEqual({ s: addresses });
});

test("a node that waits for a cloud gets its addresses, and then its provider ID and its freedom", () => {
  const annotations = { "alpha.kubernetes.io/provided-node-ip": A };
  const taints = [{ key: "node.cloudprovider.kubernetes.io/uninitialized" }, { key: "own" }];
  const waiting = { metadata: { name: "a", annotations }, spec: { taints }, status: {} };
  const { status } = planNode(waiting).body;
  expect(status.addresses).toContainEqual({ type: "InternalIP", address: A });
  expect(planNode({ ...waiting, status }).body.spec).toEqual({ providerID: "proa://a", taints: [{ key: "own" }] });
  expect(planNode({ metadata: { name: "other" }, spec: {}, status: {} })).toBeUndefined();
});
