import { expect, test } from "vitest";
import { renderApplyFlags, renderSetFlags } from "./commands.ts";
import { planPreparation } from "./release.ts";
import { sourceOf } from "./source.ts";

test.each([
  ["deployed", "old", "Succeeded", undefined, "none"],
  ["pending-install", "new", "Running", "abort", "forget"],
  ["pending-upgrade", "old", "Running", undefined, "forget"],
  ["pending-upgrade", "old", "Succeeded", undefined, "wait"],
  ["uninstalling", "new", "Failed", "abort", "uninstall"],
  ["failed", "new", "Failed", undefined, "uninstall"],
  ["failed", "new", "Failed", "retry", "none"],
  ["failed", "new", "Failed", "abort", "abort"],
  ["failed", "old", "Failed", "abort", "none"],
  ["failed", "old", "Failed", "reinstall", "none"],
])("a release that is %s after the %s settings ended as %s, under the policy %s: %s", (...row) => {
  const [status, checksum, outcome, failurePolicy, preparation] = row;
  expect(planPreparation({ status }, { checksum, outcome }, { checksum: "new", failurePolicy })).toBe(preparation);
});

test("set keeps numbers and booleans typed, and commas as text", () => {
  expect(renderSetFlags({ set: { d: "a,b\\,c\\\\,d", a: 1, b: "true", c: "007" } })).toEqual([
    "--set=a=1",
    "--set=b=true",
    "--set-string=c=007",
    "--set-string=d=a\\,b\\,c\\\\\\,d",
  ]);
});

test("Helm 4 applies as Helm 3 does, unless asked otherwise", () => {
  expect(renderApplyFlags({}, "v3.19.0")).toEqual([]);
  expect(renderApplyFlags({}, "v4.2.0")).toEqual(["--server-side=false"]);
  expect(renderApplyFlags({ forceConflicts: true }, "v4.2.0")).toEqual(["--server-side=true", "--force-conflicts"]);
  expect(() => renderApplyFlags({ serverSide: "true" }, "v3.19.0")).toThrow(/need Helm 4/);
});

test.each([
  [{ chart: "a", repo: "oci://r.test/charts/" }, { reference: "oci://r.test/charts/a" }],
  [{ chart: "stable/a" }, { url: "https://charts.helm.sh/stable", chart: "a" }],
  [{ chart: "https://r.test/a.tgz", chartContent: "YQ\n==\n" }, { base64: "YQ==" }],
])("the source of %j", (spec, source) => expect(sourceOf(spec)).toMatchObject(source));

test.each([
  [{}, /set spec.chart or spec.chartContent/],
  [{ chart: "/srv/chart" }, /set spec.repo/],
  [{ chart: "--help" }, /set spec.repo/],
  [{ chart: "a", repo: "file:///srv" }, /spec.repo must start with/],
  [{ chart: "https://%{KUBERNETES_API}%/static/../token" }, /within the static folder/],
  [{ chartContent: "name: a" }, /not base64/],
])("%j is refused", (spec, message) => expect(() => sourceOf(spec)).toThrow(message));
