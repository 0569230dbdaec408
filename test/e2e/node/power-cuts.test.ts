import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { renderImageArchive } from "../../../images/archive.ts";
import { fullRun, openNetwork, startProa } from "../../support/index.ts";
import { container, eventually, Pods } from "../../support/pods.ts";
import { kubeletArguments } from "../../support/proa.ts";

const CTR = "ctr --address /run/proa/containerd/containerd.sock --namespace k8s.io";
const ALWAYS_FULL = { "image-gc-high-threshold": 0, "image-gc-low-threshold": 0, "minimum-image-ttl-duration": "0s" };
const [CUTS, PODS_PER_CUT] = [3, 3];

describe.runIf(fullRun)("a node with no registry", () => {
  const stack = new AsyncDisposableStack();
  let proa;
  let pods: Pods;
  const lines = async (script) => (await pods.onHost(script)).split("\n").filter(Boolean).sort();

  beforeAll(async () => {
    proa = await startProa(await stack.use(await openNetwork()).addHost());
    pods = await Pods.open(proa);
  });
  afterAll(() => stack.disposeAsync());

  test("after cuts that hollow its layers while pods start, runs them all, and holds no other sandbox or address", async () => {
    for (let cut = 0; cut < CUTS; cut++) {
      for (let index = 0; index < PODS_PER_CUT; index++)
        await pods.create(`pod-${cut}-${index}`, { containers: [container("main")] });
      await pods.until(`pod-${cut}-0`, { phase: "Running" });
      await proa.host.cut();
      await proa.host.boot();
      await pods.onHost(
        "find /var/lib/proa/agent/containerd/*.overlayfs/snapshots /var/lib/cni -type f -exec truncate -s0 {} +",
      );
      await proa.start();
      pods = await Pods.open(proa);
    }
    await eventually(async () => {
      const { items } = await pods.read("pods");
      expect(await lines("pgrep -x sleep")).toHaveLength(CUTS * PODS_PER_CUT);
      expect(await lines("ls /run/proa/cni/networks/proa | grep ^10")).toEqual(
        items.map((it) => it.status.podIP).sort(),
      );
      expect(await lines("ls /run/netns")).toHaveLength(items.length);
    });
  });

  test("serves its API while containerd cannot stay up, and keeps its pods", async () => {
    const running = await lines("pgrep -x sleep");
    for (let crash = 0; crash < 3; crash++) {
      await eventually(() => pods.onHost("kill -KILL $(pgrep -x containerd)"));
      await pods.read("configmaps", "POST", { metadata: { name: `crash-${crash}` } });
    }
    await eventually(() => pods.exec("pod-0-0", "true"));
    expect(await lines("pgrep -x sleep")).toEqual(running);
  });

  test("leaves nothing of the deleted pods, and starts another after restarts on a full disk", async () => {
    await pods.read("pods?gracePeriodSeconds=1", "DELETE");
    const leftovers = `${CTR} containers list --quiet; ls /run/proa/cni/networks/proa /var/lib/cni/results | grep -e ^10 -e eth0; true`;
    await eventually(async () => expect(await lines(leftovers)).toEqual([]));
    // With its archive gone, only the pin keeps the image.
    await pods.onHost("rm /var/lib/proa/agent/images/*");
    for (const flags of [[], kubeletArguments(ALWAYS_FULL)]) {
      await proa.stop();
      await proa.start(flags);
    }
    // One without a pin shows when the collector has been.
    const files = [{ kind: "file", path: "name", mode: 0o644, content: Buffer.from("spare") }];
    await proa.host.writeFile(
      "/run/spare.tar",
      renderImageArchive({ names: ["proa.test/spare:1"], files, config: {} }),
    );
    await pods.onHost(`${CTR} images import /run/spare.tar`);
    await pods.run("first", { containers: [container("main", "true")] });
    await pods.remove("first");
    await eventually(async () => expect(await pods.onHost(`${CTR} images list --quiet`)).not.toContain("spare"));
    expect(await pods.run("after", { containers: [container("main", "echo up")] })).toEqual({ main: "up\n" });
  });
});
