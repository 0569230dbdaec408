import * as dra from "../../../internal/api/generated/resource-v1.ts";
import {
  create,
  crossed,
  inSpec,
  inStatus,
  showTable,
  tryCreates,
  tryPatches,
  trySelectors,
} from "../support/variants.ts";

const driver = "gpu.example.com";
const exactly = { deviceClassName: "gpu" };
const requests = [{ name: "main", exactly }];
const opaque = { driver, parameters: {} };
const device = { driver, pool: "fast", device: "gpu-0" };
const result = { request: "main", ...device };
const slice = inSpec({ driver, pool: { name: "fast", resourceSliceCount: 1 }, nodeName: "node-1" });
const claiming = (devices) => inSpec({ devices: { requests, ...devices } });
const allocated = (devices) => ({ allocation: { devices: { results: [result], ...devices } } });
const consumer = (index) => ({ resource: "pods", name: `pod-${index}`, uid: `${index}` });

/** A list of as many items as are allowed, and one of one more. */
const atAndOver = (limit, toItem) =>
  [limit, limit + 1].map((length) => Array.from({ length }, (_, index) => toItem(index)));

const ATTRIBUTES = 'device.attributes["gpu.example.com"]';
const nested = (depth, body) => (depth === 0 ? body : `${ATTRIBUTES}.all(k${depth}, ${nested(depth - 1, body)})`);
const EXPRESSIONS = [
  "true",
  "1",
  "dyn(true)",
  "device",
  "device.name == 'a'",
  "device.allowMultipleAllocations",
  "self == 1",
  `${ATTRIBUTES}.shared`,
  `${ATTRIBUTES}["shared"]`,
  `${ATTRIBUTES}.shared.deeper`,
  `${ATTRIBUTES}.cores > 4 && !${ATTRIBUTES}.shared`,
  `true ? ${ATTRIBUTES}.a : ${ATTRIBUTES}.b`,
  `${ATTRIBUTES}.?model.orValue("") == "a"`,
  `${ATTRIBUTES}.?shared.orValue(false)`,
  `${ATTRIBUTES}.model.matches("^a+$")`,
  `${ATTRIBUTES}.model in ["a", "b"]`,
  `${ATTRIBUTES}.models.split(",").exists(it, it.lowerAscii() == "a")`,
  `${ATTRIBUTES}.driver.isGreaterThan(semver("1.0.0"))`,
  `has(${ATTRIBUTES}.model) && "a" in device.attributes`,
  `cel.bind(gpu, ${ATTRIBUTES}, gpu.shared && gpu.model == "a")`,
  `cel.bind(gpu, ${ATTRIBUTES}, gpu.shared)`,
  `cel.bind(gpu, ${ATTRIBUTES}, gpu.model.contains("a"))`,
  `cel.bind(gpu, ${ATTRIBUTES}, gpu.model.matches("a"))`,
  'device.capacity["a"].memory.compareTo(quantity("1Gi")) >= 0',
  'device.capacity["a"].memory > 1',
  'device.capacity["a"].memory',
  'device.attributes.a.model.contains("a")',
  'device.attributes.exists(domain, device.attributes[domain].exists(name, name.startsWith("a")))',
  'device.driver.matches("(")',
  'int("a") == 1',
  '[1, "a"].size() == 2',
  ...[3, 4].flatMap((depth) => [nested(depth, "true"), nested(depth, `${ATTRIBUTES}.model.contains(k1)`)]),
  ...[10_240, 10_241].map((length) => "true".padEnd(length)),
];

