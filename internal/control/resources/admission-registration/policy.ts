import {
  type ValidatingAdmissionPolicy as Policy,
  VALIDATING_ADMISSION_POLICIES,
} from "../../../api/generated/admissionregistration-v1.ts";
import { clone } from "../../../api/json.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { countSpecChange, startGeneration } from "../networking/generation.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkEach } from "../validation/basics.ts";
import { present, requiredName } from "../validation/combinators.ts";
import { checkConditions } from "../validation/conditions.ts";
import { restoreMetadata } from "../validation/status-metadata.ts";
import { checkExpressions } from "./expressions.ts";
import { jsonPathErrors } from "./json-path.ts";
import { setMatchingDefaults } from "./matching.ts";
import { checkMayReadKind } from "./param-access.ts";
import { checkPolicySpec, expressionsOfPolicy } from "./policy-spec.ts";

export const policyStrategy: Strategy<Policy> = {
  resource: VALIDATING_ADMISSION_POLICIES,
  allowsBareFinalizers: true,
  requiresResourceVersion: true,
  setDefaults({ spec }) {
    spec.failurePolicy ??= "Fail";
    if (spec.matchConstraints) setMatchingDefaults(spec.matchConstraints);
  },
  prepareForCreate(policy) {
    policy.status = {};
    startGeneration(policy);
  },
  prepareForUpdate(policy, old) {
    policy.status = clone(old.status);
    countSpecChange(policy, old);
  },
  validate: (policy, context) => checkPolicy(policy, undefined, context),
  validateUpdate: checkPolicy,
  ignoredFields: ["status"],
  columns: [
    nameColumn,
    {
      name: "Validations",
      type: "integer",
      description: "How many it has.",
      cell: ({ spec }) => spec.validations?.length ?? 0,
    },
    {
      name: "ParamKind",
      description: "The kind of object that holds its parameters.",
      cell: ({ spec: { paramKind } }) => (paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : "<unset>"),
    },
    ageColumn,
  ],
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(policy, old) {
        policy.spec = clone(old.spec);
        restoreMetadata(policy, old);
      },
      validateUpdate: ({ status }) => [
        ...checkEach("status.typeChecking.expressionWarnings", status.typeChecking?.expressionWarnings, (path, it) => [
          ...present(`${path}.warning`, it.warning),
          ...requiredName(jsonPathErrors)(`${path}.fieldRef`, it.fieldRef.trim()),
        ]),
        ...checkConditions("status.conditions", status.conditions),
      ],
      ignoredFields: ["metadata", "spec"],
    },
  },
};

async function checkPolicy({ metadata, spec }: Policy, old: Policy | undefined, context: RequestContext) {
  const scope = { old: expressionsOfPolicy(old?.spec ?? {}), hasParams: spec.paramKind !== undefined };
  const errors = [
    ...checkPolicySpec(spec, metadata.name),
    ...(await checkExpressions(expressionsOfPolicy(spec), { ...scope, signal: context.signal })),
  ];
  return errors.length > 0 ? errors : await checkMayReadKind(spec, old?.spec, context);
}
