import { expect } from "vitest";
import { EVENTS as CORE_EVENTS } from "../../../internal/api/generated/core-v1.ts";
import { EVENTS } from "../../../internal/api/generated/events-v1.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { OWNER_LABEL } from "../support/owner.ts";

const seriesOf = (count) => ({ count, lastObservedTime: `2024-01-01T00:00:0${count}.000001Z` });

/** An event of either API, which is about no object in particular. */
function createEvent(t, resource, name, labels = { [OWNER_LABEL]: t.namespace }) {
  const about = { namespace: t.namespace };
  const own =
    resource === CORE_EVENTS
      ? { involvedObject: about, message: "first", count: 1 }
      : {
          regarding: about,
          note: "first",
          action: "Try",
          eventTime: "2024-01-01T00:00:00.000001Z",
          reportingController: `${name}-reporter`,
          reportingInstance: "here",
        };
  return t.create(resource, name, { metadata: { labels }, type: "Normal", reason: "Tried", ...own });
}

async function expectListed(t, resource, names) {
  for (const namespace of [t.namespace, undefined]) {
    const { items } = await t.client.list(resource, { namespace, labelSelector: `${OWNER_LABEL}=${t.namespace}` });
    expect(namesOf(items)).toEqual(names);
  }
}

/** Patches the event `one`, updates it with no version, and deletes it. Each write changes nothing else. */
async function expectLife(t, resource, patched, updated) {
  const read = async () => {
    const { metadata, ...fields } = await t.get(resource, "one");
    return { ...fields, metadata: { ...metadata, resourceVersion: undefined, managedFields: undefined } };
  };
  await expectListed(t, resource, ["one"]);
  const first = await read();
  await t.client.patch(resource, t.keyOf(resource, "one"), { type: "strategic", body: patched });
  expect(await read()).toEqual({ ...first, ...patched });
  await t.client.update(resource, { ...first, ...patched, ...updated });
  expect(await read()).toEqual({ ...first, ...patched, ...updated });
  await t.delete(resource, "one");
  await expectListed(t, resource, []);
}

conforms("973922", "a core event takes a new message and a series, and is listed until it is deleted", async (t) => {
  await createEvent(t, CORE_EVENTS, "one");
  await expectLife(t, CORE_EVENTS, { message: "second" }, { series: seriesOf(3) });
});

conforms("e92161", "an event of events.k8s.io is found by its reporter, and its series grows", async (t) => {
  await createEvent(t, EVENTS, "one");
  await createEvent(t, EVENTS, "other", {});
  for (const [resource, field] of [
    [CORE_EVENTS, "source"],
    [EVENTS, "reportingController"],
  ]) {
    const selection = { namespace: t.namespace, fieldSelector: `${field}=one-reporter` };
    expect(namesOf((await t.client.list(resource, selection)).items)).toEqual(["one"]);
  }
  // The entry speaks of patching the note, which this API holds fixed. Upstream's test patches the series.
  await expect(t.patch(EVENTS, "other", { note: "second" })).rejects.toThrow("field is immutable");
  await t.patch(CORE_EVENTS, "other", { message: "second" });
  expect((await t.get(EVENTS, "other")).note).toBe("second");
  await expectLife(t, EVENTS, { series: seriesOf(2) }, { series: seriesOf(3) });
});

conforms("343fe4 07d7fb", "events of either API are deleted by a label, which spares the others", async (t) => {
  await createEvent(t, EVENTS, "spared", {});
  for (const resource of [CORE_EVENTS, EVENTS]) {
    for (const name of ["a", "b", "c"]) await createEvent(t, resource, name);
    await expectListed(t, resource, ["a", "b", "c"]);
    const labelSelector = `${OWNER_LABEL}=${t.namespace}`;
    await t.client.deleteCollection(resource, { namespace: t.namespace, labelSelector });
    await expectListed(t, resource, []);
    expect(namesOf(await t.list(resource))).toEqual(["spared"]);
  }
});
