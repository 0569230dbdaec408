import { expect } from "vitest";
import { conforms } from "../support/conforms.ts";

conforms("4f3348", "the cluster has two nodes that take pods", async (t) => {
  expect((await t.nodes()).length).toBeGreaterThanOrEqual(2);
});
