import { expect, test } from "vitest";
import { decodeProtobuf } from "../../../api/codec/protobuf.ts";
import { formatIp, parseCidr } from "../../../net/ip.ts";
import { addressesToTry } from "./cluster-ips.ts";
import { decodeNodePorts, encodeNodePorts } from "./node-port-record.ts";
import { planNodePorts } from "./node-ports.ts";

const range = { first: 30000, last: 32767 };
const service = (ports, spec = {}) => ({ metadata: { name: "web" }, spec: { type: "NodePort", ports, ...spec } });
const plan = (next, old, taken = []) =>
  planNodePorts(next, old, { range, isTaken: (port) => taken.includes(port), pretend: false });

test("TCP and UDP on one port share the node port that either asks for", () => {
  const { nodePorts, claims } = plan(service([{ port: 53 }, { port: 53, protocol: "UDP", nodePort: 30053 }]));
  expect(nodePorts).toEqual([30053, 30053]);
  expect([...claims]).toEqual([30053]);
});

test("an update claims only what is new", () => {
  const old = service([{ port: 80, nodePort: 30080 }]);
  const next = service([
    { port: 80, nodePort: 30080 },
    { port: 81, nodePort: 30081 },
  ]);
  expect([...plan(next, old, [30080]).claims]).toEqual([30081]);
});

test("a load balancer without node ports still gets those that it names, and its health check's", () => {
  const spec = { type: "LoadBalancer", allocateLoadBalancerNodePorts: false, externalTrafficPolicy: "Local" };
  const { nodePorts, healthCheckNodePort, claims } = plan(service([{ port: 80 }, { port: 81, nodePort: 30081 }], spec));
  expect(nodePorts).toEqual([undefined, 30081]);
  expect([...claims]).toEqual([30081, healthCheckNodePort]);
});

test.each([
  [30080, "spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated"],
  [80, "The range of valid ports is 30000-32767"],
])("refuses the node port %i", (nodePort, message) => {
  expect(() => plan(service([{ port: 80, nodePort }]), undefined, [30080])).toThrow(message);
});

test("hands out every port once, the lowest 86 last", () => {
  const ports = (count) => Array.from({ length: count }, (_, index) => ({ port: index + 1 }));
  const { nodePorts } = plan(service(ports(2768)));
  expect(new Set(nodePorts).size).toBe(2768);
  expect(Math.min(...nodePorts.slice(0, -86))).toBe(30086);
  expect(Math.max(...nodePorts)).toBe(32767);
  expect(() => plan(service(ports(2769)))).toThrow("range is full");
});

test.each([
  { cidr: "10.43.0.0/24", count: 254, band: 16 },
  { cidr: "10.43.0.0/19", count: 8190, band: 256 },
  { cidr: "10.43.0.0/30", count: 2, band: 2 },
])("tries each address of $cidr once, the lowest $band last", ({ cidr, count, band }) => {
  const range = parseCidr(cidr);
  const offsets = [...addressesToTry(range)].map(({ value }) => Number(value - range.ip.value));
  const upTo = (last) => Array.from({ length: last }, (_, index) => index + 1);
  expect(offsets.toSorted((a, b) => a - b)).toEqual(upTo(count));
  expect(offsets.slice(-band).sort((a, b) => a - b)).toEqual(upTo(band));
});

test("finds an address in a vast range, and none in a range of one", () => {
  expect(formatIp(addressesToTry(parseCidr("fd00:43::/48")).next().value)).toMatch(/^fd00:43:/);
  expect([...addressesToTry(parseCidr("10.43.0.1/32"))]).toEqual([]);
});

test("the record has upstream's bitmap, and reads back", () => {
  const record = { taken: new Set([30000, 30009]), recent: new Map([[30009, { atMs: 5, by: "default/web" }]]) };
  const bytes = encodeNodePorts(record, range);
  const data = Buffer.from([0b10, 0b1]).toString("base64");
  expect(decodeProtobuf(bytes)).toMatchObject({ kind: "RangeAllocation", range: "30000-32767", data });
  expect(decodeNodePorts(bytes)).toEqual(record);
});
