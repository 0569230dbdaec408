/**
 * Each case has policies, and what the specification says they let through: `allows(from, to, port)`, where a pod is
 * `namespace/name` and a port `tcp/80`, `tcp/81` or `udp/80`. A pod's `app` label is its name. Policies are in x unless
 * they say otherwise. `ips` has each pod's IPv4 and IPv6 address, and `family` is the one that is being tried.
 */

export const POLICY_PODS = { "x/a": "a", "x/b": "b", "x/c": "a", "y/a": "c", "y/b": "b" };

const app = (name) => ({ matchLabels: { app: name } });
const appIn = (operator, ...values) => ({ matchExpressions: [{ key: "app", operator, values }] });
const pods = (podSelector) => ({ podSelector });
const space = (name) => ({ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } } });
const into = (podSelector, ...ingress) => ({ podSelector, policyTypes: ["Ingress"], ingress });
const outOf = (podSelector, ...egress) => ({ podSelector, policyTypes: ["Egress"], egress });
const inY = (spec) => ({ ...spec, namespace: "y" });
const block = (cidr, ...except) => ({ ipBlock: { cidr, except } });
const isX = (pod) => pod.startsWith("x/");
const A = app("a");

/** Isolates x/a one way, and leaves all else open. */
const toA = (allows) => (from, to, port, family) => to !== "x/a" || allows(from, port, family);
const fromA = (allows) => (from, to, port, family) => from !== "x/a" || allows(to, port, family);

export const POLICY_CASES = (ips) => [
  ["no policy", [], () => true],
  ["all ingress denied in a namespace", [into({})], (_, to) => !isX(to)],
  ["all egress denied in a namespace", [outOf({})], (from) => !isX(from)],
  ["both denied", [{ podSelector: {}, policyTypes: ["Ingress", "Egress"] }], (from, to) => !isX(from) && !isX(to)],
  ["an empty rule allows all ingress", [into({}), into({}, {})], () => true],
  ["one pod isolated", [into(A)], toA(() => false)],
  ["an empty rule allows all egress", [outOf({}), outOf({}, {})], () => true],
  ["from a pod of the same namespace", [into(A, { from: [pods(app("b"))] })], toA((from) => from === "x/b")],
  ["from every pod of the same namespace", [into(A, { from: [pods({})] })], toA(isX)],
  ["from a namespace", [into(A, { from: [space("y")] })], toA((from) => !isX(from))],
  [
    "from a pod in a namespace",
    [into(A, { from: [{ ...space("y"), ...pods(app("b")) }] })],
    toA((from) => from === "y/b"),
  ],
  ["from a pod or a namespace", [into(A, { from: [space("y"), pods(app("c"))] })], toA((from) => from !== "x/b")],
  [
    "from a label in any namespace",
    [into(A, { from: [{ namespaceSelector: {}, ...pods(app("b")) }] })],
    toA((from) => from.endsWith("/b")),
  ],
  ["from pods by NotIn", [into(A, { from: [pods(appIn("NotIn", "b"))] })], toA((from) => from === "x/c")],
  ["into pods by In", [into(appIn("In", "b", "c"))], (_, to) => !["x/b", "x/c"].includes(to)],
  ["from a selector that nothing matches", [into(A, { from: [pods(app("none"))] })], toA(() => false)],
  ["on one port", [into(A, { ports: [{ port: 81 }] })], toA((_, port) => port === "tcp/81")],
  ["on one UDP port", [into(A, { ports: [{ port: 80, protocol: "UDP" }] })], toA((_, port) => port === "udp/80")],
  ["on all of TCP", [into(A, { ports: [{ protocol: "TCP" }] })], toA((_, port) => port !== "udp/80")],
  ["on SCTP alone", [into(A, { ports: [{ port: 80, protocol: "SCTP" }] })], toA(() => false)],
  ["on a named port", [into(A, { ports: [{ port: "serve-80" }] })], toA((_, port) => port === "tcp/80")],
  ["on a name that no pod has", [into(A, { ports: [{ port: "absent" }] })], toA(() => false)],
  ["on a range of ports", [into(A, { ports: [{ port: 81, endPort: 90 }] })], toA((_, port) => port === "tcp/81")],
  [
    "two rules, each with its own peers and ports",
    [into(A, { from: [space("y")], ports: [{ port: 80 }] }, { from: [pods(app("b"))], ports: [{ port: 81 }] })],
    toA((from, port) => (!isX(from) && port === "tcp/80") || (from === "x/b" && port === "tcp/81")),
  ],
  [
    "two policies add up",
    [into(A, { from: [pods(app("b"))] }), into(A, { ports: [{ port: 80 }] })],
    toA((from, port) => from === "x/b" || port === "tcp/80"),
  ],
  [
    "from an address",
    [into(A, { from: [block(`${ips["y/a"][0]}/32`)] })],
    toA((from, _, family) => from === "y/a" && family === 0),
  ],
  [
    "from ranges with exceptions",
    [
      into(A, {
        from: [
          block("10.42.0.0/16", `${ips["x/b"][0]}/32`, `${ips["x/c"][0]}/32`),
          block("fd42::/56", `${ips["y/a"][1]}/128`),
        ],
      }),
    ],
    toA((from, _, family) => (family === 0 ? !isX(from) : from !== "y/a")),
  ],
  ["to a pod", [outOf(A, { to: [pods(app("b"))] })], fromA((to) => to === "x/b")],
  [
    "to a namespace, on one port",
    [outOf(A, { to: [space("y")], ports: [{ port: 80 }] })],
    fromA((to, port) => !isX(to) && port === "tcp/80"),
  ],
  ["to a named port anywhere", [outOf(A, { ports: [{ port: "serve-81" }] })], fromA((_, port) => port === "tcp/81")],
  [
    "to a range whose exception another policy allows",
    [
      outOf(A, { to: [block("0.0.0.0/0", `${ips["x/b"][0]}/32`, `${ips["y/b"][0]}/32`)] }),
      outOf(A, { to: [block(`${ips["y/b"][0]}/32`)] }),
    ],
    fromA((to, _, family) => family === 0 && to !== "x/b"),
  ],
  [
    "both ends must agree",
    [outOf(A, { to: [space("y")] }), inY(into({}, { from: [space("x")], ports: [{ port: 81 }] }))],
    (from, to, port) => (from !== "x/a" || !isX(to)) && (isX(to) || (isX(from) && port === "tcp/81")),
  ],
  [
    "rules of a type that is not listed count for nothing",
    [{ ...into(A, {}), egress: [{ to: [pods(app("none"))] }] }],
    () => true,
  ],
  [
    "with no types, egress rules isolate both ways",
    [{ podSelector: A, egress: [{ ports: [{ port: 80 }] }] }],
    (from, to, port) => to !== "x/a" && (from !== "x/a" || port === "tcp/80"),
  ],
];
