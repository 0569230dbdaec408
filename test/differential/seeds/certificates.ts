import { CERTIFICATE_SIGNING_REQUESTS } from "../../../internal/api/generated/certificates-v1.ts";
import type { Seeds } from "../support/seeds.ts";
import { base64, certificate, requestSpec } from "./parts/certificates.ts";

const time = "2001-02-03T04:05:06Z";
const failed = { type: "Failed", status: "True", reason: "Busy", message: "later", lastUpdateTime: time };

/** Each server knows the administrator by a certificate of its own. */
export function hideRequester({ body }) {
  for (const { spec } of [body, ...(body.items ?? [])]) {
    if (spec?.username) Object.assign(spec, { username: "(administrator)", extra: undefined });
  }
  for (const { cells } of body.rows ?? []) cells[3] = "(administrator)";
}

export const seeds: Seeds[] = [
  {
    resource: CERTIFICATE_SIGNING_REQUESTS,
    mask: hideRequester,
    objects: {
      minimal: { spec: requestSpec },
      full: {
        spec: {
          ...requestSpec,
          signerName: "kubernetes.io/kube-apiserver-client",
          expirationSeconds: 3600,
          usages: ["digital signature", "client auth"],
          username: "someone-else",
          uid: "1",
          groups: ["others"],
          extra: { scope: ["all"] },
        },
        status: {
          certificate: base64(certificate),
          conditions: [failed, { type: "Queued", status: "False", lastTransitionTime: time }],
        },
      },
    },
  },
];
