import { expect } from "vitest";
import { CONFIG_MAPS } from "../../../internal/api/generated/core-v1.ts";
import { rule } from "../../support/admission-webhook.ts";
import { namesOf } from "../../support/scenario.ts";
import { conforms } from "../support/conforms.ts";
import { BUSYBOX, container } from "../support/containers.ts";
import { OWNER_LABEL } from "../support/owner.ts";
import { createMap, MUTATING, NEW_CONFIG_MAPS, sharedAdmission, VALIDATING } from "./admission-webhooks.ts";
import { ANY_OBJECT, defineKind, objectOf, storeSecondVersion, TEXT } from "./definitions.ts";

const { hook, register } = sharedAdmission();
const START = { start: "yes" };
const ONCE = { ...START, first: "yes" };
const TWICE = { ...ONCE, second: "yes" };

const registerChain = (t, rules) => register(t, MUTATING, [hook(t, "first", rules), hook(t, "second", rules)]);
const writesOf = ({ group, plural }) => [rule("CREATE UPDATE", `${group}/*`, plural)];
const untilCreatedAs = (t, data) => t.eventually(async () => expect(await createMap(t, START)).toEqual(data));

conforms("1df417", "each mutating webhook sees what the one before it added", async (t) => {
  await registerChain(t, [NEW_CONFIG_MAPS]);
  expect(await createMap(t, START)).toEqual(TWICE);
  expect(await createMap(t, { other: "yes" })).toEqual({ other: "yes" });
});

conforms("100476", "what a webhook adds to a pod gets its defaults", async (t) => {
  await register(t, MUTATING, [hook(t, "prepare", [rule("CREATE", "v1", "pods")])]);
  const held = { schedulingGates: [{ name: "proa.test/held" }] };
  const { spec } = await t.createPod("one", { containers: [container("main")], ...held });
  expect(spec.initContainers).toMatchObject([
    { name: "added", image: BUSYBOX, terminationMessagePolicy: "File", terminationMessagePath: "/dev/termination-log" },
  ]);
});

conforms("530046", "webhooks mutate a custom object", async (t) => {
  const widgets = await defineKind(t);
  await registerChain(t, writesOf(widgets));
  await t.create(widgets, "one", { data: START });
  expect((await t.get(widgets, "one")).data).toEqual(TWICE);
});

conforms("254b2d", "what a webhook adds outside the schema is pruned", async (t) => {
  const widgets = await defineKind(t, { versions: { v1: objectOf({ data: objectOf({ start: TEXT, first: TEXT }) }) } });
  await registerChain(t, writesOf(widgets));
  expect((await t.create(widgets, "one", { data: START })).data).toEqual(ONCE);
  expect((await t.get(widgets, "one")).data).toEqual(ONCE);
});

conforms("e2d488", "a webhook mutates a patch of an object whose stored version is no longer the kind's", async (t) => {
  const v1 = await defineKind(t, { versions: { v1: ANY_OBJECT, v2: ANY_OBJECT } });
  await register(t, MUTATING, [hook(t, "version", writesOf(v1))]);
  expect((await t.create(v1, "one", { data: START })).data).toEqual({ ...START, seen: "v1" });
  await storeSecondVersion(t, v1);
  const patch = { type: "json", body: [{ op: "add", path: "/size", value: 2 }] };
  const patched = await t.client.patch({ ...v1, version: "v2" }, t.keyOf(v1, "one"), patch);
  expect(patched).toMatchObject({ apiVersion: `${v1.group}/v2`, size: 2, data: { ...START, seen: "v2" } });
});

conforms("5b1f12", "a match condition keeps an object from a webhook", async (t) => {
  const matchConditions = [{ name: "all-but-one", expression: "object.metadata.name != 'spared'" }];
  await register(t, MUTATING, [hook(t, "first", [NEW_CONFIG_MAPS], { matchConditions })]);
  expect((await t.create(CONFIG_MAPS, "other", { data: START })).data).toEqual(ONCE);
  expect((await t.create(CONFIG_MAPS, "spared", { data: START })).data).toEqual(START);
});

conforms("61fbc5", "webhooks can neither change webhook configurations nor keep them", async (t) => {
  const labels = { [OWNER_LABEL]: t.namespace };
  const own = { objectSelector: { matchLabels: labels } };
  const on = (operation) => [
    rule(operation, "admissionregistration.k8s.io/*", `${MUTATING.plural} ${VALIDATING.plural}`),
  ];
  await register(t, MUTATING, [hook(t, "label", on("CREATE"), own)], { name: "changing" });
  await register(t, VALIDATING, [hook(t, "refuse", on("DELETE"), own)], { name: "keeping" });
  for (const resource of [MUTATING, VALIDATING]) {
    const name = await register(t, resource, [], { name: "target", labels });
    expect((await t.get(resource, name)).metadata.labels).toEqual(labels);
    await t.delete(resource, name);
    expect(await t.get(resource, name)).toBeUndefined();
  }
});

conforms("a7f937", "a mutating webhook's rules follow an update and a patch", async (t) => {
  const name = await register(t, MUTATING, [hook(t, "first", [NEW_CONFIG_MAPS])]);
  expect(await createMap(t, START)).toEqual(ONCE);
  await t.update(MUTATING, name, ({ webhooks }) => Object.assign(webhooks[0].rules[0], { operations: ["UPDATE"] }));
  await untilCreatedAs(t, START);
  const body = [{ op: "replace", path: "/webhooks/0/rules/0/operations", value: ["CREATE"] }];
  await t.client.patch(MUTATING, { name }, { type: "json", body });
  await untilCreatedAs(t, ONCE);
});

conforms("76964c", "mutating configurations are listed by label, and stop mutating when deleted by it", async (t) => {
  const labels = { [OWNER_LABEL]: t.namespace };
  const labelSelector = `${OWNER_LABEL}=${t.namespace}`;
  const one = (letter) => register(t, MUTATING, [hook(t, "first", [NEW_CONFIG_MAPS])], { name: letter, labels });
  const names = await Promise.all([..."abcdefghij"].map(one));
  expect(namesOf(await t.list(MUTATING, labelSelector))).toEqual(names);
  expect(await createMap(t, START)).toEqual(ONCE);
  await t.client.deleteCollection(MUTATING, { labelSelector });
  expect(await t.list(MUTATING, labelSelector)).toEqual([]);
  await untilCreatedAs(t, START);
});
