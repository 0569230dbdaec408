import { expect, test } from "vitest";
import { INVALID_SINCE_LABEL, LAST_USED_LABEL } from "../../../api/legacy-token.ts";
import { planCleanUp } from "./cleaner.ts";

const YEAR_MS = 365 * 86_400_000;

test.each([
  ["an old token that was never used", {}, "invalidate"],
  ["a young one", { created: "2029-06-01" }, "wait"],
  ["one whose use has not been recorded for long", { tracked: "2029-01-01" }, "wait"],
  ["one whose use is recorded since an unreadable date", { tracked: "soon" }, "wait"],
  ["one that was used on the first day of the period", { used: "2029-01-01" }, "wait"],
  ["one that was last used the day before", { used: "2028-12-31" }, "invalidate"],
  ["one whose last use is unreadable", { used: "lately" }, "wait"],
  ["one that was made invalid lately", { invalid: "2029-06-01" }, "wait"],
  ["one that has been invalid for a period", { invalid: "2028-06-01" }, "delete"],
  ["an invalid one that someone still tries", { invalid: "2028-06-01", used: "2029-12-31" }, "wait"],
])("%s", (_name, { created = "2020-01-01", tracked = "2021-01-01", used, invalid }, step) => {
  const labels = { [LAST_USED_LABEL]: used, [INVALID_SINCE_LABEL]: invalid };
  const secret = { metadata: { creationTimestamp: `${created}T00:00:00Z`, labels } };
  expect(planCleanUp(secret, tracked, Date.parse("2030-01-01T00:00:00Z"), YEAR_MS)).toBe(step);
});
