import { mkdir, mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { containerResources } from "../kubelet/spec/resources.ts";
import { canLimitSwap, unheldLimits } from "./unheld-limits.ts";

function hostWith({ swapBytes = 0, pages = 0, limitsSwap = true, ...cgroups }) {
  const machine = { swapBytes, memoryBytes: 2 ** 30, hugePages: [{ pageBytes: 2 ** 21, count: pages }] };
  return { machine, limitsSwap, cgroups: { version: 2, pidsRoot: "/", hugetlbRoot: "/", ...cgroups } };
}

test.each([
  [{ swapBytes: 1, pages: 1 }, { podPidsLimit: 9, swapBehavior: "LimitedSwap" }, []],
  [{ limitsSwap: false, pidsRoot: undefined, hugetlbRoot: undefined, version: 1 }, {}, []],
  [{ limitsSwap: false, swapBytes: 1 }, {}, [/can swap past their memory limits/]],
  [{ pidsRoot: undefined }, { podPidsLimit: 9 }, [/on processes have no effect.*cgroup_disable=pids/]],
  [{ pidsRoot: undefined }, { systemReserved: { pid: "9" } }, [/on processes/]],
  [{ hugetlbRoot: undefined, pages: 1, version: 1 }, { swapBehavior: "LimitedSwap" }, [/huge pages/, /LimitedSwap/]],
])("a host with %o and the settings %j is warned of %s", (facts, given, problems) => {
  const settings = { podPidsLimit: -1, kubeReserved: {}, systemReserved: {}, swapBehavior: "NoSwap", ...given };
  const boot = () => ({ commandLine: "cgroup_disable=pids", controllerTable: "", bootFiles: [] });
  const found = unheldLimits(hostWith(facts), settings, boot).map(({ problem }) => problem);
  expect(found).toEqual(problems.map((problem) => expect.stringMatching(problem)));
});

test.each([
  [["memory.limit_in_bytes", "memory.memsw.limit_in_bytes"], true],
  [["memory.limit_in_bytes"], false],
  [["cgroup.procs", "a/cpu.max", "b/memory.max", "b/memory.swap.max"], true],
  [["cgroup.procs", "b/memory.max"], false],
  [["cgroup.procs"], undefined],
])("with the files %j, swap can be limited: %s", async (files, expected) => {
  await using root = await mkdtempDisposable(join(tmpdir(), "proa-cgroups-"));
  for (const file of files) {
    await mkdir(dirname(join(root.path, file)), { recursive: true });
    await writeFile(join(root.path, file), "");
  }
  expect(await canLimitSwap(root.path)).toBe(expected);
});

test.each([1, 2])("on cgroup v%i that does not count swap, the runtime is asked for no limit on it", (version) => {
  const container = { name: "main", resources: { limits: { memory: "32Mi" } } };
  const pod = { metadata: {}, spec: { containers: [container] }, status: {} };
  const sizing = { host: hostWith({ version, swapBytes: 1, limitsSwap: false }), config: { kubelet: {} } };
  const asked = containerResources(pod, container, sizing);
  expect(asked).toMatchObject({ memoryLimitInBytes: 2n ** 25n, memorySwapLimitInBytes: 0n });
  expect(Object.keys(asked.unified)).not.toContain("memory.swap.max");
});
