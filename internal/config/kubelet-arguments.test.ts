import { mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readKubeletArguments } from "./kubelet-arguments.ts";
import { withKubeletFile } from "./kubelet-file.ts";

async function readWithFile(text, ...more) {
  await using folder = await mkdtempDisposable(join(tmpdir(), "kubelet-"));
  await writeFile(join(folder.path, "kubelet.yaml"), text);
  return readKubeletArguments(await withKubeletFile([...more, `config=${folder.path}/kubelet.yaml`]));
}

test("thresholds replace the defaults as a whole, and may be emptied", () => {
  expect(readKubeletArguments(["--eviction-hard=memory.available<1Ki, pid.available<10%"]).evictionHard).toEqual({
    "memory.available": { text: "1Ki", units: 1024 },
    "pid.available": { text: "10%", share: 0.1 },
  });
  expect(readKubeletArguments(["eviction-hard="]).evictionHard).toEqual({});
});

test.each([
  ["max-pods=0", /max-pods cannot be "0"/],
  ["max-pods", /has no value/],
  ["cpu-manager-policy=static", /cpu-manager-policy is not supported/],
  ["eviction-hard=memory<1Gi", /one of memory.available/],
  ["eviction-hard=memory.available<lots", /give a quantity/],
  ["eviction-soft=memory.available<1Gi", /no grace period for memory.available/],
  ["image-gc-high-threshold=50", /not below/],
  ["kube-reserved=gpu=1", /one of cpu, memory/],
  ["allowed-unsafe-sysctls=kernel.*", /give names within/],
  ["allowed-unsafe-sysctls=vm.swappiness", /give names within/],
  ["tls-cert-file=a", /go together/],
  ["feature-gates=ImageVolume=true", /not supported/],
])("%s is refused with its fix", (text, message) => {
  expect(() => readKubeletArguments([text])).toThrow(message);
});

test("a KubeletConfiguration gives what the flags do not", async () => {
  const text = `\ufeffapiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
maxPods: 250 # many
podPidsLimit: 100
memorySwap: { swapBehavior: LimitedSwap }
evictionHard: { nodefs.available: 1% }
systemReserved: { cpu: 500m }
allowedUnsafeSysctls: [net.core.*, kernel.sem]
`;
  expect(await readWithFile(text.replaceAll("\n", "\r\n"), "pod-max-pids=7")).toMatchObject({
    maxPods: 250,
    podPidsLimit: 7,
    swapBehavior: "LimitedSwap",
    evictionHard: { "nodefs.available": { share: 0.01 } },
    systemReserved: { cpu: "500m" },
    allowedUnsafeSysctls: ["net.core.*", "kernel.sem"],
  });
  await expect(readWithFile("authentication: { webhook: { enabled: false } }")).rejects.toThrow(
    "authentication.webhook.enabled, which is not supported",
  );
  await expect(readWithFile("kind: Pod")).rejects.toThrow("give KubeletConfiguration");
});
