import { expect, test } from "vitest";
import { STATEFUL_SETS } from "../../../api/generated/apps-v1.ts";
import { expiredRevisions, planRevision } from "./plan.ts";

const KIND = { owner: STATEFUL_SETS, hashLabel: "hash" };
const templateOf = (image) => ({
  metadata: { labels: { app: "web" } },
  spec: { containers: [{ name: "main", image, resources: {} }] },
});
const ownerOf = (image, { name = "web", collisionCount = 0 } = {}) => ({
  metadata: { name },
  spec: { template: templateOf(image), revisionHistoryLimit: 1 },
  status: { collisionCount },
});
const revisionOf = (name, revision, template = templateOf(name)) => ({
  metadata: { name, creationTimestamp: "" },
  data: { spec: { template: { $patch: "replace", ...template } } },
  revision,
});
const HISTORY = [revisionOf("three", 7), revisionOf("one", 1), revisionOf("two", 2)];

test.each([
  { image: "three", kind: "keep", revision: 7 },
  { image: "one", kind: "renumber", revision: 8 },
  { image: "four", kind: "create", revision: 8 },
])("the template $image leads to $kind", ({ image, kind, revision }) => {
  expect(planRevision(KIND, ownerOf(image), HISTORY)).toMatchObject({ kind, revision: { revision } });
});

test("knows a revision that an older Kubernetes wrote", () => {
  const template = { ...templateOf("one"), metadata: { creationTimestamp: null, labels: { app: "web" } } };
  expect(planRevision(KIND, ownerOf("one"), [revisionOf("old", 1, template)]).kind).toBe("keep");
});

test.each([null, "text", { spec: {} }, { spec: { template: { spec: { containers: 5 } } } }])(
  "passes over the data %j",
  (data) => {
    expect(planRevision(KIND, ownerOf("one"), [{ ...revisionOf("odd", 1), data }]).kind).toBe("create");
  },
);

test("a name changes with the collision count, and fits however long the owner's is", () => {
  const nameOf = (options) => planRevision(KIND, ownerOf("one", options), []).revision.metadata.name;
  expect(nameOf({ collisionCount: 1 })).not.toBe(nameOf({}));
  expect(nameOf({ name: `${"a".repeat(222)}.${"b".repeat(30)}` })).toMatch(/^a{222}-\w+$/);
});

test("the oldest revisions that nothing uses expire", () => {
  const expired = expiredRevisions(ownerOf("four"), HISTORY, ({ metadata }) => metadata.name === "one");
  expect(expired.map(({ metadata }) => metadata.name)).toEqual(["two", "three"]);
});
