import { expect, test } from "vitest";
import { findRejection } from "./admission.ts";
import { planPreemption } from "./room.ts";

const podOf = (spec = {}, container = {}) => ({
  metadata: {},
  status: {},
  spec: { containers: [{ name: "a", resources: {}, ...container }], ...spec },
});
const asking = (requests) => podOf({}, { resources: { requests } });
const listening = (hostIP, protocol = "TCP") => podOf({}, { ports: [{ hostPort: 80, protocol, hostIP }] });
const setting = (name, spec = {}) => podOf({ securityContext: { sysctls: [{ name }] }, ...spec });

const HOST = {
  node: { metadata: { name: "n" }, spec: {} },
  allocatable: { cpu: "2", pods: "2", "example.com/gpu": "1" },
  allowedSysctls: ["kernel.msg*"],
  pressures: new Set(),
  active: [],
};

test.each([
  ["what just fits", asking({ cpu: "500m" }), [asking({ cpu: "1500m" })], undefined],
  ["a millicore more", asking({ cpu: "501m" }), [asking({ cpu: "1500m" })], "OutOfcpu"],
  ["no request on an overfull node", podOf(), [asking({ cpu: "3" })], undefined],
  ["a device too many", asking({ "example.com/gpu": "2" }), [], "OutOfexample.com/gpu"],
  ["a resource that the node does not count", asking({ "example.com/licence": "1" }), [], undefined],
  ["huge pages that the node lacks", asking({ "hugepages-2Mi": "2Mi" }), [], "OutOfhugepages-2Mi"],
  ["one pod too many", podOf(), [podOf(), podOf()], "OutOfpods"],
  ["a port that is taken on all addresses", listening("192.0.2.1"), [listening()], "NodePorts"],
  ["a port on another address", listening("192.0.2.1"), [listening("192.0.2.2")], undefined],
  ["a port of another protocol", listening("", "UDP"), [listening()], undefined],
  ["another node's selector", podOf({ nodeSelector: { disk: "ssd" } }), [], "NodeAffinity"],
  ["Windows", podOf({ os: { name: "windows" } }), [], "PodOSNotSupported"],
  ["a safe sysctl with slashes", setting("net/ipv4/tcp_syncookies"), [], undefined],
  ["the same on the host's network", setting("net.ipv4.tcp_syncookies", { hostNetwork: true }), [], "SysctlForbidden"],
  ["an unsafe sysctl", setting("net.core.somaxconn"), [], "SysctlForbidden"],
  ["one that the operator allows", setting("kernel.msgmax"), [], undefined],
  ["the same with the host's IPC", setting("kernel.msgmax", { hostIPC: true }), [], "SysctlForbidden"],
  [
    "AppArmor on a host without",
    podOf({ securityContext: { appArmorProfile: { type: "RuntimeDefault" } } }),
    [],
    "AppArmor",
  ],
])("admitting %s", (_, pod, active, reason) => {
  expect(findRejection(pod, { ...HOST, active })?.reason).toBe(reason);
});

test.each([
  ["MemoryPressure", "BestEffort", podOf(), "Evicted"],
  ["MemoryPressure", "tolerant", podOf({ tolerations: [{ operator: "Exists" }] }), undefined],
  ["MemoryPressure", "Burstable", asking({ cpu: "1" }), undefined],
  ["DiskPressure", "Burstable", asking({ cpu: "1" }), "Evicted"],
  ["PIDPressure", "critical", podOf({ priority: 2_000_000_000 }), undefined],
])("under %s, admitting a %s pod", (pressure, _, pod, reason) => {
  expect(findRejection(pod, { ...HOST, pressures: new Set([pressure]) })?.reason).toBe(reason);
});

test("an annotation does not make a pod of the API's static, and so critical", () => {
  const metadata = { resourceVersion: "1", annotations: { "kubernetes.io/config.source": "file" } };
  expect(findRejection({ ...podOf(), metadata }, { ...HOST, pressures: new Set(["DiskPressure"]) })?.reason).toBe(
    "Evicted",
  );
});

test("a critical pod preempts the lowest class that will do, and the least of it", () => {
  const whole = { cpu: "1", memory: "1Mi" };
  const active = [
    podOf({}, { resources: { requests: whole, limits: whole } }),
    asking({ cpu: "700m" }),
    asking({ cpu: "300m" }),
    podOf(),
  ];
  const victimsFor = (cpu, priority = 2_000_000_000) =>
    planPreemption(podOf({ priority }, { resources: { requests: { cpu } } }), {
      allocatable: { cpu: "2", memory: "1Gi", pods: "9" },
      active,
    }).map((pod) => active.indexOf(pod));
  expect(["200m", "500m", "900m", "1100m", "3"].map((cpu) => victimsFor(cpu))).toEqual([[2], [1], [1, 2], [0, 2], []]);
  expect(victimsFor("200m", 0)).toEqual([]);
});
