import { expect } from "vitest";
import { LEASES } from "../../../internal/api/generated/coordination-v1.ts";
import { CONFIG_MAPS, POD_TEMPLATES, SECRETS } from "../../../internal/api/generated/core-v1.ts";
import { conforms } from "../support/conforms.ts";
import { BUSYBOX, container, NEXT_BUSYBOX, templateOf } from "../support/containers.ts";
import { expectEveryVerb } from "../support/verbs.ts";
import { patchStrategically } from "./parts.ts";

/** Patches a label and `change` in, and finds the result by name, and by that label among all namespaces. */
async function expectPatched(t, resource, name, change) {
  await patchStrategically(t, resource, name, { metadata: { labels: { patched: t.namespace } }, ...change });
  expect(await t.get(resource, name)).toMatchObject(change);
  const { items } = await t.client.list(resource, { labelSelector: `patched=${t.namespace}` });
  expect(items).toMatchObject([{ metadata: { name, namespace: t.namespace }, ...change }]);
}

conforms("829a87", "a ConfigMap takes every verb, and a patch of its data", (t) =>
  expectEveryVerb(t, CONFIG_MAPS, () => ({ data: { colour: "red" } }), {
    between: (name) => expectPatched(t, CONFIG_MAPS, name, { data: { colour: "blue" } }),
  }),
);

conforms("54ea60", "a Secret takes every verb, and a patch of its data", async (t) => {
  expect(await t.list(SECRETS)).toEqual([]);
  await expectEveryVerb(t, SECRETS, () => ({ type: "Opaque", data: { word: btoa("old") } }), {
    between: (name) => expectPatched(t, SECRETS, name, { data: { word: btoa("new") } }),
  });
});

for (const [id, resource] of Object.entries({ "1703e5": CONFIG_MAPS, "3d064e": SECRETS })) {
  conforms(id, `a ${resource.kind} cannot have a key without a name`, async (t) => {
    await expect(t.create(resource, "nameless", { data: { "": btoa("value") } })).rejects.toMatchObject({
      code: 422,
      details: { causes: [{ reason: "FieldValueInvalid", field: "data[]" }] },
    });
    expect(await t.get(resource, "nameless")).toBeUndefined();
  });
}

conforms("47b3a8 d88b93 2ed049", "a PodTemplate takes every verb, and changes to its template", (t) =>
  expectEveryVerb(t, POD_TEMPLATES, () => ({ template: templateOf() }), {
    async between(name) {
      await expectPatched(t, POD_TEMPLATES, name, {
        template: { spec: { containers: [{ name: "main", image: NEXT_BUSYBOX }] } },
      });
      const template = templateOf({ app: "other" }, { containers: [container("other", "", { image: BUSYBOX })] });
      await t.update(POD_TEMPLATES, name, (object) => Object.assign(object, { template }));
      expect(await t.get(POD_TEMPLATES, name)).toMatchObject({ template });
    },
  }),
);

conforms("86ad60", "a Lease takes every verb, and keeps its times to the microsecond", (t) => {
  const term = (count) => ({
    holderIdentity: `holder-${count}`,
    leaseDurationSeconds: 30 + count,
    acquireTime: `2020-01-0${count}T00:00:00.000001Z`,
    renewTime: `2020-01-0${count}T00:00:05.123456Z`,
    leaseTransitions: count,
  });
  return expectEveryVerb(t, LEASES, () => ({ spec: term(1) }), {
    async between(name) {
      expect((await t.get(LEASES, name)).spec).toEqual(term(1));
      await t.update(LEASES, name, ({ spec }) => Object.assign(spec, term(2)));
      expect((await t.get(LEASES, name)).spec).toEqual(term(2));
      await expectPatched(t, LEASES, name, { spec: term(3) });
    },
  });
});
