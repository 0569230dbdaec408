import { expect } from "vitest";
import { findCondition } from "../../../internal/api/conditions.ts";
import {
  VALIDATING_ADMISSION_POLICIES,
  VALIDATING_ADMISSION_POLICY_BINDINGS,
} from "../../../internal/api/generated/admissionregistration-v1.ts";
import { FLOW_SCHEMAS, PRIORITY_LEVEL_CONFIGURATIONS } from "../../../internal/api/generated/flowcontrol-v1.ts";
import { rule } from "../../support/admission-webhook.ts";
import { conforms } from "../support/conforms.ts";
import { expectEveryVerb } from "../support/verbs.ts";

/** Changes a field of the spec by a patch, and back by an update. */
async function expectSpecWritten(t, resource, name, patch) {
  const { spec, metadata } = await t.get(resource, name);
  expect((await t.patch(resource, name, { spec: patch })).spec).toMatchObject(patch);
  const updated = await t.update(resource, name, (object) => Object.assign(object, { spec }));
  expect(updated).toMatchObject({ spec, metadata: { generation: metadata.generation + 2 } });
}

async function expectStatusWritten(t, resource, name) {
  const condition = (type) => ({ type, status: "False", reason: "Test", lastTransitionTime: "2025-01-01T00:00:00Z" });
  const patched = await t.patch(resource, name, { status: { conditions: [condition("Patched")] } }, "status");
  expect(findCondition(patched.status.conditions, "Patched")).toMatchObject(condition("Patched"));
  const append = ({ status }) => Object.assign(status, { conditions: [...status.conditions, condition("Updated")] });
  const updated = await t.update(resource, name, append, "status");
  expect(findCondition(updated.status.conditions, "Updated")).toMatchObject(condition("Updated"));
  const read = await t.client.get(resource, { name }, { subresource: "status" });
  expect(read).toMatchObject({ kind: resource.kind, metadata: { uid: updated.metadata.uid } });
  expect(read.status.conditions.map(({ type }) => type)).toEqual(expect.arrayContaining(["Patched", "Updated"]));
}

function withStatus(t, resource, specPatch) {
  const between = async (name) => {
    await expectSpecWritten(t, resource, name, specPatch);
    await expectStatusWritten(t, resource, name);
  };
  return { subresources: ["status"], between };
}

conforms("b7b685", "FlowSchemas take every verb", async (t) => {
  const subjects = [{ kind: "User", user: { name: t.unique("nobody") } }];
  const spec = {
    matchingPrecedence: 10_000,
    priorityLevelConfiguration: { name: "global-default" },
    distinguisherMethod: { type: "ByUser" },
    rules: [{ subjects, nonResourceRules: [{ verbs: ["*"], nonResourceURLs: ["*"] }] }],
  };
  await expectEveryVerb(t, FLOW_SCHEMAS, () => ({ spec }), withStatus(t, FLOW_SCHEMAS, { matchingPrecedence: 9999 }));
});

conforms("7596cc", "PriorityLevelConfigurations take every verb", async (t) => {
  const spec = { type: "Limited", limited: { nominalConcurrencyShares: 2, limitResponse: { type: "Reject" } } };
  const options = withStatus(t, PRIORITY_LEVEL_CONFIGURATIONS, { limited: { nominalConcurrencyShares: 4 } });
  await expectEveryVerb(t, PRIORITY_LEVEL_CONFIGURATIONS, () => ({ spec }), options);
});

conforms("2372de", "ValidatingAdmissionPolicies take every verb", async (t) => {
  const spec = {
    failurePolicy: "Fail",
    matchConstraints: { resourceRules: [rule("CREATE", "apps/v1", "deployments")] },
    validations: [{ expression: "object.spec.replicas < 100" }],
  };
  const options = withStatus(t, VALIDATING_ADMISSION_POLICIES, { failurePolicy: "Ignore" });
  await expectEveryVerb(t, VALIDATING_ADMISSION_POLICIES, () => ({ spec }), options);
});

conforms("c10899", "ValidatingAdmissionPolicyBindings take every verb", async (t) => {
  const resource = VALIDATING_ADMISSION_POLICY_BINDINGS;
  const spec = { policyName: t.unique("absent"), validationActions: ["Deny"] };
  const between = (name) => expectSpecWritten(t, resource, name, { validationActions: ["Warn"] });
  await expectEveryVerb(t, resource, () => ({ spec }), { between });
});
