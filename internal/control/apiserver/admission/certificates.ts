import { CERTIFICATE_SIGNING_REQUESTS } from "../../../api/generated/certificates-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { MASTERS_GROUP } from "../../../api/user.ts";
import { mayAlso } from "../authz/access.ts";
import { type AdmissionPlugin, type AdmissionRequest, createdObject, isFor } from "./plugin.ts";
import { refusal } from "./refusal.ts";
import { requestedSubject } from "./requested-subject.ts";

const CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client";

export const certificateApproval: AdmissionPlugin = {
  name: "CertificateApproval",
  validate(request) {
    if (!isFor(request, CERTIFICATE_SIGNING_REQUESTS, ["approval"]) || request.old === undefined) return;
    return requireSignerRight(request, "approve", request.old.spec.signerName);
  },
};

export const certificateSigning: AdmissionPlugin = {
  name: "CertificateSigning",
  validate(request) {
    if (!isFor(request, CERTIFICATE_SIGNING_REQUESTS, ["status"]) || request.old === undefined) return;
    if (semanticEqual(request.object?.status, request.old.status)) return;
    return requireSignerRight(request, "sign", request.old.spec.signerName);
  },
};

/** Membership of `system:masters` cannot be taken back, so the cluster does not sign for it. */
export const certificateSubjectRestriction: AdmissionPlugin = {
  name: "CertificateSubjectRestriction",
  validate(request) {
    const spec = createdObject(request, CERTIFICATE_SIGNING_REQUESTS)?.spec;
    if (spec?.signerName !== CLIENT_SIGNER) return;
    return requestedSubject(spec).then((subject) => {
      if (subject === undefined) throw refusal(request, "spec.request is not a certificate request");
      if (!subject.organizations.includes(MASTERS_GROUP)) return;
      throw refusal(request, `use of ${CLIENT_SIGNER} signer with ${MASTERS_GROUP} group is not allowed`);
    });
  },
};

async function requireSignerRight(request: AdmissionRequest, verb: string, signer: string): Promise<void> {
  const { group } = CERTIFICATE_SIGNING_REQUESTS;
  for (const name of [signer, `${signer.split("/")[0]}/*`]) {
    if (await mayAlso(request.cluster, request.user, { verb, group, plural: "signers", name })) return;
  }
  throw refusal(request, `user not permitted to ${verb} requests with signerName ${JSON.stringify(signer)}`);
}