export const scripts = {
  "device selectors": (api) =>
    tryCreates(
      api,
      dra.DEVICE_CLASSES,
      {},
      EXPRESSIONS.map((expression) => inSpec({ selectors: [{ cel: { expression } }] })),
    ),

  async "the limits of classes and claims"(api) {
    const selectors = atAndOver(32, () => ({ cel: { expression: "true" } }));
    const parameters = [[], "text", null, ...[0, 1].map((over) => ({ a: "x".repeat(10_232 + over) }))];
    const config = [
      ...atAndOver(32, () => ({ opaque })),
      ...parameters.map((it) => [{ opaque: { driver, parameters: it } }]),
    ];
    await tryCreates(api, dra.DEVICE_CLASSES, {}, [...crossed({ selectors }), ...crossed({ config })].map(inSpec));
    const names = ["a", "a/", "/a", "a/b/c", "A.b/c", "a.b/1", `a/${"x".repeat(33)}`];
    const claims = [
      ...crossed({ config }),
      ...crossed({ requests: atAndOver(32, (index) => ({ name: `a${index}`, exactly })) }),
      ...atAndOver(8, (index) => ({ name: `a${index}`, ...exactly })).map((firstAvailable) => ({
        requests: [{ name: "a", firstAvailable }],
      })),
      ...atAndOver(16, () => ({ operator: "Exists" })).map((tolerations) => ({
        requests: [{ name: "a", exactly: { ...exactly, tolerations } }],
      })),
      ...crossed({ constraints: atAndOver(32, () => ({ matchAttribute: "a/b" })) }),
      ...names.map((name) => ({
        constraints: [{ matchAttribute: name }, { distinctAttribute: name, requests: [name] }],
      })),
    ];
    await tryCreates(api, dra.RESOURCE_CLAIMS, {}, claims.map(claiming));
  },

  async "admin access needs a labelled namespace"(api) {
    const asking = claiming({ requests: [...requests, { name: "admin", exactly: { ...exactly, adminAccess: true } }] });
    await tryCreates(api, dra.RESOURCE_CLAIMS, asking, [{}]);
    await tryCreates(api, dra.RESOURCE_CLAIM_TEMPLATES, inSpec(asking), [{}]);
    const path = await create(api, dra.RESOURCE_CLAIMS, "plain", claiming({}));
    await tryPatches(api, `${path}/status`, [
      inStatus(allocated({ results: [result, { ...result, adminAccess: true }] })),
    ]);
  },

  async "a claim is allocated, reserved, deleted and freed"(api) {
    const path = await create(api, dra.RESOURCE_CLAIMS, "gpu", {
      ...claiming({}),
      metadata: { finalizers: ["example.com/hold"] },
    });
    const ready = (index) => ({
      type: `T${index}`,
      status: "True",
      reason: "Up",
      message: "",
      lastTransitionTime: "2001-02-03T04:05:06Z",
    });
    const ips = [
      ...atAndOver(16, (index) => `10.0.0.${index}/24`),
      ...["10.0.0.1", "010.0.0.1/8", "2001:DB8::1/64", "2001:db8::1/64", "::ffff:10.0.0.1/104"].map((it) => [it]),
    ];
    const reports = [
      ...crossed({ conditions: atAndOver(8, ready) }),
      ...crossed({
        networkData: [
          ...crossed({ ips }),
          ...[128, 129, 257].map((n) => ({ interfaceName: "x".repeat(n), hardwareAddress: "x".repeat(n) })),
        ],
      }),
      ...crossed({ data: [[], null, { a: "x".repeat(10_240) }] }),
    ];
    const statuses = [
      ...crossed({ results: atAndOver(32, () => result) }).map(allocated),
      ...crossed({ config: atAndOver(64, () => ({ source: "FromClass", opaque })) }).map(allocated),
      allocated({ results: [{ ...result, shareID: "a", consumedCapacity: { a: "1" } }] }),
      ...atAndOver(256, consumer).map((reservedFor) => ({ ...allocated(), reservedFor })),
      ...reports.map((report) => ({ ...allocated(), devices: [{ ...device, ...report }] })),
    ];
    await tryPatches(api, `${path}/status`, statuses.map(inStatus));
    const write = async (status) => {
      await api.patch(`${path}/status`, "merge", { status });
      await showTable(api, path);
    };
    await write({ ...allocated(), devices: [device] });
    await write({ reservedFor: [consumer(1), consumer(2)] });
    await api.delete(path);
    for (const reservedFor of [[consumer(3)], [consumer(2)], null]) await write({ reservedFor });
    await write({ allocation: null });
  },

  async "a slice's devices and field selectors"(api) {
    const named = (list) => Object.fromEntries(list.map((name) => [name, { bool: true }]));
    const versions = [
      "1.2",
      "01.2.3",
      "1.2.3-01",
      "1.2.3-0a.-",
      "1.2.3-a_b",
      "1.2.3+01.a",
      "1.2.3+",
      "1.2.3-a..b",
      `1.2.3-${"a".repeat(59)}`,
    ];
    const attributes = [
      ...atAndOver(32, (index) => `a${index}`).map(named),
      named(["a/", "/a", "a/b/c", "x".repeat(33), `${"x".repeat(64)}/${"y".repeat(40)}`]),
      ...versions.map((version) => ({ a: { version } })),
    ];
    const devices = [
      ...atAndOver(128, (index) => ({ name: `a${index}` })),
      ...attributes.map((it) => [{ name: "a", attributes: it }]),
    ];
    const pools = ["a//b", "a/", Array(130).fill("a").join("/")].map((name) => ({ pool: { name } }));
    await tryCreates(api, dra.RESOURCE_SLICES, slice, [...crossed({ devices }), ...pools].map(inSpec));
    const paths = [
      await create(api, dra.RESOURCE_SLICES, "local", slice),
      await create(
        api,
        dra.RESOURCE_SLICES,
        "shared",
        inSpec({ ...slice.spec, driver: "other", nodeName: undefined, allNodes: true }),
      ),
    ];
    await trySelectors(api, dra.RESOURCE_SLICES, [
      "spec.nodeName=node-1",
      "spec.nodeName=",
      "spec.driver!=other",
      "spec.pool.name=fast",
      "metadata.namespace=",
    ]);
    for (const path of paths) await api.delete(path);
  },
};
