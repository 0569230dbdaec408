import { expect } from "vitest";
import { LIMIT_RANGES, NAMESPACES } from "../../../internal/api/generated/core-v1.ts";
import { generateName } from "../../../internal/api/names.ts";
import { comingsAndGoings } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { container } from "../support/containers.ts";

// No node has this much disk, so the pods cost nothing.
const amounts = (size) => ({ cpu: `${size}m`, memory: `${size}Mi`, "ephemeral-storage": `${size}Ti` });
const LIMIT = {
  type: "Container",
  min: amounts(40),
  defaultRequest: amounts(80),
  default: amounts(300),
  max: amounts(400),
};

conforms(
  "bd877e",
  "a LimitRange fills in and bounds the resources of new pods, as it stands at the time",
  async (t) => {
    const admit = async (resources) => {
      const { spec } = await t.createPod(generateName("pod-"), { containers: [container("main", "", { resources })] });
      return spec.containers[0].resources;
    };
    const refusal = (bound) => ({ reason: "Forbidden", message: expect.stringContaining(bound) });
    const small = { requests: amounts(20) };
    const large = { requests: amounts(500), limits: amounts(500) };
    await using watch = await t.record(LIMIT_RANGES);
    await t.create(LIMIT_RANGES, "bounds", { spec: { limits: [LIMIT] } });
    expect(comingsAndGoings(await watch.seen())).toBe("+bounds");
    expect((await t.get(LIMIT_RANGES, "bounds")).spec.limits).toEqual([LIMIT]);

    expect(await admit({})).toEqual({ requests: amounts(80), limits: amounts(300) });
    // A limit of the pod's own is its request before the range has a say.
    expect(await admit({ requests: { memory: "60Mi" }, limits: { cpu: "200m" } })).toEqual({
      requests: { ...amounts(80), cpu: "200m", memory: "60Mi" },
      limits: { ...amounts(300), cpu: "200m" },
    });
    await expect(admit(small)).rejects.toMatchObject(refusal("minimum cpu usage per Container is 40m"));
    await expect(admit(large)).rejects.toMatchObject(refusal("maximum cpu usage per Container is 400m"));

    await t.update(LIMIT_RANGES, "bounds", ({ spec }) => Object.assign(spec.limits[0], { min: amounts(10) }));
    expect((await t.get(LIMIT_RANGES, "bounds")).spec.limits).toEqual([{ ...LIMIT, min: amounts(10) }]);
    expect(await t.eventually(() => admit(small))).toEqual({ ...small, limits: amounts(300) });
    await expect(admit(large)).rejects.toMatchObject(refusal("maximum cpu usage per Container is 400m"));

    await t.client.delete(LIMIT_RANGES, t.keyOf(LIMIT_RANGES, "bounds"), { gracePeriodSeconds: 30 });
    await t.untilCount(LIMIT_RANGES, 0);
    expect(await t.eventually(() => admit(large))).toEqual(large);
  },
);

conforms("ef0329", "LimitRanges are listed across namespaces, and patched and deleted within one", async (t) => {
  const other = t.unique("conformance-other");
  const labelSelector = `owner=${t.namespace}`;
  const holders = async () =>
    (await t.client.list(LIMIT_RANGES, { labelSelector })).items.map(({ metadata }) => metadata.namespace).sort();
  await t.create(NAMESPACES, other);
  for (const namespace of [t.namespace, other]) {
    const metadata = { namespace, labels: { owner: t.namespace } };
    await t.create(LIMIT_RANGES, "bounds", { metadata, spec: { limits: [LIMIT] } });
  }
  expect(await holders()).toEqual([t.namespace, other].sort());

  const body = {
    metadata: { labels: { step: "patched" } },
    spec: { limits: [{ type: "Container", min: amounts(10) }] },
  };
  const patched = await t.client.patch(LIMIT_RANGES, t.keyOf(LIMIT_RANGES, "bounds"), { type: "strategic", body });
  expect(patched.metadata.labels).toEqual({ owner: t.namespace, step: "patched" });
  // The list is replaced whole, and the minimum stands in for the request that it now lacks.
  expect(patched.spec.limits).toEqual([{ type: "Container", min: amounts(10), defaultRequest: amounts(10) }]);

  await t.client.deleteCollection(LIMIT_RANGES, { namespace: t.namespace, labelSelector });
  expect(await holders()).toEqual([other]);
});
