import type { FieldError } from "../../../api/field-error.ts";
import {
  RESOURCE_CLAIM_TEMPLATES,
  RESOURCE_CLAIMS,
  type ResourceClaim,
  type ResourceClaimTemplate,
} from "../../../api/generated/resource-v1.ts";
import { clone } from "../../../api/json.ts";
import { betaProtobufFormat } from "../../apiserver/cache/stored-format.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkImmutable } from "../validation/basics.ts";
import { restoreMetadata } from "../validation/status-metadata.ts";
import { checkClaimTemplateMetadata } from "../validation/template-metadata.ts";
import {
  adminRequestPath,
  checkAdminAccess,
  checkDeviceClaim,
  dropGatedClaimFields,
  setClaimDefaults,
} from "./claim-spec.ts";
import { adminResultPath, checkClaimStatus, prepareClaimStatus } from "./claim-status.ts";

export const resourceClaimStrategy: Strategy<ResourceClaim> = {
  resource: RESOURCE_CLAIMS,
  storedFormat: betaProtobufFormat(RESOURCE_CLAIMS, "v1beta2"),
  setDefaults({ spec, status }) {
    setClaimDefaults(spec);
    for (const { tolerations = [] } of status.allocation?.devices.results ?? []) {
      for (const toleration of tolerations) toleration.operator ??= "Equal";
    }
  },
  prepareForCreate(claim) {
    claim.status = {};
    dropGatedClaimFields(claim.spec, undefined);
  },
  prepareForUpdate(claim, old) {
    claim.status = clone(old.status);
    dropGatedClaimFields(claim.spec, old.spec);
  },
  validate: async ({ metadata, spec }, context) => [
    ...(await checkAdminAccess(adminRequestPath(spec), metadata.namespace, context)),
    ...(await checkDeviceClaim("spec", spec)),
  ],
  async validateUpdate({ spec }, old) {
    const changed = checkImmutable("spec", spec, old.spec);
    return changed.length === 0 ? [] : [...changed, ...(await checkDeviceClaim("spec", spec))];
  },
  ignoredFields: ["status"],
  deletion: { returnsObject: true },
  columns: [
    nameColumn,
    { name: "State", description: "Whether it has devices, and users.", cell: stateText },
    ageColumn,
  ],
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(claim, old) {
        claim.spec = clone(old.spec);
        restoreMetadata(claim, old);
        prepareClaimStatus(claim, old.status);
      },
      validateUpdate: async (claim, old, context) => [
        ...(await checkAdminAccess(adminResultPath(claim.status, old.status), old.metadata.namespace, context)),
        ...checkClaimStatus(claim, old.status),
      ],
      ignoredFields: ["spec"],
    },
  },
};

export const resourceClaimTemplateStrategy: Strategy<ResourceClaimTemplate> = {
  resource: RESOURCE_CLAIM_TEMPLATES,
  storedFormat: betaProtobufFormat(RESOURCE_CLAIM_TEMPLATES, "v1beta2"),
  setDefaults: ({ spec }) => setClaimDefaults(spec.spec),
  prepareForCreate: ({ spec }) => dropGatedClaimFields(spec.spec, undefined),
  prepareForUpdate: ({ spec }, old) => dropGatedClaimFields(spec.spec, old.spec.spec),
  validate: async (template, context) => [
    ...(await checkAdminAccess(adminRequestPath(template.spec.spec), template.metadata.namespace, context)),
    ...(await checkTemplate(template)),
  ],
  async validateUpdate(template, old) {
    const changed = checkImmutable("spec", template.spec, old.spec);
    return changed.length === 0 ? [] : [...changed, ...(await checkTemplate(template))];
  },
  deletion: { returnsObject: true },
  columns: [nameColumn, ageColumn],
};

async function checkTemplate({ spec }: ResourceClaimTemplate): Promise<FieldError[]> {
  return [
    ...checkClaimTemplateMetadata("spec.metadata", spec.metadata),
    ...(await checkDeviceClaim("spec.spec", spec.spec)),
  ];
}

function stateText({ metadata, status }: ResourceClaim): string {
  const states = { deleted: metadata.deletionTimestamp, allocated: status.allocation, reserved: status.reservedFor };
  const held = Object.entries(states).flatMap(([state, evidence]) => (evidence ? state : []));
  return held.join(",") || "pending";
}
