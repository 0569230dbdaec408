import { encode } from "dns-packet";
import { parseResolvConf } from "../../../internal/agent/dns/resolv-conf.ts";
import { respond } from "../../../internal/agent/dns/respond.ts";
import { NO_SETTINGS, readDnsSettings } from "../../../internal/agent/dns/settings.ts";
import { frame, unframe } from "../../../internal/agent/dns/wire.ts";
import { parseMountTable } from "../../../internal/agent/host/mounts.ts";
import { endToEnd } from "../../../internal/agent/ingress/proxy/headers.ts";
import { parseStaticPods } from "../../../internal/agent/kubelet/static/manifest.ts";
import { decodeEvent } from "../../../internal/agent/runtime/containerd-api.ts";
import { parseImageList } from "../../../internal/agent/runtime/image-lists.ts";
import { parseImageReference } from "../../../internal/agent/runtime/image-reference.ts";
import { formatLog } from "../../../internal/agent/server/log-format.ts";
import { parseInterfaces } from "../../../internal/agent/stats/network-usage.ts";
import { DecodeError } from "../../../internal/api/codec/decode-error.ts";
import { parseCidr } from "../../../internal/net/ip.ts";
import { FrameReader, renderData, renderEnd, renderOpen, renderPing } from "../../../internal/streams/spdy-frames.ts";
import { BYTES, TEXT } from "../engine/text.ts";
import { YAML_TEXT } from "../engine/tree.ts";
import { POD } from "../samples.ts";

const IMAGES = ["busybox", `example.com:5000/a/b_c:1.0@sha256:${"0f".repeat(32)}`];
const SERVICE = {
  metadata: { name: "web", namespace: "default" },
  spec: { clusterIP: "10.43.0.5", clusterIPs: ["10.43.0.5"], ports: [{ name: "http", protocol: "TCP", port: 80 }] },
};
const ZONE = {
  domain: "cluster.local",
  serverAddress: "10.43.0.10",
  isSynced: true,
  service: () => SERVICE,
  hasNamespace: () => true,
  slicesOf: () => [],
  servicesAt: () => [SERVICE],
  slicesAt: () => [],
  hostAddresses: () => [],
  hostsAt: () => [],
  ranges: () => [parseCidr("10.43.0.0/16")],
};
const QUERIES = [
  ["A", "web.default.svc.cluster.local"],
  ["SRV", "_http._tcp.web.default.svc.cluster.local"],
  ["A", "10-42-0-1.default.pod.cluster.local"],
  ["PTR", "5.0.43.10.in-addr.arpa"],
  ["AAAA", "example.com"],
].map(([type, name]) =>
  encode({
    type: "query",
    questions: [{ type, name }],
    additionals: [{ type: "OPT", name: ".", udpPayloadSize: 1232 }],
  }),
);

const halves = (bytes) => [bytes.subarray(0, bytes.length >> 1), bytes.subarray(bytes.length >> 1)];

const dnsSetting = (key, seed) => ({
  name: `the DNS setting ${key}`,
  seeds: [seed],
  async run(text) {
    const cluster = { clusterDns: "10.43.0.10", clusterDomain: "cluster.local" };
    const { problems } = await readDnsSettings({ [key]: text }, NO_SETTINGS, cluster);
    if (problems.length > 0) throw new Error(problems.join());
  },
  refusals: [new RegExp(`^${key}`)],
  share: 0.5,
});

export const targets = [
  {
    name: "the ingress's Connection header",
    seeds: ["close, a"],
    run: (connection) => endToEnd({ connection, a: "b" }),
  },
  { name: "image references", seeds: IMAGES, run: parseImageReference },
  { name: "image lists", seeds: [`# note\n${IMAGES.join("\n")}\n`], run: parseImageList },
  {
    name: "mount tables",
    seeds: ["36 35 98:0 /a /b\\040c rw,noatime shared:1 - ext4 /dev/sda rw\n37 36 0:5 / /proc rw - proc proc rw\n"],
    run: parseMountTable,
  },
  {
    name: "resolv.conf",
    seeds: ["# a\nnameserver 192.0.2.1\nsearch a. b\noptions ndots:2 edns0\n"],
    run: parseResolvConf,
  },
  { name: "interface counters", seeds: [`a|b\nc|d\n  eth0: ${"12 ".repeat(16)}\n`], run: parseInterfaces },
  {
    name: "static pods",
    mutator: YAML_TEXT,
    seeds: [POD],
    run: (text) => parseStaticPods(text, "node"),
    covers: [parseStaticPods],
    refusals: [DecodeError, /must hold pods|is missing|unknown field|already set|^the [\w' ]*name|static pod/],
  },
  {
    name: "containerd's events",
    mutator: BYTES,
    seeds: [Buffer.from("0a0161120161", "hex")],
    run: (value) => ["/tasks/exit", "/containers/delete"].map((topic) => decodeEvent({ topic, event: { value } })),
    covers: [decodeEvent],
    refusals: [DecodeError],
  },
  {
    name: "container logs",
    mutator: BYTES,
    seeds: [Buffer.from("2025-01-02T03:04:05.1Z stdout P a\n2025-01-02T03:04:05+01:00 stderr F b\n")],
    run: (bytes) => Array.fromAsync(formatLog(halves(bytes), { sinceMs: 1, timestamps: true, limitBytes: 1e6 })),
  },
  {
    name: "SPDY frames",
    mutator: BYTES,
    seeds: [
      Buffer.concat([renderOpen(1, { a: "b" }), renderData(1, Buffer.from("text")), renderPing(2), renderEnd(1)]),
      Buffer.from("80030002000000040000000180030003000000080000000100000005", "hex"),
    ],
    run(bytes) {
      const reader = new FrameReader();
      return halves(bytes).map((chunk) => [...reader.read(chunk)]);
    },
    refusals: [/SPDY/],
  },
  {
    name: "DNS queries",
    mutator: BYTES,
    seeds: QUERIES,
    run: (bytes) => respond(bytes, "udp", { zone: ZONE, forward: async () => undefined }),
    share: 3,
  },
  {
    name: "DNS over TCP",
    mutator: BYTES,
    seeds: QUERIES.map(frame),
    run: (it) => Array.fromAsync(unframe(halves(it))),
  },
  dnsSetting("hosts", "192.0.2.1 a.example b # note\n2001:db8::1 c\n"),
  dnsSetting("stubDomains", 'corp.example: [192.0.2.1, "[2001:db8::1]:5353"]\n'),
  dnsSetting("upstreamNameservers", "- 192.0.2.1:53\n"),
].map((target) => ({ mutator: TEXT, ...target }));
