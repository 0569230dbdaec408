import { expect, test } from "vitest";
import { Assembly } from "../nftables/assembly.ts";
import { renderDifference, renderReplacement } from "../nftables/table.ts";
import { isProxied, proxiedPorts, unsupportedSettings } from "./service-ports.ts";
import { planServiceRules, planSharedRules } from "./service-rules.ts";

const RANGES = { family: 4, pods: "10.42.0.0/16", services: ["10.43.0.0/16"] };
const HERE = { place: { name: "here", zone: "a" }, family: 4 };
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
const rulesOf = (each, ...slices) => planServiceRules(proxiedPorts(each, slices, HERE), RANGES);
const ONE = slice("10.42.0.2");

/** Returns what gives an owner new rules, and says what is sent to the kernel for that. */
function openTable() {
  const table = new Assembly();
  table.put("shared", planSharedRules(RANGES));
  table.takeChange();
  return (owner, rules) => {
    table.put(owner, rules, owner);
    const { old, next } = table.takeChange();
    return renderDifference("ip t", old, next).map((line) => line.replace(" ip t", ""));
  };
}

test("a Service with a cluster IP alone is only elements, and shares its chain", () => {
  const put = openTable();
  put("first", rulesOf(service({ clusterIPs: ["10.43.0.4"] }), ONE));
  expect(put("web", rulesOf(service(), ONE)).sort()).toEqual([
    "add element cluster-addresses { 10.43.0.5 . tcp . 80 : goto pick/tcp/1 }",
    "add element cluster-ips { 10.43.0.5 }",
    "add element endpoints-tcp { 10.43.0.5 . 80 . 0 : 10.42.0.2 . 8080 }",
  ]);
  expect(put("first", undefined).join()).not.toMatch(/chain|hairpins/);
});

test("losing the last endpoint closes the port, and lets go of the chain before deleting it", () => {
  const put = openTable();
  put("web", rulesOf(service(), ONE));
  const commands = put("web", rulesOf(service()));
  expect(commands).toContain("add element closed-cluster-addresses { 10.43.0.5 . tcp . 80 : goto refuse }");
  expect(commands).toContain("delete element cluster-addresses { 10.43.0.5 . tcp . 80 }");
  expect(commands.slice(-2)).toEqual(["flush chain pick/tcp/1", "delete chain pick/tcp/1"]);
});

test("the order of endpoints, and one that is in two slices, change nothing", () => {
  const put = openTable();
  put("web", rulesOf(service(), slice("10.42.0.2", "10.42.0.3")));
  expect(put("web", rulesOf(service(), slice("10.42.0.3", "10.42.0.2"), ONE))).toEqual([]);
});

test("an external address is the senior Service's, even with no endpoint, and passes on when that goes", () => {
  const put = openTable();
  const externalIPs = ["198.51.100.1"];
  put("1", rulesOf(service({ clusterIPs: ["10.43.0.4"], externalIPs }, { name: "first" })));
  expect(put("2", rulesOf(service({ externalIPs }), ONE)).join()).not.toContain("198.51.100.1");
  expect(put("1", undefined)).toEqual(
    expect.arrayContaining([
      "add element addresses { 198.51.100.1 . tcp . 80 : goto external/ns/web/tcp/80 }",
      "delete element closed-addresses { 198.51.100.1 . tcp . 80 }",
    ]),
  );
});

const annotated = (ranges) => ({ annotations: { "service.beta.kubernetes.io/load-balancer-source-ranges": ranges } });
test.each([
  [{ loadBalancerSourceRanges: [" 192.0.2.9/24 "] }, {}, ["192.0.2.0/24"]],
  [{}, annotated("192.0.2.0/25, 203.0.113.0/24"), ["192.0.2.0/25", "203.0.113.0/24"]],
  [{ loadBalancerSourceRanges: ["fd00::/8"] }, {}, []],
  [{}, annotated("0.0.0.0/0 accept"), []],
])("source ranges %j %j admit %j and drop the rest", (spec, metadata, admitted) => {
  const table = rulesOf(service({ type: "LoadBalancer", ...spec }, metadata), ONE);
  expect(table.chains.get("balancer/ns/web/tcp/80").rules).toEqual([
    ...admitted.map((range) => `ip saddr ${range} goto external/ns/web/tcp/80`),
    "drop",
  ]);
  expect(renderReplacement("ip t", table).join()).not.toContain("198.51.100.3");
});

const zone = (name) => ({ forZones: [{ name }] });
test.each([
  ["this zone's", [zone("a"), zone("b")], [true, false]],
  [
    "this node's before its zone's",
    [
      { ...zone("a"), forNodes: [{ name: "there" }] },
      { ...zone("a"), forNodes: [{ name: "here" }] },
    ],
    [false, true],
  ],
  ["all, if none is for here", [zone("b"), zone("c")], [true, true]],
  ["all, if one has none", [zone("a"), undefined], [true, true]],
])("by their hints, the near endpoints are %s", (_, hints, near) => {
  const both = slice("10.42.0.2", "10.42.0.3");
  const hinted = { ...both, endpoints: both.endpoints.map((it, index) => ({ ...it, hints: hints[index] })) };
  expect(proxiedPorts(service(), [hinted], HERE)[0].backends.map(({ isNear }) => isNear)).toEqual(near);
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
  const rules = services.flatMap((each) => renderReplacement("ip t", rulesOf(each, ...slices))).join("\n");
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

test("a setting that is not served is named", () => {
  expect(unsupportedSettings(service())).toEqual([]);
  const annotations = { "service.kubernetes.io/topology-mode": "Auto" };
  expect(unsupportedSettings(service({}, { annotations }))).toEqual([expect.stringContaining("trafficDistribution")]);
});
