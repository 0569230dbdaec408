import { beforeAll, expect, test } from "vitest";
import { container, eventually } from "../../support/pods.ts";
import { fileExists, mounted, readNode, STATIC_PODS, startProgram, waiting } from "./parts.ts";

export function restartsSuite(pods) {
  let before;
  let plugin;
  const startPlugin = () =>
    startProgram(pods.cluster.host, "device-plugin", ["example.com/card", "/var/lib/tests/cards"], "registered");

  beforeAll(async () => {
    await pods.cluster.host.writeFile("/var/lib/tests/cards", "a\n");
    plugin = await startPlugin();
    await eventually(async () => expect((await readNode(pods)).status.allocatable["example.com/card"]).toBe("1"));
    await pods.start("carded", {
      containers: [container("main", "", { resources: { limits: { "example.com/card": 1 } } })],
    });
    await pods.cluster.host.writeFile("/var/lib/tests/cards", "a\nb\n");
    const spec = { containers: [container("main")] };
    await pods.cluster.host.writeFile(
      `${STATIC_PODS}/a.json`,
      JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name: "a" }, spec }),
    );
    const probed = {
      readinessProbe: fileExists("/bin", { successThreshold: 2 }),
      ...mounted("kept"),
      resources: { limits: { cpu: "500m" } },
    };
    await pods.create("lasting", {
      volumes: [{ name: "kept", emptyDir: {} }],
      initContainers: [container("init", "echo run >> /kept/inits", mounted("kept"))],
      containers: [container("main", "", probed)],
    });
    await pods.create("once", { restartPolicy: "Never", containers: [container("main")] });
    await pods.until("once", { Ready: "True" });
    await pods.until("lasting", { Ready: "True" });
    const resized = { spec: { containers: [{ name: "main", resources: { limits: { cpu: "600m" } } }] } };
    await pods.cluster.kubectl(["patch", "pod/lasting", "--subresource=resize", "--patch", JSON.stringify(resized)]);
    before = [
      await pods.until("lasting", { Ready: "True", containerStatuses: [{ resources: { limits: { cpu: "600m" } } }] }),
      await pods.until(`a-${pods.cluster.host.name}`, { Ready: "True" }),
    ];
  });

  test("changes nothing after kill -9, and removes orphans without touching what is mounted in them", async () => {
    const orphan = "/var/lib/kubelet/pods/00000000-0000-4000-8000-000000000000";
    await pods.cluster.kill();
    const mountInOrphan =
      'mkdir -p "$1/a b" /var/lib/precious; touch /var/lib/precious/data; mount --bind /var/lib/precious "$1/a b"';
    await pods.onHost(mountInOrphan, orphan);
    await pods.cluster.start();
    await eventually(async () => expect(await pods.onHost("ls /var/lib/kubelet/pods")).not.toContain("00000000-0000"));
    expect(await pods.onHost("ls /var/lib/precious")).toBe("data\n");
    await pods.run("witness", { containers: [container("main", "true")] });
    expect([await pods.get("lasting"), await pods.get(`a-${pods.cluster.host.name}`)]).toEqual(before);
    await eventually(() => expect(plugin.log().match(/registered/g).length).toBeGreaterThan(1));
  });

  test("brings its pods back after a power cut", async () => {
    await pods.cluster.host.run("sync", ["--file-system", "/var/lib"]);
    await pods.cluster.host.cut();
    await pods.cluster.host.boot();
    await pods.cluster.start();
    const restarted = [{ restartCount: 1 }];
    await pods.until("lasting", { Ready: "True", initContainerStatuses: restarted, containerStatuses: restarted });
    expect(await pods.exec("lasting", "cat /kept/inits; ls /var/run/secrets/*/*/token")).toMatch(/^run\nrun\n.*token/);
    await pods.until("once", { phase: "Failed", containerStatuses: [{ restartCount: 0 }] });
    await pods.until("witness", { phase: "Succeeded", containerStatuses: [{ restartCount: 0 }] });
  });

  test("lets a pod wait for its device after the cut, and gives it the same one", async () => {
    await pods.until("carded", {
      phase: "Running",
      containerStatuses: [waiting("WaitingForDevice", "example.com/card")],
    });
    await startPlugin();
    await pods.until("carded", { Ready: "True" });
    expect(await pods.exec("carded", "echo $DEVICES")).toBe("a\n");
  });

  test("cleans up after a pod that was deleted by force", async () => {
    await pods.read("pods/lasting?gracePeriodSeconds=0", "DELETE");
    await eventually(async () => expect(await pods.tracesOf(before[0].metadata.uid)).toBe(""));
  });

  test("registers again when its Node is deleted", async () => {
    await pods.cluster.kubectl(["delete", "node", pods.cluster.host.name, "--wait=false"]);
    await pods.cluster.untilNodeReady();
    expect(await pods.run("after", { containers: [container("main", "echo back")] })).toEqual({ main: "back\n" });
  });
}
