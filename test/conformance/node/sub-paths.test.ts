import { expect } from "vitest";
import { PODS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { removePod, scratch, waiting } from "./parts.ts";

const FROM_ANNOTATION = { valueFrom: { fieldRef: { fieldPath: "metadata.annotations['folder']" } } };
const REFUSED = { phase: "Pending", containerStatuses: [waiting("CreateContainerConfigError")] };

/** A pod with a volume at /whole, and the part of it that `subPathExpr` names at /part. */
function specOf(folder, subPathExpr = "$(FOLDER)/$(LEAF)") {
  const env = [
    { name: "FOLDER", ...folder },
    { name: "LEAF", value: "leaf" },
  ];
  const volumeMounts = [
    { name: "data", mountPath: "/part", subPathExpr },
    { name: "data", mountPath: "/whole" },
  ];
  return {
    restartPolicy: "Never",
    volumes: [scratch("data")],
    containers: [container("main", "", { env, volumeMounts })],
  };
}

conforms("3e69eb efc1e2", "a subpath made of variables is written to, and outlives their change", async (t) => {
  await t.startPod("writer", specOf(FROM_ANNOTATION), { annotations: { folder: "first" } });
  const script = "echo down >/whole/first/leaf/a; echo up >/part/b; cat /part/a /whole/first/leaf/b";
  expect(await t.exec("writer", script)).toBe("down\nup\n");
  await t.update(PODS, "writer", ({ metadata }) => Object.assign(metadata.annotations, { folder: "second" }));
  expect(await t.exec("writer", "cat /part/a; ls /whole")).toBe("down\nfirst\n");
  await removePod(t, "writer");
});

for (const [id, value] of Object.entries({ ecb22f: "..", "4c850c": "/tmp" })) {
  conforms(id, `a container does not start with a subpath that turns out as ${value}`, async (t) => {
    await t.createPod("astray", specOf({ value }, "$(FOLDER)"));
    await t.untilPod("astray", REFUSED);
    await removePod(t, "astray");
  });
}

conforms("0132ee", "a container starts once the annotation that its subpath needs is there", async (t) => {
  await t.createPod("late", specOf(FROM_ANNOTATION), { annotations: { other: "first" } });
  await t.untilPod("late", REFUSED);
  await t.update(PODS, "late", ({ metadata }) => Object.assign(metadata.annotations, { folder: "found" }));
  await t.untilPod("late", { phase: "Running", Ready: "True" });
  expect(await t.exec("late", "touch /part/a; find /whole -type f")).toBe("/whole/found/leaf/a\n");
  await removePod(t, "late");
});
