import { decode, encode } from "dns-packet";
import { expect, test, vi } from "vitest";
import { parseCidr } from "../../net/ip.ts";
import { respond } from "./respond.ts";

const service = (name, spec) => ({ metadata: { namespace: "ns", name }, spec });
const slice = (name, endpoints) => ({
  metadata: { namespace: "ns", labels: { "kubernetes.io/service-name": name } },
  ports: [{ name: "http", protocol: "TCP", port: 8080 }],
  endpoints: endpoints.map(([address, hostname, ready]) => ({ addresses: [address], hostname, conditions: { ready } })),
});
const alias = (name, externalName) => service(name, { type: "ExternalName", externalName });
const SERVICES = [
  service("web", { clusterIPs: ["10.43.0.5", "fd00::5"], ports: [{ name: "http", protocol: "TCP", port: 80 }] }),
  ...["db", "empty", "crowd"].map((name) => service(name, { clusterIPs: ["None"] })),
  alias("inner", "web.ns.svc.cluster.local"),
  alias("outer", "example.test."),
  alias("long", `${"x".repeat(64)}.test`),
  alias("loop", "loop.ns.svc.cluster.local"),
];
const SLICES = [
  slice("db", [["10.42.0.7", "db-0"], ["10.42.0.8"], ["10.42.0.9", "db-2", false]]),
  slice(
    "crowd",
    Array.from({ length: 100 }, (_, index) => [`10.42.1.${index}`]),
  ),
];
const zone = {
  domain: "cluster.local",
  serverAddress: "10.43.0.10",
  isSynced: true,
  service: ({ namespace, name }) =>
    SERVICES.find(({ metadata }) => metadata.namespace === namespace && metadata.name === name),
  hasNamespace: (namespace) => namespace === "ns",
  hostAddresses: (name) => (name === "nas.home" ? ["192.0.2.50"] : []),
  hostsAt: (address) => (address === "192.0.2.50" ? ["nas.home"] : []),
  slicesOf: ({ name }) => SLICES.filter(({ metadata }) => Object.values(metadata.labels).includes(name)),
  servicesAt: (address) => SERVICES.filter(({ spec }) => spec.clusterIPs?.includes(address)),
  slicesAt: () => SLICES,
  ranges: () => [parseCidr("10.42.0.0/15")],
};

const queryFor = (name, type, additionals = []) =>
  encode({ id: 7, flags: 256, questions: [{ name, type }], additionals });
const edns = (more) => [{ type: "OPT", name: ".", udpPayloadSize: 4096, ...more }];
const outside = async (query) => {
  const { id, questions } = decode(query);
  return encode({
    id,
    type: "response",
    questions,
    answers: [{ name: questions[0].name, type: "A", data: "203.0.113.7" }],
  });
};
const ask = async (query, sources = {}, transport = "udp") =>
  decode(await respond(query, transport, { zone, forward: outside, ...sources }));
const show = ({ data }) => (data.target ? `${data.weight} ${data.port} ${data.target}` : String(data));

const NS = "ns.svc.cluster.local";
test.each([
  [`web.${NS}`, "A", ["10.43.0.5"]],
  [`web.${NS}`, "AAAA", ["fd00::5"]],
  [`web.${NS}`, "MX", []],
  // CoreDNS halves the weight of a Service with two cluster IPs.
  [`_http._tcp.web.${NS}`, "SRV", [`50 80 web.${NS}`]],
  [`_http._tcp.web.${NS}`, "A", ["10.43.0.5"]],
  [`_http._udp.web.${NS}`, "SRV", "NXDOMAIN"],
  [`_tcp.web.${NS}`, "A", []],
  [`db.${NS}`, "A", ["10.42.0.7", "10.42.0.8"]],
  [`db-0.db.${NS}`, "A", ["10.42.0.7"]],
  [`10-42-0-8.db.${NS}`, "A", ["10.42.0.8"]],
  [`db-2.db.${NS}`, "A", "NXDOMAIN"],
  [`_http._tcp.db.${NS}`, "SRV", [`50 8080 10-42-0-8.db.${NS}`, `50 8080 db-0.db.${NS}`]],
  [`empty.${NS}`, "A", "NXDOMAIN"],
  [`constructor.${NS}`, "A", "NXDOMAIN"],
  [`example.test.${NS}`, "A", "NXDOMAIN"],
  ["example.test.cluster.local", "A", "NXDOMAIN"],
  [NS, "A", []],
  [`inner.${NS}`, "A", ["10.43.0.5", `web.${NS}`]],
  [`outer.${NS}`, "CNAME", ["example.test"]],
  ["10-42-3-4.ns.pod.cluster.local", "A", ["10.42.3.4"]],
  ["fd00--4.ns.pod.cluster.local", "AAAA", ["fd00::4"]],
  ["10-42-3.ns.pod.cluster.local", "A", "NXDOMAIN"],
  ["dns-version.cluster.local", "TXT", ["1.1.0"]],
  ["5.0.43.10.in-addr.arpa", "PTR", [`web.${NS}`]],
  [`5.${"0.".repeat(29)}d.f.ip6.arpa`, "PTR", [`web.${NS}`]],
  ["7.0.42.10.in-addr.arpa", "PTR", [`db-0.db.${NS}`]],
  ["9.9.42.10.in-addr.arpa", "PTR", "NXDOMAIN"],
])("%s %s is answered here, in any letter case", async (name, type, expected) => {
  const forward = vi.fn();
  for (const spelling of [name, name.toUpperCase()]) {
    const reply = await ask(queryFor(spelling, type), { forward });
    expect(reply).toMatchObject({ id: 7, flag_aa: true, flag_rd: true, questions: [{ name: spelling }] });
    expect(reply.rcode === "NOERROR" ? reply.answers.map(show).sort() : reply.rcode).toEqual(expected);
    if (reply.answers.length > 0) expect(reply.answers[0].name).toBe(spelling);
    else expect(reply.authorities).toMatchObject([{ type: "SOA", data: { minimum: 5 } }]);
  }
  expect(forward).not.toHaveBeenCalled();
});

