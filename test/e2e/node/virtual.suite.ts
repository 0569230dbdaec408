import { beforeAll, expect, test } from "vitest";
import { unitsOf } from "../../../internal/api/quantity.ts";
import { container, eventually } from "../../support/pods.ts";
import { SWAP_DEVICE } from "../../support/vm/qemu.ts";
import { lines, mounted, readNode } from "./parts.ts";

/** What only a host with a kernel of its own can show. */
export function virtualSuite(pods) {
  const restartWith = async (script, ...flags) => {
    await pods.cluster.stop();
    await pods.onHost(script);
    await pods.cluster.start(flags);
  };

  beforeAll(() =>
    restartWith(
      `swapon ${SWAP_DEVICE}; echo 8 > /sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages`,
      "--kubelet-arg=swap-behavior=LimitedSwap",
      "--kubelet-arg=seccomp-default=true",
    ),
  );

  test("only a Burstable pod may swap", async () => {
    const script = "cat /sys/fs/cgroup/memory.swap.max; grep Seccomp: /proc/self/status";
    const run = async (name, resources) =>
      lines((await pods.run(name, { containers: [container("main", script, { resources })] })).main);
    const [swapBytes, seccomp] = await run("swapping", { requests: { memory: "256Mi" } });
    const { capacity, nodeInfo } = (await readNode(pods)).status;
    expect(swapBytes / ((nodeInfo.swap.capacity * 2 ** 28) / Number(unitsOf(capacity.memory)))).toBeCloseTo(1, 2);
    expect(seccomp).toBe("Seccomp:\t2");
    expect((await run("resident", {}))[0]).toBe("0");
  });

  test("a pod gets the huge pages that it asks for", async () => {
    await eventually(async () => expect((await readNode(pods)).status.allocatable["hugepages-2Mi"]).toBe("16Mi"));
    const script = "cat /sys/fs/cgroup/hugetlb.2MB.max; awk '$2 == \"/pages\" { print $3 }' /proc/mounts";
    const resources = { limits: { "hugepages-2Mi": "4Mi", memory: "32Mi" } };
    const { main } = await pods.run("paged", {
      volumes: [{ name: "pages", emptyDir: { medium: "HugePages" } }],
      containers: [container("main", script, { ...mounted("pages"), resources })],
    });
    expect(lines(main)).toEqual(["4194304", "hugetlbfs"]);
  });

  test("systemd keeps a pod's limits when it reloads", async () => {
    const resources = { limits: { cpu: "500m", memory: "32Mi" } };
    const { metadata } = await pods.start("sliced", { containers: [container("main", "", { resources })] });
    await pods.onHost("systemctl daemon-reload");
    const slice = `kubepods-pod${metadata.uid.replaceAll("-", "_")}.slice`;
    expect(await pods.onHost('cd /sys/fs/cgroup/kubepods.slice/"$1"; cat cpu.max memory.max', slice)).toBe(
      "50000 100000\n33554432\n",
    );
    await pods.remove("sliced");
    expect(await pods.tracesOf(metadata.uid)).toBe("");
  });

  test("a token is replaced when the clock steps", async () => {
    await pods.start("timely", { containers: [container("main")] });
    const token = () => pods.exec("timely", "cat /var/run/secrets/kubernetes.io/serviceaccount/token");
    for (const step of ["+2 hours", "-2 hours"]) {
      const old = await token();
      await pods.onHost('date -s "$1"', step);
      await eventually(async () => expect(await token()).not.toBe(old));
    }
  });
}
