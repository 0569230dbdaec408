import { expect, test } from "vitest";
import { checkClusterIpsUpdate, settleIpFamilies } from "./ip-families.ts";

const [V4, V6] = ["IPv4", "IPv6"];
const single = { clusterIP: "10.43.0.5", clusterIPs: ["10.43.0.5"], ipFamilies: [V4], ipFamilyPolicy: "SingleStack" };
const dual = {
  ...single,
  clusterIPs: ["10.43.0.5", "fd00::5"],
  ipFamilies: [V4, V6],
  ipFamilyPolicy: "RequireDualStack",
};
const headless = { clusterIP: "None", clusterIPs: ["None"] };
const preferring = { ...single, ipFamilyPolicy: "PreferDualStack" };

function settle(spec, old, served) {
  const settled = structuredClone({ type: "ClusterIP", ...spec });
  const errors = settleIpFamilies(settled, old && { type: "ClusterIP", ...old }, served);
  return { settled, fields: errors.map(({ field }) => field) };
}

test.each([
  { name: "takes the primary family", spec: {}, served: [V6, V4], families: [V6] },
  {
    name: "takes both when it prefers to",
    spec: { ipFamilyPolicy: "PreferDualStack" },
    served: [V6, V4],
    families: [V6, V4],
  },
  { name: "makes do with one", spec: { ipFamilyPolicy: "PreferDualStack" }, served: [V4], families: [V4] },
  {
    name: "follows its address",
    spec: { clusterIP: "fd00::5", clusterIPs: ["fd00::5"] },
    served: [V4, V6],
    families: [V6],
  },
  { name: "has both with neither address nor selector", spec: headless, served: [V4], families: [V4, V6] },
  { name: "has one with a selector", spec: { ...headless, selector: { app: "a" } }, served: [V4], families: [V4] },
  { name: "gains one by its policy", spec: preferring, old: single, served: [V4, V6], families: [V4, V6] },
  {
    name: "gains none when only the cluster does",
    spec: preferring,
    old: preferring,
    served: [V4, V6],
    families: [V4],
  },
  {
    name: "loses one by its policy",
    spec: { ...dual, ipFamilyPolicy: "SingleStack" },
    old: dual,
    served: [V4, V6],
    families: [V4],
  },
])("a Service $name", ({ spec, old, served, families }) => {
  const { settled, fields } = settle(spec, old, served);
  expect(fields).toEqual([]);
  expect(settled.ipFamilies).toEqual(families);
});

test.each([
  {
    name: "two families on a cluster with one",
    spec: { ipFamilyPolicy: "RequireDualStack" },
    field: "spec.ipFamilyPolicy",
  },
  { name: "a family that the cluster lacks", spec: { ipFamilies: [V6] }, field: "spec.ipFamilies[0]" },
  {
    name: "an address of such a family",
    spec: { clusterIP: "fd00::5", clusterIPs: ["fd00::5"] },
    field: "spec.clusterIPs[0]",
  },
  { name: "two families without a policy", spec: { ipFamilies: [V4, V6] }, field: "spec.ipFamilyPolicy" },
  {
    name: "dropping an address but not the policy",
    spec: { ...dual, clusterIPs: ["10.43.0.5"] },
    old: dual,
    field: "spec.ipFamilyPolicy",
  },
])("refuses $name", ({ spec, old, field }) => {
  expect(settle(spec, old, [V4]).fields).toEqual([field]);
});

test("a second address may come and go, but not change", () => {
  expect(checkClusterIpsUpdate(dual, single)).toEqual([]);
  expect(checkClusterIpsUpdate(single, dual)).toEqual([]);
  expect(checkClusterIpsUpdate({ ...dual, clusterIPs: ["10.43.0.5", "fd00::6"] }, dual)).toMatchObject([
    { field: "spec.clusterIPs[1]", detail: "may not change once set" },
  ]);
});
