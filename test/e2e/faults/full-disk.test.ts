import { describe, expect, test } from "vitest";
import { fullRun } from "../../support/full-run.ts";
import { openNetwork } from "../../support/index.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { kubeletArguments, Proa, placeTestImage, proaPath } from "../../support/proa.ts";

const REPLICAS = 5;
const FILLERS = {
  bytes: "cat /dev/zero >>/var/lib/filler/zeros",
  inodes: "cd /var/lib/filler; seq 30000 | xargs touch",
};
const flags = kubeletArguments({
  "eviction-hard": "nodefs.available<5%,nodefs.inodesFree<5%",
  "eviction-pressure-transition-period": "5s",
});

function deploymentOf(name, spec) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [container("main")], ...spec } };
  const body = { replicas: REPLICAS, selector: { matchLabels: labels }, template };
  return JSON.stringify({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec: body });
}

describe.runIf(fullRun).each([
  { store: "a lone store", more: [] },
  { store: "a member", more: ["--cluster-init"] },
])("$store", ({ more }) => {
  test.for(["bytes", "inodes"])("outlasts a disk that has no %s left", { timeout: 450_000 }, async (resource) => {
    await using network = await openNetwork();
    const host = await network.addHost();
    await host.run("sh", ["-ec", "mount -t tmpfs -o size=300m,nr_inodes=20000 disk /var/lib; mkdir /var/lib/filler"]);
    await placeTestImage(host);
    const proa = new Proa(host, { flags: [...flags, ...more] });
    await proa.start();
    await Pods.open(proa);
    const fill = async () => {
      const { stderr } = await host.run("sh", ["-c", FILLERS[resource]], { allowFailure: true });
      expect(stderr).toContain("No space left");
    };
    const untilRunning = async (names) => {
      for (const name of names) await proa.kubectl(["rollout", "status", `deployment/${name}`, "--timeout=200s"]);
    };
    const taints = () => proa.kubectl(["get", "nodes", "-o", "jsonpath={.items[0].spec.taints[*].key}"]);
    const failedPods = async () =>
      JSON.parse(await proa.kubectl(["get", "pods", "--field-selector=status.phase=Failed", "-o", "json"])).items;
    await proa.kubectl(["create", "-f", "-"], { stdin: deploymentOf("placed") });
    // The taint does not keep these away, so the node fails each one.
    await proa.kubectl(["create", "-f", "-"], { stdin: deploymentOf("bound", { nodeName: host.name }) });
    for (const name of ["kept", "first", "second"]) await proa.kubectl(["create", "configmap", name]);
    await untilRunning(["placed", "bound"]);
    await eventually(() => host.run("test", ["-s", "/var/lib/proa/server/db/reserve/15"]));

    await fill();
    await expect.poll(taints).toContain("disk-pressure");
    await fill();
    if (resource === "bytes") {
      const large = { apiVersion: "v1", kind: "ConfigMap", metadata: { generateName: "large-" } };
      const stdin = JSON.stringify({ ...large, data: { text: "x".repeat(900_000) } });
      await eventually(() => expect(proa.kubectl(["create", "-f", "-"], { stdin })).rejects.toThrow(/disk .* is full/));
    }
    await proa.kubectl(["delete", "configmap", "first"]);

    await proa.stop();
    await fill();
    await proa.start();
    await fill();
    await proa.kubectl(["delete", "configmap", "second"]);
    expect(await proa.kubectl(["get", "configmaps", "-o", "name"])).toContain("configmap/kept");
    if (resource === "bytes") {
      const status = () => host.run(proaPath(), ["status"], { allowFailure: true }).then(({ stdout }) => stdout);
      await eventually(async () => {
        await fill();
        await proa.kubectl(["annotate", "--overwrite", "configmap/kept", `at=${Date.now()}`]);
        expect(await status()).toContain("the store's disk is full");
      });
    }
    await expect.poll(async () => (await failedPods()).length).toBeGreaterThan(0);

    await host.run("rm", ["-r", "/var/lib/filler"]);
    await proa.kubectl(["create", "configmap", "later"]);
    await expect.poll(taints).toBe("");
    await untilRunning(["placed", "bound"]);
    expect((await failedPods()).length).toBeLessThan(10 * REPLICAS);
    await eventually(() => host.run("test", ["-S", "/var/lib/kubelet/device-plugins/kubelet.sock"]));
    await eventually(() => host.run(proaPath(), ["etcd-snapshot", "save"]));
    expect(await proa.log()).not.toMatch(/^error: /m);
  });
});
