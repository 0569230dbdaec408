import { expect, test } from "vitest";
import { withoutSchemas } from "./without-schemas.ts";

test("each schema is skipped whatever its strings hold, and text that looks like one is kept", () => {
  const schema = { openAPIV3Schema: { description: '}}\\"{\\', properties: { openAPIV3Schema: { type: "é" } } } };
  const annotations = { applied: JSON.stringify(schema) };
  const stored = Buffer.from(JSON.stringify({ annotations, versions: [{ schema, a: 1 }, { schema }] }));
  const empty = { openAPIV3Schema: {} };
  expect(JSON.parse(withoutSchemas(stored).toString())).toEqual({
    annotations,
    versions: [{ schema: empty, a: 1 }, { schema: empty }],
  });
});
