import { expect, test } from "vitest";
import { deepFreeze } from "../json.ts";
import { jsonOfItem } from "./json-item.ts";

const fieldsV1 = { "f:spec": { 'k:{"name":"$&"}': {} } };
const entry = { manager: '"fieldsV1":0', operation: "Update", fieldsV1, subresource: "status" };
const annotations = { managedFields: "0", note: '"managedFields":0' };

test.each([
  { name: "no managers", metadata: { name: "a" } },
  { name: "shared sets", metadata: { name: "a", managedFields: [entry, entry] } },
  { name: "an entry without a set", metadata: { managedFields: [{ manager: "m" }, { fieldsV1: null }] } },
  { name: "text that looks like a mark", metadata: { annotations, managedFields: [entry] } },
])("an item with $name reads as it would whole", ({ metadata }) => {
  const item = { metadata, data: { managedFields: 0 } };
  expect(jsonOfItem(deepFreeze({ kind: "Thing", apiVersion: "v1", ...item }))).toBe(JSON.stringify(item));
});
