import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { RUNTIME_CLASSES } from "../../../internal/api/generated/node-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { expectEveryVerb } from "../support/verbs.ts";
import { removePod } from "./parts.ts";

const specOf = (runtimeClassName) => ({
  runtimeClassName,
  restartPolicy: "Never",
  containers: [container("main", "true")],
});

function refusal(name) {
  return { code: 403, message: expect.stringContaining(`RuntimeClass "${name}" not found`) };
}

conforms("40cc2d", "a RuntimeClass takes every verb", (t) =>
  expectEveryVerb(t, RUNTIME_CLASSES, (name) => ({ handler: name }), {
    between: (name) =>
      expect(t.create(RUNTIME_CLASSES, name, { handler: name })).rejects.toMatchObject({ reason: "AlreadyExists" }),
  }),
);

conforms("42bbf7", "a pod is refused a RuntimeClass that never was", async (t) => {
  const name = t.unique("absent");
  await expect(t.createPod("classless", specOf(name))).rejects.toMatchObject(refusal(name));
});

conforms("a36d44", "a pod is refused a RuntimeClass that is gone", async (t) => {
  const name = t.unique("gone");
  await t.create(RUNTIME_CLASSES, name, { handler: "runc" });
  await t.delete(RUNTIME_CLASSES, name);
  await t.untilGone(RUNTIME_CLASSES, name);
  // Admission may read from a cache.
  const body = { metadata: { name: "tried" }, spec: specOf(name) };
  await t.eventually(async () =>
    expect((await t.send("POST", `${t.path(PODS)}?dryRun=All`, { body })).status).toBe(403),
  );
  await expect(t.createPod("late", specOf(name))).rejects.toMatchObject(refusal(name));
});

for (const [id, title, podFixed] of [
  ["c27962", "a pod of a RuntimeClass without overhead is scheduled with none", undefined],
  ["781327", "a pod is scheduled with its RuntimeClass's overhead", { cpu: "10m", memory: "1Mi" }],
]) {
  conforms(id, title, async (t) => {
    const name = t.unique("plain");
    // As in the official test, no node need have the handler: the pod is only scheduled, and then deleted.
    await t.create(RUNTIME_CLASSES, name, { handler: "test-handler", overhead: podFixed && { podFixed } });
    await t.createPod("classy", specOf(name));
    const { spec } = await t.untilPod("classy", { PodScheduled: "True" });
    expect(spec.nodeName).toEqual(expect.any(String));
    expect(spec.overhead).toEqual(podFixed);
    await t.untilEvent("classy", expect.stringMatching(/^(Warning FailedCreatePodSandBox|Normal Started) /));
    await t.delete(RUNTIME_CLASSES, name);
    await removePod(t, "classy");
  });
}
