import { expect, test } from "vitest";
import { checkSchema } from "./check-schema.ts";
import { loadEnginesFor } from "./engines.ts";

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const listOf = (items, values) => ({ type: "array", items, default: values });
const names = many(100_000, String);

test.for([
  ["a long enum", listOf({ type: "string", enum: names }, Array(100_000).fill("other")), /too long to check/],
  ["many required fields", listOf({ type: "object", required: names }, Array(100_000).fill({})), /too long to check/],
  [
    "large patterns",
    { type: "string", allOf: many(50_000, (index) => ({ pattern: `a{1000}${index}` })) },
    /its patterns take over/,
  ],
])("a schema whose check would take minutes for %s is refused", async ([, field, why]) => {
  await loadEnginesFor(field);
  const errors = checkSchema("schema", { type: "object", properties: { field } }, { isPruned: true });
  expect(errors.map(({ detail }) => detail)).toEqual([expect.stringMatching(why)]);
});
