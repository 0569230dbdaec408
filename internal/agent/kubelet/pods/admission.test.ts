import { expect, test } from "vitest";
import { unsupportedFields } from "../spec/unsupported.ts";
import { findRejection } from "./admission.ts";

const podOf = (spec = {}, container = {}) => ({
  spec: { containers: [{ name: "a", resources: {}, ...container }], ...spec },
});
const asking = (requests) => podOf({}, { resources: { requests } });
const listening = (hostIP, protocol = "TCP") => podOf({}, { ports: [{ hostPort: 80, protocol, hostIP }] });
const setting = (name, spec = {}) => podOf({ securityContext: { sysctls: [{ name }] }, ...spec });

test.each([
  ["what just fits", asking({ cpu: "500m" }), [asking({ cpu: "1500m" })], undefined],
  ["a millicore more", asking({ cpu: "501m" }), [asking({ cpu: "1500m" })], "OutOfcpu"],
  ["no request on an overfull node", podOf(), [asking({ cpu: "3" })], undefined],
  ["a resource that the node lacks", asking({ "example.com/gpu": "1" }), [], "OutOfexample.com/gpu"],
  ["one pod too many", podOf(), [podOf(), podOf()], "OutOfpods"],
  ["a port that is taken on all addresses", listening("192.0.2.1"), [listening()], "NodePorts"],
  ["a port on another address", listening("192.0.2.1"), [listening("192.0.2.2")], undefined],
  ["a port of another protocol", listening("", "UDP"), [listening()], undefined],
  ["another node's selector", podOf({ nodeSelector: { disk: "ssd" } }), [], "NodeAffinity"],
  ["Windows", podOf({ os: { name: "windows" } }), [], "PodOSNotSupported"],
  ["a safe sysctl with slashes", setting("net/ipv4/tcp_syncookies"), [], undefined],
  ["the same on the host's network", setting("net.ipv4.tcp_syncookies", { hostNetwork: true }), [], "SysctlForbidden"],
  ["an unsafe sysctl", setting("net.core.somaxconn"), [], "SysctlForbidden"],
  [
    "AppArmor on a host without",
    podOf({ securityContext: { appArmorProfile: { type: "RuntimeDefault" } } }),
    [],
    "AppArmor",
  ],
])("admitting %s", (_, pod, active, reason) => {
  const host = {
    node: { metadata: { name: "n" }, spec: {} },
    allocatable: { cpu: "2", pods: "2" },
    hasAppArmor: false,
    active,
  };
  expect(findRejection(pod, host)?.reason).toBe(reason);
});

test("each field that is not built is named", () => {
  const volumes = [
    { name: "fine", emptyDir: {} },
    { name: "data", persistentVolumeClaim: {} },
  ];
  const pod = podOf(
    { hostUsers: false, volumes, securityContext: { seLinuxOptions: {} } },
    { livenessProbe: { grpc: {} } },
  );
  expect(unsupportedFields(pod)).toEqual([
    "spec.hostUsers: false",
    "spec.containers{a}.livenessProbe.grpc",
    "spec.volumes{data}.persistentVolumeClaim",
  ]);
});
