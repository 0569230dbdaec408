import * as api from "../../../internal/api/generated/admissionregistration-v1.ts";
import type { Seeds } from "../support/seeds.ts";

// No such resource exists, so upstream calls none of these webhooks and refuses nothing by these policies.
export const rule = {
  operations: ["CREATE", "UPDATE"],
  apiGroups: ["unserved.proa.test"],
  apiVersions: ["v1"],
  resources: ["widgets"],
};
export const webhook = {
  name: "check.proa.test",
  clientConfig: { url: "https://127.0.0.1:9443/check" },
  sideEffects: "None",
  admissionReviewVersions: ["v1"],
};
export const policy = { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: "true" }] };
export const binding = { policyName: "absent", validationActions: ["Deny"] };

const selector = { matchLabels: { app: "web" }, matchExpressions: [{ key: "tier", operator: "In", values: ["a"] }] };
const selectors = { namespaceSelector: selector, objectSelector: selector, matchPolicy: "Exact" };
const matchConditions = [{ name: "named", expression: "request.name != ''" }];
const namedRule = { ...rule, resourceNames: ["one"], scope: "Cluster" };
const matching = { ...selectors, resourceRules: [namedRule], excludeResourceRules: [namedRule] };
const fullWebhook = {
  ...webhook,
  ...selectors,
  clientConfig: { service: { namespace: "hooks", name: "check", path: "/check", port: 8443 }, caBundle: "AAE=" },
  rules: [{ ...rule, scope: "Namespaced" }],
  failurePolicy: "Ignore",
  sideEffects: "NoneOnDryRun",
  timeoutSeconds: 5,
  matchConditions,
};

function webhookSeeds(extra: object): Seeds["objects"] {
  return { minimal: {}, url: { webhooks: [webhook] }, full: { webhooks: [{ ...fullWebhook, ...extra }] } };
}

export const seeds: Seeds[] = [
  { resource: api.VALIDATING_WEBHOOK_CONFIGURATIONS, objects: webhookSeeds({}) },
  { resource: api.MUTATING_WEBHOOK_CONFIGURATIONS, objects: webhookSeeds({ reinvocationPolicy: "IfNeeded" }) },
  {
    resource: api.VALIDATING_ADMISSION_POLICIES,
    objects: {
      minimal: { spec: policy },
      full: {
        spec: {
          paramKind: { apiVersion: "v1", kind: "ConfigMap" },
          matchConstraints: matching,
          failurePolicy: "Ignore",
          matchConditions,
          variables: [{ name: "limit", expression: "int(params.data.limit)" }],
          validations: [
            {
              expression: "object.spec.replicas <= variables.limit",
              message: "too many",
              messageExpression: "'at most ' + string(variables.limit)",
              reason: "Forbidden",
            },
          ],
          auditAnnotations: [{ key: "replicas", valueExpression: "string(object.spec.replicas)" }],
        },
        status: {
          observedGeneration: 1,
          typeChecking: { expressionWarnings: [{ fieldRef: "spec.validations[0].expression", warning: "odd" }] },
          conditions: [
            {
              type: "Checked",
              status: "True",
              reason: "Done",
              message: "done",
              observedGeneration: 1,
              lastTransitionTime: "2020-01-01T00:00:00Z",
            },
          ],
        },
      },
    },
  },
  {
    resource: api.VALIDATING_ADMISSION_POLICY_BINDINGS,
    objects: {
      minimal: { spec: binding },
      named: {
        spec: {
          ...binding,
          paramRef: { name: "limits", namespace: "default", parameterNotFoundAction: "Deny" },
          matchResources: matching,
          validationActions: ["Warn", "Audit"],
        },
      },
      selected: { spec: { ...binding, paramRef: { selector, parameterNotFoundAction: "Allow" } } },
    },
  },
];
