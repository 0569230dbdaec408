import { expect, test } from "vitest";
import { readKubeletArguments } from "../../config/kubelet-arguments.ts";
import { renderConfigz } from "./configz.ts";

test("settings are shown under upstream's keys and in its forms", () => {
  const kubelet = readKubeletArguments([
    "eviction-soft=memory.available<10%",
    "eviction-soft-grace-period=memory.available=90s",
    "kube-reserved=cpu=100m",
    "client-ca-file=/ca.crt",
  ]);
  const config = { kubelet, clusterDns: "10.43.0.10", clusterDomain: "cluster.local" };
  const { kubeletconfig } = renderConfigz(config, { port: 10250, cgroupDriver: "systemd" });
  expect(kubeletconfig).toMatchObject({
    maxPods: 110,
    cgroupDriver: "systemd",
    clusterDNS: ["10.43.0.10"],
    containerLogMaxSize: "10Mi",
    evictionHard: { "memory.available": "100Mi" },
    evictionSoft: { "memory.available": "10%" },
    evictionSoftGracePeriod: { "memory.available": "1m30s" },
    evictionPressureTransitionPeriod: "5m0s",
    kubeReserved: { cpu: "100m" },
    memorySwap: { swapBehavior: "NoSwap" },
    authentication: { anonymous: { enabled: false }, x509: { clientCAFile: "/ca.crt" } },
  });
  expect(kubeletconfig).not.toHaveProperty("systemReserved");
});
