import { expect, test } from "vitest";
import { millisOf } from "../../../internal/api/quantity.ts";
import { container } from "../../support/pods.ts";
import { readNode } from "./parts.ts";

export function crowdingSuite(pods, setup) {
  const requesting = (cpu) => ({ containers: [container("main", "", { resources: { requests: { cpu } } })] });
  const allCpu = async () => Number(millisOf((await readNode(pods)).status.allocatable.cpu));

  test("a resize waits for room, and goes ahead when another pod leaves", async () => {
    const all = await allCpu();
    await Promise.all([pods.start("large", requesting(`${all - 200}m`)), pods.start("small", requesting("100m"))]);
    const patch = { spec: { containers: [{ name: "main", resources: { requests: { cpu: "300m" } } }] } };
    await pods.cluster.kubectl(["patch", "pod/small", "--subresource=resize", "--patch", JSON.stringify(patch)]);
    const pending = await pods.until("small", { PodResizePending: "True" });
    expect(pending.status.conditions).toContainEqual(expect.objectContaining({ reason: "Deferred" }));
    await pods.remove("large");
    await pods.until("small", { containerStatuses: [{ restartCount: 0, resources: { requests: { cpu: "300m" } } }] });
    await pods.remove("small");
  });

  test("a critical pod takes the room of as few others as will do", async () => {
    const all = await allCpu();
    await Promise.all([pods.start("hog", requesting(`${all - 200}m`)), pods.start("modest", requesting("100m"))]);
    await pods.start("critical", { ...requesting("500m"), priorityClassName: "system-node-critical" });
    // Upstream's kubelet loses its reason when the containers end well.
    const ending = setup.hasProaKubelet ? { phase: "Failed", reason: "Preempting" } : { phase: "Succeeded" };
    await pods.until("hog", { ...ending, DisruptionTarget: "True" });
    await pods.until("modest", { Ready: "True" });
    await Promise.all(["hog", "modest", "critical"].map((name) => pods.remove(name)));
  });
}
