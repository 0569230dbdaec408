import { expect } from "vitest";
import {
  VALIDATING_ADMISSION_POLICIES,
  VALIDATING_ADMISSION_POLICY_BINDINGS,
} from "../../../internal/api/generated/admissionregistration-v1.ts";
import { DEPLOYMENTS, REPLICA_SETS } from "../../../internal/api/generated/apps-v1.ts";
import { rule } from "../../support/admission-webhook.ts";
import { conforms } from "../support/conforms.ts";
import { templateOf } from "../support/containers.ts";
import { OWNER_LABEL } from "../support/owner.ts";

function workload(replicas, rest = {}) {
  // The policy is the subject, so no pod need run.
  const template = templateOf({ app: "web" }, { schedulingGates: [{ name: "proa.test/held" }] });
  return { spec: { replicas, selector: { matchLabels: { app: "web" } }, template, ...rest } };
}

/** The policy must refuse a Deployment of one replica with this message, take one of three, and leave other kinds be. */
async function expectEnforced(t, spec, message) {
  const name = t.unique("policy");
  const namespaceSelector = { matchLabels: { [OWNER_LABEL]: t.namespace } };
  const matchConstraints = { namespaceSelector, resourceRules: [rule("CREATE", "apps/v1", "deployments")] };
  await t.create(VALIDATING_ADMISSION_POLICIES, name, { spec: { matchConstraints, ...spec } });
  await t.create(VALIDATING_ADMISSION_POLICY_BINDINGS, name, {
    spec: { policyName: name, validationActions: ["Deny"], matchResources: { namespaceSelector } },
  });
  const refusal = {
    reason: "Invalid",
    message: expect.stringContaining(
      `ValidatingAdmissionPolicy '${name}' with binding '${name}' denied request: ${message}`,
    ),
  };
  const trying = { metadata: t.keyOf(DEPLOYMENTS, "one"), ...workload(1) };
  await t.eventually(() =>
    expect(t.client.create(DEPLOYMENTS, trying, { dryRun: true })).rejects.toMatchObject(refusal),
  );
  await expect(t.create(DEPLOYMENTS, "one", workload(1))).rejects.toMatchObject(refusal);
  expect(await t.get(DEPLOYMENTS, "one")).toBeUndefined();
  expect((await t.create(DEPLOYMENTS, "three", workload(3, { paused: true }))).spec.replicas).toBe(3);
  expect((await t.create(REPLICA_SETS, "one", workload(1))).spec.replicas).toBe(1);
}

conforms("06ea56", "a policy judges Deployments by its expressions", async (t) => {
  const validations = [
    { expression: `namespaceObject.metadata.name == '${t.namespace}'`, message: "another namespace" },
    { expression: "object.spec.replicas > 1", messageExpression: "'too few: ' + string(object.spec.replicas)" },
  ];
  await expectEnforced(t, { validations }, "too few: 1");
});

conforms("11cd51", "a policy's expressions use variables, and those use each other", async (t) => {
  const variables = [
    { name: "count", expression: "object.spec.replicas" },
    { name: "isOdd", expression: "variables.count % 2 == 1" },
  ];
  const validations = [{ expression: "variables.isOdd" }, { expression: "variables.count > 1" }];
  await expectEnforced(t, { variables, validations }, "failed expression: variables.count > 1");
  const even = t.create(DEPLOYMENTS, "two", workload(2));
  await expect(even).rejects.toThrow("failed expression: variables.isOdd");
});
