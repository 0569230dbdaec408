import { expect, test } from "vitest";
import { setPodDefaults } from "../../../api/pod-defaults/pod.ts";
import { checkPod } from "./checks/spec.ts";
import { dropGatedSpecFields } from "./gated-fields.ts";

// Data that came from another cluster can hold what no request to this one could create.

function podWith(spec, annotations) {
  const containers = [{ name: "web", image: "web:1", resources: {} }];
  const pod = { metadata: { name: "web", annotations }, spec: { containers, ...spec }, status: {} };
  setPodDefaults(pod);
  return pod;
}

const badCost = { "controller.kubernetes.io/pod-deletion-cost": "high" };
const hostSysctl = { hostNetwork: true, securityContext: { sysctls: [{ name: "net.core.somaxconn", value: "1" }] } };
const fieldsOf = (errors) => errors.map(({ field }) => field);

test("a pod may go on breaking a late rule, but not start to break another", () => {
  const old = podWith(hostSysctl);
  expect(fieldsOf(checkPod(old))).toEqual(["spec.securityContext.sysctls[0].name"]);
  expect(checkPod(podWith(hostSysctl), old)).toEqual([]);
  expect(fieldsOf(checkPod(podWith(hostSysctl, badCost), old))).toEqual([
    "metadata.annotations[controller.kubernetes.io/pod-deletion-cost]",
  ]);
});

test("a feature that is off stays only where the stored pod uses it", () => {
  const gated = () =>
    podWith({ hostnameOverride: "other", volumes: [{ name: "model", image: { reference: "m" } }] }).spec;
  const spec = gated();
  dropGatedSpecFields(spec, gated());
  expect(spec).toEqual(gated());
  dropGatedSpecFields(spec, podWith({}).spec);
  expect(spec).toEqual(podWith({}).spec);
});
