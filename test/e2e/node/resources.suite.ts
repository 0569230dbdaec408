import { expect, test } from "vitest";
import { millisOf, unitsOf } from "../../../internal/api/quantity.ts";
import { container, eventually } from "../../support/pods.ts";
import { fileExists, lines, mounted, ownLimit, podLimit, readNode, startProgram, WAIT } from "./parts.ts";

export function resourcesSuite(pods) {
  test("is killed past its memory limit, and gives its cgroup back", async () => {
    const resources = { limits: { cpu: "500m", memory: "32Mi" } };
    const main = container("main", "sleep 1; exec dd if=/dev/zero of=/dev/null bs=200M count=1", { resources });
    const { metadata } = await pods.create("greedy", { restartPolicy: "Never", containers: [main] });
    const containerStatuses = [{ state: { terminated: { exitCode: 137, reason: "OOMKilled" } } }];
    await pods.until("greedy", { phase: "Failed", qosClass: "Guaranteed", containerStatuses });
    await eventually(async () => expect(await pods.tracesOf(metadata.uid)).not.toMatch(/cgroup|tmpfs/));
  });

  const LIMITS = `${ownLimit("cpu.max", "cpu/cpu.cfs_quota_us")}; ${ownLimit("memory.max", "memory/memory.limit_in_bytes")}`;
  const limitsOf = async (name, uid) => [
    ...lines(await pods.exec(name, LIMITS)),
    await podLimit(pods, uid, "cpu.max", "cpu.cfs_quota_us"),
    await podLimit(pods, uid, "memory.max", "memory.limit_in_bytes"),
  ];
  const sized = (cpu, memory, requested = "20m") => ({
    requests: { cpu: requested, memory: "16Mi" },
    limits: { cpu, memory },
  });
  const resize = (name, resources) => {
    const patch = JSON.stringify({ spec: { containers: [{ name: "main", resources }] } });
    return pods.cluster.kubectl(["patch", "pod", name, "--subresource=resize", "--patch", patch]);
  };
  const untilCondition = (name, type, expected) =>
    eventually(async () =>
      expect((await pods.get(name)).status.conditions.find((it) => it.type === type)).toEqual(expected),
    );
  const because = (reason) => expect.objectContaining({ status: "True", reason });

  test("is resized in place, up and down, and restarted where its policy says", async () => {
    const resizePolicy = [{ resourceName: "memory", restartPolicy: "RestartContainer" }];
    const { metadata } = await pods.start("sized", {
      containers: [container("main", "", { resources: sized("250m", "64Mi"), resizePolicy })],
    });
    for (const [millicores, mebibytes, restartCount] of [
      [250, 64, 0],
      [500, 64, 0],
      [200, 64, 0],
      [400, 96, 1],
    ]) {
      const resources = sized(`${millicores}m`, `${mebibytes}Mi`);
      await resize("sized", resources);
      await pods.until("sized", {
        Ready: "True",
        containerStatuses: [{ restartCount, resources, state: { running: {} } }],
      });
      const expected = [millicores * 100, mebibytes * 2 ** 20].map(String);
      await eventually(async () => expect(await limitsOf("sized", metadata.uid)).toEqual([...expected, ...expected]));
    }
    await untilCondition("sized", "PodResizeInProgress", undefined);
    await pods.remove("sized");
  });

  test("keeps its size while a resize does not fit, or would kill it", async () => {
    const resources = sized("9k", "128Mi");
    const main = container("main", `dd if=/dev/zero of=/room/a bs=1M count=40; touch /tmp/full; ${WAIT}`, {
      ...mounted("room"),
      resources: sized("1", "128Mi"),
      readinessProbe: fileExists("/tmp/full"),
    });
    await pods.start("tight", { volumes: [{ name: "room", emptyDir: { medium: "Memory" } }], containers: [main] });
    await resize("tight", { ...resources, requests: { cpu: "9k" } });
    await untilCondition("tight", "PodResizePending", because("Infeasible"));
    await pods.until("tight", {
      containerStatuses: [{ allocatedResources: { cpu: "20m" }, resources: main.resources }],
    });

    await resize("tight", sized("1", "32Mi"));
    await untilCondition("tight", "PodResizeInProgress", because("Error"));
    await untilCondition("tight", "PodResizePending", undefined);
    await pods.exec("tight", "rm /room/a");
    await pods.until("tight", { containerStatuses: [{ restartCount: 0, resources: sized("1", "32Mi") }] });
    await pods.remove("tight");
  });

  test("shares limits of its own among its containers, and is held to the node's limit on processes", async () => {
    const resources = { limits: { cpu: "300m", memory: "48Mi" } };
    const { metadata } = await pods.start("whole", { resources, containers: [container("main")] });
    expect(await limitsOf("whole", metadata.uid)).toEqual(["30000", "50331648", "30000", "50331648"]);
    expect(await podLimit(pods, metadata.uid, "pids.max", "pids.max")).toBe("200");
    await pods.remove("whole");
  });

  test("has what the node does not reserve", async () => {
    const { capacity, allocatable } = (await readNode(pods)).status;
    expect(millisOf(capacity.cpu) - millisOf(allocatable.cpu)).toBe(150n);
    expect(unitsOf(capacity.memory) - unitsOf(allocatable.memory)).toBe(unitsOf("100Mi"));
    expect([capacity.pods, allocatable.pods]).toEqual(["90", "90"]);
    const files = "/sys/fs/cgroup/memory/kubepods/memory.limit_in_bytes /sys/fs/cgroup/kubepods*/memory.max";
    expect(BigInt(await pods.onHost(`cat ${files} 2>/dev/null; true`))).toBe(unitsOf(allocatable.memory));
  });

  test("gets devices from a plugin, and gives them back", async () => {
    const { host } = pods.cluster;
    await host.writeFile("/var/lib/tests/sticks", "a\nb\nc!\n");
    const plugin = await startProgram(
      host,
      "device-plugin",
      ["example.com/stick", "/var/lib/tests/sticks"],
      "registered",
    );
    const untilOffered = (capacity, allocatable) =>
      eventually(async () => {
        const { status } = await readNode(pods);
        expect([status.capacity, status.allocatable].map((list) => list["example.com/stick"])).toEqual([
          capacity,
          allocatable,
        ]);
      });
    await untilOffered("3", "2");
    const using = (name, count, script) =>
      container(name, script, { resources: { limits: { "example.com/stick": count } } });
    await pods.start("stick", { initContainers: [using("init", 1, "true")], containers: [using("main", 1, "")] });
    expect(await pods.exec("stick", "echo $DEVICES; head -c 2 /dev/b | wc -c; head -n 1 /devices")).toBe("b\n2\na\n");
    expect(plugin.log()).toContain("prepared b");
    expect(await pods.run("other-stick", { containers: [using("main", 1, "echo $DEVICES")] })).toEqual({ main: "a\n" });

    await host.writeFile("/var/lib/tests/sticks", "a\nb\nc\n");
    await pods.remove("stick");
    await untilOffered("3", "3");
    expect(await pods.run("all-sticks", { containers: [using("main", 3, "echo $DEVICES")] })).toEqual({
      main: "a,b,c\n",
    });
    await plugin.stop();
    await untilOffered("3", "0");
  });
}
