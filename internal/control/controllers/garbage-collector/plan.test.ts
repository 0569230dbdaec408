import { expect, test } from "vitest";
import { blocks, planCollection } from "./plan.ts";

const reference = (uid, blockOwnerDeletion = true) => ({ uid, blockOwnerDeletion });
const deleted = (propagationPolicy) => ({ kind: "delete", propagationPolicy });
const waiting = { metadata: { deletionTimestamp: "now", finalizers: ["foregroundDeletion"] } };

test.each([
  { states: { a: "present" }, expected: { kind: "keep" } },
  { states: { a: "unknown" }, expected: { kind: "keep" } },
  { states: {}, expected: { kind: "keep" } },
  { states: { a: "absent", b: "unknown" }, expected: { kind: "setOwners", ownerReferences: [reference("b")] } },
  { states: { a: "waiting", b: "present" }, expected: { kind: "setOwners", ownerReferences: [reference("b")] } },
  { states: { a: "absent" }, expected: deleted("Background") },
  { states: { a: "absent" }, finalizers: ["orphan"], expected: deleted("Orphan") },
  { states: { a: "waiting" }, expected: deleted("Foreground") },
  { states: { a: "waiting" }, kind: "Pod", expected: deleted("Background") },
  {
    states: { a: "waiting" },
    dependents: [waiting],
    expected: { kind: "setOwners", ownerReferences: [reference("a", false)] },
  },
])("owners $states: $expected.kind", ({ states, finalizers, kind = "Secret", dependents = [], expected }) => {
  const object = { metadata: { finalizers, ownerReferences: Object.keys(states).map((uid) => reference(uid)) } };
  expect(planCollection({ resource: { kind }, object }, new Map(Object.entries(states)), dependents)).toEqual(expected);
});

test("an object in another namespace cannot hold an owner up", () => {
  const owner = { metadata: { uid: "a", namespace: "mine" } };
  const dependentIn = (namespace) => ({ metadata: { namespace, ownerReferences: [reference("a")] } });
  expect([blocks(dependentIn("mine"), owner), blocks(dependentIn("theirs"), owner)]).toEqual([true, false]);
});
