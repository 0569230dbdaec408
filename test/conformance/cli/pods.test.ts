import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { BUSYBOX, container, NEXT_BUSYBOX } from "../support/containers.ts";
import { kubectlOn } from "./manifests.ts";

async function runPod(t, flags = [], script = "") {
  const { command } = container("pod", script);
  await t.kubectl(["run", "pod", `--image=${BUSYBOX}`, ...flags, "--command", "--", ...command]);
  return await t.untilPod("pod", { Ready: "True" });
}

conforms("2d2af4 ce8dd3", "kubectl runs a pod that never restarts, labels it and takes the label off", async (t) => {
  const { spec } = await runPod(t, ["--restart=Never"]);
  expect(spec).toMatchObject({ restartPolicy: "Never", containers: [{ image: BUSYBOX }] });
  const selected = () => t.kubectl(["get", "pods", "--selector=colour=red", "--output=name"]);
  const table = () => t.kubectl(["get", "pod", "pod", "--label-columns=colour"]);

  await t.kubectl(["label", "pods", "pod", "colour=red"]);
  expect(await selected()).toBe("pod/pod\n");
  expect(await table()).toMatch(/COLOUR\npod +1\/1 +Running .* red\n$/);
  await t.kubectl(["label", "pods", "pod", "colour-"]);
  expect(await selected()).toBe("");
  expect(await table()).not.toContain("red");
  await t.kubectl(["delete", "pod", "pod"]);
  expect(await t.list(PODS)).toEqual([]);
});

conforms("04e039 a6a7c8", "a pod keeps its image through a dry run, and takes a new one by replace", async (t) => {
  const before = await runPod(t);
  const patch = JSON.stringify({ spec: { containers: [{ name: "pod", image: NEXT_BUSYBOX }] } });
  const tried = await t.kubectl(["patch", "pod", "pod", `--patch=${patch}`, "--dry-run=server", "--output=json"]);
  expect(JSON.parse(tried).spec.containers).toMatchObject([{ image: NEXT_BUSYBOX }]);
  expect((await t.get(PODS, "pod")).spec).toEqual(before.spec);

  // Again if the kubelet has written in between.
  await t.eventually(async () => {
    const pod = JSON.parse(await t.kubectl(["get", "pod", "pod", "--output=json"]));
    pod.spec.containers[0].image = NEXT_BUSYBOX;
    await kubectlOn(t, ["replace"], [pod]);
  });
  const after = await t.untilPod("pod", { containerStatuses: [{ restartCount: 1, ready: true }] });
  expect(after).toMatchObject({
    metadata: { uid: before.metadata.uid },
    spec: { containers: [{ image: NEXT_BUSYBOX }] },
  });
});

conforms("2d4241", "kubectl cuts a log by lines, bytes and age, and stamps its lines", async (t) => {
  await runPod(t, [], "echo one; echo two; trap 'exit 0' TERM; sleep 3600 & wait");
  const logs = (...flags) => t.kubectl(["logs", "pod", "pod", ...flags]);
  await t.eventually(async () => expect(await logs()).toBe("one\ntwo\n"));
  expect(await logs("--tail=1")).toBe("two\n");
  expect(await logs("--limit-bytes=1")).toBe("o");
  expect(await logs("--tail=1", "--timestamps")).toMatch(/^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{9}(Z|[+-][\d:]{5}) two\n$/);
  await t.eventually(async () => expect(await logs("--since=1s")).toBe(""));
  expect(await logs("--since=24h")).toBe("one\ntwo\n");
});
