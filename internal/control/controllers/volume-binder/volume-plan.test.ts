import { expect, test } from "vitest";
import { BOUND_BY_CONTROLLER, PROVISIONED_BY } from "../../../api/claim-binding.ts";
import { planVolume } from "./volume-plan.ts";

const CLAIMS = {
  gone: undefined,
  unbound: { spec: {} },
  bound: { spec: { volumeName: "v" } },
  elsewhere: { spec: { volumeName: "other" } },
};
const ORIGINS = {
  "made by hand": {},
  "made for the claim": { [PROVISIONED_BY]: "example.com" },
  "made earlier, and picked for the claim": { [PROVISIONED_BY]: "example.com", [BOUND_BY_CONTROLLER]: "yes" },
};

test("a volume is handed to its deleter only when its claim is gone, or never used it and it is new", () => {
  const doomed = [];
  for (const policy of ["Retain", "Recycle", "Delete"]) {
    for (const [origin, annotations] of Object.entries(ORIGINS)) {
      for (const [state, claim] of Object.entries(CLAIMS)) {
        const spec = { persistentVolumeReclaimPolicy: policy, claimRef: { uid: "1" }, hostPath: {} };
        const plan = planVolume({ metadata: { name: "v", annotations }, spec, status: { phase: "Bound" } }, claim);
        if (plan.phase === "Released" && policy !== "Retain") doomed.push(`${policy}, ${origin}, ${state}`);
        expect(plan.volume?.spec.persistentVolumeReclaimPolicy ?? policy).toBe(policy);
      }
    }
  }
  expect(doomed).toEqual([
    "Delete, made for the claim, gone",
    "Delete, made for the claim, elsewhere",
    "Delete, made earlier, and picked for the claim, gone",
  ]);
});
