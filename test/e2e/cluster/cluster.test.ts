import { afterAll, afterEach, beforeAll, describe } from "vitest";
import { DUAL_STACK, ThreeNodes } from "../../support/three-nodes.ts";
import { faultsSuite } from "./faults.suite.ts";
import { policySuite } from "./policy.suite.ts";
import { trafficSuite } from "./traffic.suite.ts";

const stack = new AsyncDisposableStack();
const cluster = new ThreeNodes();
/** The addresses of the pod on each node, which is named `on-NODE`. */
const pods = {};

async function prepare(host) {
  // As Docker leaves a host, in each kind of iptables.
  const programs = { b: ["iptables", "ip6tables"], c: ["iptables-legacy"] }[host.name] ?? [];
  for (const program of programs)
    await host.run(program, ["-P", "FORWARD", "DROP"], { allowFailure: program.endsWith("legacy") });
  await host.run("ip", ["link", "set", "eth0", "mtu", "1400"]);
}

beforeAll(async () => {
  const impatient = ["node-monitor-grace-period=25s", "node-eviction-rate=10"].map(
    (it) => `--kube-controller-manager-arg=${it}`,
  );
  await cluster.open(stack, { flags: [...DUAL_STACK, ...impatient], prepare });
  await cluster.run("outside", "ip link set eth0 mtu 1400");
  await cluster.untilReady();
  for (const node of ["a", "b", "c"]) pods[node] = await cluster.startPeer(`on-${node}`, node);
});
afterAll(() => stack.disposeAsync());
afterEach(async ({ task }) => {
  if (task.result.state === "fail") console.error(await cluster.logs());
});

describe("traffic", () => trafficSuite(cluster, pods));
describe("policies", () => policySuite(cluster));
describe("faults", () => faultsSuite(cluster, pods));
