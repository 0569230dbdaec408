import { expect, test } from "vitest";
import { planHostTable } from "./host.ts";
import { renderDifference, renderReplacement } from "./nftables.ts";
import { isProxied, proxiedPorts, unsupportedSettings } from "./service-ports.ts";
import { planServiceTable } from "./service-rules.ts";

const RANGES = { clusterCidr: "10.42.0.0/16", serviceCidrs: ["10.43.0.0/16"] };
const service = (spec = {}, metadata = {}) => ({
  metadata: { namespace: "ns", name: "web", ...metadata },
  spec: { clusterIPs: ["10.43.0.5"], ports: [{ name: "http", protocol: "TCP", port: 80 }], ...spec },
  status: { loadBalancer: { ingress: [{ ip: "198.51.100.2" }, { ip: "198.51.100.3", ipMode: "Proxy" }] } },
});
const slice = (...addresses) => ({
  addressType: "IPv4",
  ports: [{ name: "http", protocol: "TCP", port: 8080 }],
  endpoints: addresses.map((address) => ({ addresses: [address], conditions: {} })),
});
const tableOf = (services, ...slices) =>
  planServiceTable(
    services.flatMap((each) => proxiedPorts(each, slices, "here")),
    RANGES,
  );
const change = (old, next) => renderDifference(old, next).map((line) => line.replace(" ip proa-services", ""));
const [EMPTY, ONE] = [tableOf([]), slice("10.42.0.2")];

test("a new Service adds one chain and its elements", () => {
  expect(change(EMPTY, tableOf([service()], ONE))).toEqual([
    "add chain all/ns/web/tcp/80",
    "add rule all/ns/web/tcp/80 meta l4proto tcp dnat ip addr . port to numgen random mod 1 map { 0 : 10.42.0.2 . 8080 }",
    "add element addresses { 10.43.0.5 . tcp . 80 : goto all/ns/web/tcp/80 }",
    "add element cluster-ips { 10.43.0.5 }",
    "add element hairpins { 10.42.0.2 . 10.42.0.2 }",
  ]);
});

test("losing the last endpoint closes the port, and lets go of the chain before deleting it", () => {
  expect(change(tableOf([service()], ONE), tableOf([service()]))).toEqual([
    "delete element addresses { 10.43.0.5 . tcp . 80 }",
    "add element closed-addresses { 10.43.0.5 . tcp . 80 : goto refuse }",
    "delete element hairpins { 10.42.0.2 . 10.42.0.2 }",
    "flush chain all/ns/web/tcp/80",
    "delete chain all/ns/web/tcp/80",
  ]);
});

test("the order of endpoints, and one that is in two slices, change nothing", () => {
  const both = tableOf([service()], slice("10.42.0.2", "10.42.0.3"));
  expect(change(both, tableOf([service()], slice("10.42.0.3", "10.42.0.2"), ONE))).toEqual([]);
});

test("an external address goes to the first who names it, and a cluster IP to its owner", () => {
  const first = service({ clusterIPs: ["10.43.0.4"], externalIPs: ["10.43.0.5", "198.51.100.1"] }, { name: "first" });
  const { elements } = tableOf([first, service({ externalIPs: ["198.51.100.1"] })], ONE).sets.get("addresses");
  expect(Object.fromEntries(elements)).toEqual({
    "10.43.0.4 . tcp . 80": "goto all/ns/first/tcp/80",
    "198.51.100.1 . tcp . 80": "goto external/ns/first/tcp/80",
    "10.43.0.5 . tcp . 80": "goto all/ns/web/tcp/80",
  });
});

const annotated = (ranges) => ({ annotations: { "service.beta.kubernetes.io/load-balancer-source-ranges": ranges } });
test.each([
  [{ loadBalancerSourceRanges: [" 192.0.2.9/24 "] }, {}, ["192.0.2.0/24"]],
  [{}, annotated("192.0.2.0/25, 203.0.113.0/24"), ["192.0.2.0/25", "203.0.113.0/24"]],
  [{ loadBalancerSourceRanges: ["fd00::/8"] }, {}, []],
  [{}, annotated("0.0.0.0/0 accept"), []],
])("source ranges %j %j admit %j and drop the rest", (spec, metadata, admitted) => {
  const table = tableOf([service({ type: "LoadBalancer", ...spec }, metadata)], ONE);
  expect(table.chains.get("balancer/ns/web/tcp/80").rules).toEqual([
    ...admitted.map((range) => `ip saddr ${range} goto external/ns/web/tcp/80`),
    "drop",
  ]);
  expect(renderReplacement(table).join()).not.toContain("198.51.100.3");
});

test("text that is not what its field should hold reaches no rule", () => {
  const text = "1\nflush ruleset";
  const services = [
    service({}, { name: text }),
    service({}, { namespace: text }),
    service({ clusterIPs: [text] }),
    service({ ports: [{ port: text }, { port: 1, protocol: text }, { name: "http", port: 2, nodePort: text }] }),
    service({
      externalIPs: [text],
      sessionAffinity: "ClientIP",
      sessionAffinityConfig: { clientIP: { timeoutSeconds: text } },
    }),
  ];
  const slices = [slice(text, "10.42.0.2"), { ...ONE, ports: [{ name: "http", port: text }] }];
  const rules = renderReplacement(tableOf(services, ...slices)).join("\n");
  expect(rules).toContain("dnat to 10.42.0.2:8080");
  expect(rules).not.toContain("ruleset");
});

test("headless Services, and those of another proxy, are left alone", () => {
  const labels = { "service.kubernetes.io/service-proxy-name": "other" };
  expect([service(), service({ clusterIPs: ["None"] }), service({}, { labels })].map(isProxied)).toEqual([
    true,
    false,
    false,
  ]);
});

test("each setting that is not served is named", () => {
  expect(unsupportedSettings(service())).toEqual([]);
  const spec = {
    clusterIPs: ["fd00::5"],
    loadBalancerSourceRanges: ["fd00::/8"],
    healthCheckNodePort: 30_000,
    trafficDistribution: "PreferClose",
  };
  expect(unsupportedSettings(service(spec))).toEqual(
    ["fd00::5", "fd00::/8", "healthCheckNodePort", "topology"].map((word) => expect.stringContaining(word)),
  );
});

test("a pod range that is not IPv4 is refused with the flag to change", () => {
  expect(() => planHostTable({ clusterCidr: "fd00::/56" })).toThrow(/only IPv4.*\n.*--cluster-cidr/);
});
