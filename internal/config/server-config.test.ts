import { expect, test } from "vitest";
import { resolveServerConfig } from "./server-config.ts";

const HOST = {
  isRoot: true,
  home: "/root",
  hostname: "Edge-1",
  links: [{ name: "eth0", addresses: ["192.0.2.11/24"] }],
};

test("the defaults follow the host", () => {
  expect(resolveServerConfig({}, HOST)).toMatchObject({
    dataDirectory: "/var/lib/proa",
    advertise: { address: "192.0.2.11", port: 6443 },
    kubeconfig: { path: "/etc/proa/proa.yaml", mode: 0o600 },
    clusterDns: "10.43.0.10",
    node: { name: "edge-1", ips: ["192.0.2.11"] },
  });
  expect(resolveServerConfig({}, { ...HOST, isRoot: false, home: "/home/a" }).dataDirectory).toBe("/home/a/.proa");
  expect(resolveServerConfig({ "service-cidr": ["172.20.0.0/20"] }, HOST).clusterDns).toBe("172.20.0.10");
});

test("a disabled name that is no built-in part is a manifest's", () => {
  expect(resolveServerConfig({ disable: ["coredns,app", "metrics-server"] }, HOST)).toMatchObject({
    disabled: { dns: true, metrics: true, runtimes: false },
    disabledManifests: ["app"],
  });
});

test("a gate may be given its default, and the last setting counts", () => {
  const settings = [
    "feature-gates=WatchList=false,JobManagedBy=false",
    "feature-gates=WatchList=true,ImageVolume=false",
  ];
  expect([...resolveServerConfig({ "kube-apiserver-arg": settings }, HOST).apiServer.disabledGates]).toEqual([
    "JobManagedBy",
  ]);
});

test.each([
  ["https-listen-port", "70000", /--https-listen-port cannot be "70000"\n {2}fix: give a port/],
  ["cluster-cidr", "10.42.0.1/16", /first address: 10.42.0.0\/16/],
  ["cluster-cidr", "192.0.0.0/16", /overlaps this host.s network: eth0 has 192.0.2.11/],
  ["service-cidr", "10.42.8.0/24", /apart from the pods'/],
  ["cluster-dns", "10.44.0.10", /give an address in 10.43.0.0\/16/],
  ["node-taint", "a=b", /key=value:effect/],
  ["node-name", "not_valid", /--node-name cannot be "not_valid"/],
  ["disable", "app.yaml", /--disable cannot be "app.yaml"\n.*name without its ending/],
  ["disable", "--disable-agent", /--disable cannot be "--disable-agent"/],
  ["kube-apiserver-arg", "other=1", /other is not supported/],
  ["kube-apiserver-arg", "feature-gates=Other=true", /Other is no feature gate/],
  ["kube-apiserver-arg", "feature-gates=constructor=true", /constructor is no feature gate/],
  ["kube-apiserver-arg", "feature-gates=ImageVolume=true", /ImageVolume=true is not supported/],
  ["kube-apiserver-arg", "feature-gates=WatchList", /WatchList cannot be ""\n {2}fix: give true or false/],
  ["kube-apiserver-arg", "runtime-config=storage.k8s.io/v1beta1=true", /v1beta1=true is not supported/],
  ["kube-apiserver-arg", "runtime-config=v1=false", /the API server itself needs them/],
])("--%s %s is refused with its fix", (flag, text, message) => {
  expect(() => resolveServerConfig({ [flag]: [text] }, HOST)).toThrow(message);
});