test("SRV answers bring their targets' addresses", async () => {
  const { additionals } = await ask(queryFor(`_http._tcp.web.${NS}`, "SRV"));
  expect(additionals.map(show)).toEqual(["10.43.0.5", "fd00::5"]);
});

test("an alias is followed outside, and a loop of aliases ends", async () => {
  expect((await ask(queryFor(`outer.${NS}`, "A"))).answers.map(show)).toEqual(["example.test", "203.0.113.7"]);
  expect((await ask(queryFor(`loop.${NS}`, "A"))).answers.length).toBeLessThan(10);
});

test.each(["example.test", "notcluster.local", "1.2.0.192.in-addr.arpa"])("%s is forwarded", async (name) => {
  expect((await ask(queryFor(name, "A"))).answers.map(show)).toEqual(["203.0.113.7"]);
  expect((await ask(queryFor(name, "A"), { forward: async () => undefined })).rcode).toBe("SERVFAIL");
});

test.each([
  [`web.${NS}.home.test`, "NXDOMAIN"],
  ["10-42-0-8.ns.POD.cluster.local.home.test", "NXDOMAIN"],
  [`web.${NS}.other.test`, "NOERROR"],
  ["a.example.test.home.test", "NOERROR"],
])("a router's wildcard never sees a cluster name below its search domain: %s", async (name, rcode) => {
  expect((await ask(queryFor(name, "A"), { searchDomains: async () => ["home.test"] })).rcode).toBe(rcode);
});

test("no name is denied before the Services are known", async () => {
  expect((await ask(queryFor(`new.${NS}`, "A"), { zone: { ...zone, isSynced: false } })).rcode).toBe("SERVFAIL");
});

test.each([
  ["udp", [], 29, true],
  ["udp", edns(), 73, true],
  ["tcp", [], 100, false],
])("a large answer over %s with %j holds %i records", async (transport, additionals, count, isTruncated) => {
  const reply = await ask(queryFor(`crowd.${NS}`, "A", additionals), {}, transport);
  expect([reply.answers.length, reply.flag_tc, reply.additionals.length]).toEqual([
    count,
    isTruncated,
    additionals.length,
  ]);
});

test("what is not served gets the matching error", async () => {
  const questions = [{ name: `web.${NS}`, type: "A" }];
  expect((await ask(queryFor(`long.${NS}`, "CNAME"))).rcode).toBe("SERVFAIL");
  expect((await ask(queryFor("cluster.local", "AXFR"))).rcode).toBe("REFUSED");
  expect((await ask(encode({ questions: [{ ...questions[0], class: "CH" }] }))).rcode).toBe("REFUSED");
  expect((await ask(encode({ flags: 5 << 11, questions }))).rcode).toBe("NOTIMP");
  expect((await ask(encode({ questions: [...questions, ...questions] }))).rcode).toBe("FORMERR");
  expect((await ask(queryFor(`web.${NS}`, "A", edns({ ednsVersion: 1 })))).additionals[0].extendedRcode).toBe(1);
  expect(await respond(encode({ type: "response", questions }), "udp", { zone })).toBeUndefined();
});

test("a query that is cut short, or has any one byte changed, gets a readable reply or none", async () => {
  const query = queryFor(`_http._tcp.db.${NS}`, "SRV", edns());
  for (let index = 0; index < query.length; index++) {
    const changed = [0, 1, 46, 63, 64, 0xc0, 0xff].map((byte) => query.with(index, byte));
    for (const bytes of [query.subarray(0, index), ...changed]) {
      const reply = await respond(Buffer.from(bytes), "udp", { zone, forward: async () => undefined });
      if (reply !== undefined) expect(decode(reply).type).toBe("response");
    }
  }
});
