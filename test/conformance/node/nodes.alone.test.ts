import { expect } from "vitest";
import { NODES, PODS } from "../../../internal/api/generated/core-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";
import { patchStrategically } from "./parts.ts";

conforms("4a9c65", "a Node is created, read, patched, listed, updated and deleted", async (t) => {
  const name = t.unique("imagined");
  const status = { conditions: [{ type: "Ready", status: "True", reason: "Imagined" }] };
  const created = await t.create(NODES, name, { spec: { unschedulable: true }, status });
  expect(await t.get(NODES, name)).toMatchObject({ metadata: { name, uid: created.metadata.uid }, status });
  const patched = await patchStrategically(t, NODES, name, { metadata: { labels: { [name]: "patched" } } });
  expect(patched.metadata.labels[name]).toBe("patched");
  expect(namesOf(await t.list(NODES, `${name}=patched`))).toEqual([name]);
  const updated = await t.update(NODES, name, ({ metadata }) => Object.assign(metadata.labels, { [name]: "updated" }));
  expect(updated.metadata.labels[name]).toBe("updated");
  await t.delete(NODES, name);
  await t.untilGone(NODES, name);
});

conforms("ab9ffd 539dbb", "a taint evicts each pod when its toleration runs out, unless it goes first", async (t) => {
  const taint = { key: `example.com/${t.unique("repair")}`, value: "disk", effect: "NoExecute" };
  const others = ({ taints = [] }) => taints.filter(({ key }) => key !== taint.key);
  const setTaints = (node, ...own) =>
    t.update(NODES, node, ({ spec }) => Object.assign(spec, { taints: [...others(spec), ...own] }));
  const [relieved, tainted] = namesOf(await t.nodes());
  const pods = { soon: [relieved, 2], spared: [relieved, 12], late: [tainted, 14] };
  await Promise.all(
    Object.entries(pods).map(([name, [nodeName, tolerationSeconds]]) =>
      t.startPod(name, { nodeName, tolerations: [{ ...taint, tolerationSeconds }], containers: [container("main")] }),
    ),
  );
  const staying = async () => namesOf((await t.list(PODS)).filter(({ metadata }) => !metadata.deletionTimestamp));
  const taintedMs = performance.now();
  const untilEvicted = async (name) => {
    await t.eventually(async () => expect(await staying()).not.toContain(name));
    expect(performance.now() - taintedMs).toBeGreaterThanOrEqual(pods[name][1] * 1000);
  };
  for (const node of [relieved, tainted]) {
    t.defer(() => setTaints(node));
    await setTaints(node, taint);
  }

  await untilEvicted("soon");
  await setTaints(relieved);
  expect(await staying()).toEqual(["late", "spared"]);
  // Its time ends after the spared pod's would have.
  await untilEvicted("late");
  await t.untilCount(PODS, 1);
  expect(await staying()).toEqual(["spared"]);
});
