import { expect, test } from "vitest";
import { FakeClock } from "../../../clock/fake.ts";
import { KubeletMetrics } from "./recorder.ts";

const textOf = (metrics) => metrics.map((metric) => metric.render()).join("");

test("a pod's probes are counted until it is forgotten", () => {
  const metrics = new KubeletMetrics(new FakeClock());
  for (const name of ["web", "web-2"]) {
    metrics.onProbe({ metadata: { namespace: "n", name, uid: name } }, "c", "liveness", "successful", 0.1);
  }
  metrics.forget("web");
  expect(textOf(metrics.ofProbes)).not.toContain('"web"');
  expect(textOf(metrics.ofProbes)).toContain(
    'prober_probe_total{container="c",namespace="n",pod="web-2",pod_uid="web-2",probe_type="Liveness",result="successful"} 1',
  );
});

test("calls to the runtime are counted under upstream's names, and answered as before", async () => {
  const metrics = new KubeletMetrics(new FakeClock());
  const cri = metrics.measuring({
    runPodSandbox: async (request) => request,
    podSandboxStatus: () => Promise.reject("gone"),
  });
  expect(await cri.runPodSandbox("answer")).toBe("answer");
  await expect(cri.podSandboxStatus()).rejects.toBe("gone");
  expect(textOf(metrics.ofKubelet).match(/^kubelet_runtime_operations(_errors)?_total.*/gm)).toEqual([
    'kubelet_runtime_operations_total{operation_type="run_podsandbox"} 1',
    'kubelet_runtime_operations_total{operation_type="podsandbox_status"} 1',
    'kubelet_runtime_operations_errors_total{operation_type="podsandbox_status"} 1',
  ]);
});
