import {
  CERTIFICATE_SIGNING_REQUESTS,
  type CertificateSigningRequest,
  type CertificateSigningRequestStatus as Status,
} from "../../../api/generated/certificates-v1.ts";
import { clone } from "../../../api/json.ts";
import { pathSegmentErrors } from "../../../api/names.ts";
import { formatTime } from "../../../api/time.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, humanDuration, nameColumn, orNone } from "../tables/common.ts";
import { checkConditionsUpdate, checkRequestSpec, checkStatusUpdate, ofType, VERDICTS } from "./validation.ts";

export const signingRequestStrategy: Strategy<CertificateSigningRequest> = {
  resource: CERTIFICATE_SIGNING_REQUESTS,
  nameErrors: pathSegmentErrors,
  // Approvers trust these fields to say who asked.
  prepareForCreate(request, { user: { username, uid, groups, extra } }) {
    request.spec = { ...request.spec, username, uid, groups: [...groups], extra: clone(extra) };
    request.status = {};
  },
  prepareForUpdate(request, old) {
    request.spec = clone(old.spec);
    request.status = clone(old.status);
  },
  validate: ({ spec }) => checkRequestSpec(spec),
  ignoredFields: ["spec", "status"],
  selectableFields: { "spec.signerName": ({ spec }) => spec.signerName },
  columns: [
    nameColumn,
    ageColumn,
    { name: "SignerName", description: "Who is to sign it.", cell: ({ spec }) => orNone(spec.signerName) },
    { name: "Requestor", description: "Who asked.", cell: ({ spec }) => spec.username ?? "" },
    {
      name: "RequestedDuration",
      description: "How long the certificate is to last.",
      cell: ({ spec: { expirationSeconds } }) =>
        expirationSeconds ? humanDuration(expirationSeconds * 1000) : "<none>",
    },
    { name: "Condition", description: "How far it has come.", cell: ({ status }) => progressText(status) },
  ],
  subresources: {
    status: {
      type: "part",
      prepareForUpdate(request, old, context) {
        request.spec = clone(old.spec);
        for (const type of VERDICTS) restoreVerdict(request.status, old.status, type);
        stampConditions(request.status, old.status, context);
      },
      validateUpdate: ({ status }, old) => checkStatusUpdate(status, old.status),
      ignoredFields: ["spec", "status.conditions"],
    },
    approval: {
      type: "part",
      prepareForUpdate(request, old, context) {
        request.spec = clone(old.spec);
        request.status.certificate = old.status.certificate;
        stampConditions(request.status, old.status, context);
      },
      validateUpdate: ({ status }, old) => checkConditionsUpdate(status, old.status),
      ignoredFields: ["spec", "status.certificate"],
    },
  },
};

/** Undoes an edit. One that was added or removed is left for validation to refuse. */
function restoreVerdict(status: Status, old: Status, type: string): void {
  const kept = clone(ofType(old, type)).reverse();
  if (kept.length !== ofType(status, type).length) return;
  status.conditions = status.conditions?.map((condition) => (condition.type === type && kept.pop()) || condition);
}

function stampConditions({ conditions = [] }: Status, old: Status, { cluster }: RequestContext): void {
  const now = formatTime(cluster.clock.nowMs());
  const since = new Map(old.conditions?.map((it) => [`${it.status} ${it.type}`, it.lastTransitionTime]));
  for (const condition of conditions) {
    condition.lastUpdateTime ??= now;
    condition.lastTransitionTime ??= since.get(`${condition.status} ${condition.type}`) ?? now;
  }
}

function progressText(status: Status): string {
  const has = (type: string) => ofType(status, type).length > 0;
  const verdict = ["Denied", "Approved"].find(has) ?? "Pending";
  return `${verdict}${has("Failed") ? ",Failed" : ""}${status.certificate ? ",Issued" : ""}`;
}
