import { describe, expect, test } from "vitest";
import { parseResolvConf } from "../../dns/resolv-conf.ts";
import { expandReferences, resolveEnvironment } from "./environment.ts";
import { hostDnsFor, kernelHostname, podDnsConfig } from "./naming.ts";
import { containerResources, podCgroupLimits } from "./resources.ts";
import { containerSecurity } from "./security.ts";

const podOf = (spec = {}, metadata = {}) => ({
  metadata: { name: "p", namespace: "shop", ...metadata },
  spec: { containers: [], ...spec },
  status: {},
});

describe("the environment", () => {
  test.each([
    ["$(A)$(A)", "$(B)$(B)"],
    ["$$(A) $$$(A) $$", "$(A) $$(B) $"],
    ["$(C) $A $() $(A", "$(C) $A $() $(A"],
    ["$(x$$y) $(A $$", "$(x$$y) $(A $"],
  ])("expands %s", (text, expanded) => {
    expect(
      expandReferences(
        text,
        new Map([
          ["A", "$(B)"],
          ["B", "b"],
        ]),
      ),
    ).toBe(expanded);
  });

  const service = (namespace, name, clusterIP) => ({
    metadata: { namespace, name },
    spec: { clusterIP, ports: [{ name: "web-ui", port: 80 }] },
  });
  const services = [
    service("default", "kubernetes", "10.43.0.1"),
    service("shop", "my-db", "fd00::1"),
    service("shop", "headless", "None"),
    service("other", "far", "10.43.0.3"),
  ];
  const objects = {
    configMap: async (name) => (name === "c" ? { data: JSON.parse('{"__proto__":"1","A":"old"}') } : undefined),
    secret: async () => undefined,
  };
  const resolve = (container, spec = {}) => {
    const pod = podOf({ containers: [{ name: "a", resources: { requests: { cpu: "250m" } }, ...container }], ...spec });
    return resolveEnvironment(pod, pod.spec.containers[0], { objects, services, allocatable: { memory: "2Gi" } });
  };

  test("has the API server and the namespace's Services", async () => {
    const variables = await resolve({});
    expect([...variables.keys()].filter((name) => name.endsWith("_HOST"))).toEqual([
      "KUBERNETES_SERVICE_HOST",
      "MY_DB_SERVICE_HOST",
    ]);
    expect(Object.fromEntries(variables)).toMatchObject({
      MY_DB_PORT: "tcp://[fd00::1]:80",
      MY_DB_SERVICE_PORT_WEB_UI: "80",
    });
    expect((await resolve({}, { enableServiceLinks: false })).has("MY_DB_PORT")).toBe(false);
  });

  test("reads each source, and lets later variables win", async () => {
    const env = [
      { name: "A", value: "$(A)-$(__proto__)-$(CPU)" },
      { name: "CPU", valueFrom: { resourceFieldRef: { resource: "requests.cpu", divisor: "0" } } },
      { name: "MEMORY", valueFrom: { resourceFieldRef: { resource: "limits.memory", divisor: "1Mi" } } },
      { name: "NONE", valueFrom: { configMapKeyRef: { name: "c", key: "constructor", optional: true } } },
    ];
    const variables = await resolve({
      env,
      envFrom: [{ configMapRef: { name: "c" } }, { secretRef: { name: "s", optional: true } }],
    });
    expect(["A", "CPU", "MEMORY", "NONE"].map((name) => variables.get(name))).toEqual([
      "old-1-$(CPU)",
      "1",
      "2048",
      undefined,
    ]);
  });

  test("names a missing key", async () => {
    const env = [{ name: "A", valueFrom: { configMapKeyRef: { name: "c", key: "k" } } }];
    await expect(resolve({ env })).rejects.toThrow("couldn't find key k in ConfigMap shop/c");
  });
});

