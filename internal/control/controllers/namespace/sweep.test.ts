import { expect, test } from "vitest";
import { StatusError } from "../../../api/status.ts";
import { sweepNamespace } from "./sweep.ts";

test.for([
  [404, "NotFound", []],
  [503, "ServiceUnavailable", ["no list"]],
])("a kind that answers %i %s since the survey leaves the failures %j", async ([code, reason, failures]) => {
  const resources = [{ group: "a.test", version: "v1", plural: "things", namespaced: true, verbs: ["list", "delete"] }];
  const client = {
    survey: async () => ({ resources, staleVersions: [] }),
    list: () => Promise.reject(new StatusError(code, reason, "no list")),
  };
  expect(await sweepNamespace(client, "one", new AbortController().signal)).toEqual({ failures, remaining: [] });
});
