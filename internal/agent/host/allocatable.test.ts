import { expect, test } from "vitest";
import { readKubeletArguments } from "../../config/kubelet-arguments.ts";
import { planShares } from "./allocatable.ts";

const machine = {
  cpus: 4,
  memoryBytes: 2 ** 32,
  diskBytes: 100 * 2 ** 30,
  maxProcesses: 32_768,
  hugePages: [{ pageBytes: 2 ** 21, count: 50 }],
};

test("pods get what is not reserved, kept free or set aside in huge pages", () => {
  const settings = readKubeletArguments(["kube-reserved=cpu=250m,memory=1Gi", "system-reserved=cpu=250m,pid=768"]);
  expect(planShares(machine, settings)).toEqual({
    capacity: { cpu: "4", memory: "4Gi", "ephemeral-storage": "100Gi", pods: "110", "hugepages-2Mi": "100Mi" },
    allocatable: { cpu: "3500m", memory: "2872Mi", "ephemeral-storage": "95Gi", pods: "110", "hugepages-2Mi": "100Mi" },
    podsLimits: { cpuShares: 3584, memoryBytes: 3n * 2n ** 30n, processes: 32_000 },
  });
});

test("reserving more than there is is refused", () => {
  expect(() => planShares(machine, readKubeletArguments(["system-reserved=memory=4Gi"]))).toThrow(
    "more memory than this host has",
  );
});