describe("names", () => {
  const ofHost = parseResolvConf(
    "\uFEFFnameserver 192.0.2.1 # ours\r\n; none\r\nsearch old\r\nsearch lan. .\r\noptions edns0\r\n",
  );
  const cluster = { clusterDns: "10.43.0.10", clusterDomain: "c" };
  const searches = ["shop.svc.c", "svc.c", "c", "lan"];

  test.each([
    [{}, { servers: ["10.43.0.10"], searches, options: ["ndots:5"] }],
    [{ hostNetwork: true }, { servers: ["192.0.2.1"], searches: ["lan"], options: ["edns0"] }],
    [
      {
        hostNetwork: true,
        dnsPolicy: "ClusterFirstWithHostNet",
        dnsConfig: { options: [{ name: "ndots", value: "1" }] },
      },
      { servers: ["10.43.0.10"], searches, options: ["ndots:1"] },
    ],
    [
      { dnsPolicy: "None", dnsConfig: { nameservers: ["192.0.2.9"] } },
      { servers: ["192.0.2.9"], searches: [], options: [] },
    ],
  ])("resolvers for %j", (spec, expected) => {
    expect(podDnsConfig(podOf(spec), ofHost, cluster)).toEqual(expected);
  });

  test.each([
    [["127.0.0.53"], {}, {}, ["10.43.0.10"]],
    [[], {}, {}, ["10.43.0.10"]],
    [["::1", "127.0.1.1", "192.0.2.1"], {}, {}, ["192.0.2.1"]],
    [["127.0.0.53"], { hostNetwork: true }, {}, ["127.0.0.53"]],
    [["127.0.0.53"], { dnsConfig: { nameservers: ["192.0.2.9"] } }, {}, []],
    [["127.0.0.53"], {}, { dns: true }, []],
  ])(
    "of the host's servers %j, a pod with %j gets those that it can reach (disabled: %j)",
    (servers, spec, disabled, expected) => {
      expect(hostDnsFor(podOf(spec), { ...ofHost, servers }, { ...cluster, disabled }).servers).toEqual(expected);
    },
  );

  test("a dropped search domain is kept from pods, in any case of letters", () => {
    const config = { ...cluster, disabled: {}, droppedSearchDomains: ["home.test"] };
    expect(hostDnsFor(podOf({}), { ...ofHost, searches: ["Home.Test", "lan"] }, config).searches).toEqual(["lan"]);
  });

  test("a hostname fits the kernel's limit", () => {
    const name = `${"a".repeat(62)}-b`;
    expect(kernelHostname(podOf({}, { name }), "c")).toBe("a".repeat(62));
    expect(kernelHostname(podOf({ subdomain: "s", setHostnameAsFQDN: true }), "c")).toBe("p.s.shop.svc.c");
    expect(() => kernelHostname(podOf({ subdomain: "s", setHostnameAsFQDN: true }, { name }), "c")).toThrow(
      "longer than",
    );
  });
});

test("a pod is limited only in what all its containers limit", () => {
  const limited = { resources: { requests: { cpu: "250m", memory: "1Gi" }, limits: { cpu: "500m", memory: "1Gi" } } };
  const pod = podOf({ containers: [limited, { resources: { limits: { memory: "1Gi" } } }] });
  const host = { machine: { memoryBytes: 2 ** 32 }, cgroups: { version: 1 } };
  const sizing = { host, config: { kubelet: { enforcesCpuLimits: true } } };
  expect(podCgroupLimits(pod, sizing)).toEqual({ cpuShares: 256, memoryBytes: 2n ** 31n, hugePageBytes: new Map() });
  expect(containerResources(pod, limited, { host, config: { kubelet: { enforcesCpuLimits: false } } }).cpuQuota).toBe(
    0n,
  );
  const resources = containerResources(pod, limited, sizing);
  expect(resources).toMatchObject({
    cpuQuota: 50_000n,
    cpuShares: 256n,
    memoryLimitInBytes: 2n ** 30n,
    oomScoreAdj: 750n,
  });
});

test.each([
  [{}, { username: "" }, "will run as root"],
  [{}, { uid: { value: 2n ** 32n } }, "will run as root"],
  [{}, { username: "app" }, "non-numeric user (app)"],
  [{ runAsUser: 0 }, { uid: { value: 1000n } }, "breaks non-root policy"],
])("runAsNonRoot refuses %o with the image's %o", (securityContext, image, message) => {
  expect(() =>
    containerSecurity(podOf({ securityContext: { runAsNonRoot: true } }), { securityContext }, image),
  ).toThrow(message);
});

test("a container's SELinux label replaces its pod's, and goes to the runtime whole", () => {
  const [ofPod, own] = [{ type: "spc_t" }, { user: "u", role: "r", level: "s0:c1" }];
  const labelOf = (securityContext) =>
    containerSecurity(podOf({ securityContext: { seLinuxOptions: ofPod } }), { securityContext }, {}).selinuxOptions;
  expect([labelOf({}), labelOf({ seLinuxOptions: own })]).toEqual([ofPod, own]);
});
