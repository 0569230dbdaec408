import { expect, test } from "vitest";
import { linkToward } from "../../net/host-links.ts";
import { parseCidr } from "../../net/ip.ts";
import { chooseAddresses } from "../../net/uplink.ts";
import { renderChanges } from "./links.ts";
import { planOverlay, podMtu } from "./plan.ts";

const node = (name, address, ...podCIDRs) => ({
  metadata: { name, creationTimestamp: name },
  spec: { podCIDRs },
  status: { addresses: [{ type: "InternalIP", address }] },
});
const SELF = node("a", "192.0.2.11", "10.42.0.0/24");
const plan = (others, backend = "vxlan") =>
  planOverlay(
    { backend, clusterCidrs: [parseCidr("10.42.0.0/16")], nodeName: "a", disabled: {} },
    { address: "192.0.2.11", mtu: 1492 },
    [SELF, ...others],
  );

test("a lone node has no tunnel, and a peer gets one that fits the uplink", () => {
  expect(plan([])).toEqual({ routes: [], ingressAddresses: ["10.42.0.254"] });
  expect(plan([node("b", "192.0.2.12", "10.42.1.0/24")])).toMatchObject({
    tunnel: { mtu: 1442, addresses: ["10.42.0.0"] },
    routes: [{ range: "10.42.1.0/24", gateway: "10.42.1.0", mac: "0e:70:0a:2a:01:00", remote: "192.0.2.12" }],
  });
});

test.each([
  ["vxlan", 1280, ["10.42.0.0/16"], 1230],
  ["vxlan", 9000, ["10.42.0.0/16"], 1450],
  ["host-gw", 1280, ["10.42.0.0/16"], 1280],
  ["vxlan", 1280, ["10.42.0.0/16", "fd42::/56"], 1280],
])("with %s over a path of %i bytes, pods in %j get %i", (backend, pathMtu, ranges, mtu) => {
  const settings = { backend, pathMtu, clusterCidrs: ranges.map(parseCidr) };
  expect(podMtu(settings, { address: "192.0.2.11", mtu: 1500 })).toBe(mtu);
});

test("a peer is reached by the link of the narrowest route, and then of the cheapest", () => {
  const table = [
    "Iface Destination Gateway Flags RefCnt Use Metric Mask",
    "wlan0 00000000 010200C0 0003 0 0 600 00000000",
    "eth0 00000000 010200C0 0003 0 0 100 00000000",
    "wg0 C86433C6 00000000 0001 0 0 900 F8FFFFFF",
    "",
  ];
  const toward = (address) => linkToward(address, table.join("\n").replaceAll(" ", "\t"));
  expect(["198.51.100.201", "198.51.100.1"].map(toward)).toEqual(["wg0", "eth0"]);
});

test("a node cannot draw traffic by a range outside the cluster's, or by an older node's", () => {
  const others = [
    node("b", "192.0.2.12", "10.42.1.0/24"),
    node("c", "192.0.2.13", "10.42.1.128/25"),
    node("d", "192.0.2.14", "0.0.0.0/0"),
    node("e", "192.0.2.15", "10.42.0.0/24"),
    node("f", "1.1.1.1\nlink del eth0", "10.42.5.0/24"),
  ];
  expect(plan(others, "host-gw").routes).toEqual([{ range: "10.42.1.0/24", gateway: "192.0.2.12" }]);
});

test("what the last plan had and this one lacks is removed", () => {
  const { tunnel } = plan([node("b", "192.0.2.12", "10.42.1.0/24")]);
  const host = {
    tunnel,
    serviceRanges: ["10.43.0.0/16"],
    routes: ["10.42.1.0/24"],
    loopback: ["10.43.0.10", "10.43.0.99"],
    neighbours: ["10.42.1.0"],
  };
  expect(renderChanges(host, plan([]), ["10.43.0.10"]).ip).toEqual([
    "address del 10.43.0.99/32 dev lo",
    "route del 10.43.0.0/16 dev lo table default proto 113",
    "route del 10.42.1.0/24 proto 112",
    "link del proa-vxlan",
  ]);
});

test.each([
  ["keeps its address while it has it", ["192.0.2.5/24", "192.0.2.11/24"], ["192.0.2.11"]],
  ["keeps it while it has none", [], ["192.0.2.11"]],
  ["takes the new one", ["fd00::5/64", "192.0.2.5/24"], ["192.0.2.5", "fd00::5"]],
])("a node %s", (_, addresses, chosen) => {
  expect(chooseAddresses({ given: [], families: [4, 6] }, [{ name: "eth0", addresses }], ["192.0.2.11"])).toEqual(
    chosen,
  );
});
