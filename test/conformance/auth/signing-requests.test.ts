import { expect } from "vitest";
import { CERTIFICATE_SIGNING_REQUESTS as REQUESTS } from "../../../internal/api/generated/certificates-v1.ts";
import { selfSignedTls } from "../../../internal/pki/self-signed.ts";
import { certificateRequest } from "../../differential/seeds/parts/certificates.ts";
import { conforms } from "../support/conforms.ts";
import { expectEveryVerb } from "../support/verbs.ts";

const condition = (type) => ({ type, status: "True", reason: "Tried" });

/** Reads the subresource, patches the status and an annotation through it, and adds a condition by an update. */
async function expectWrittenThrough(t, name, subresource, status, added) {
  const read = () => t.client.get(REQUESTS, { name }, { subresource });
  const { uid } = (await t.get(REQUESTS, name)).metadata;
  expect(await read()).toMatchObject({ apiVersion: "certificates.k8s.io/v1", kind: REQUESTS.kind, metadata: { uid } });
  const patch = { metadata: { annotations: { [subresource]: "patched" } }, status };
  expect(await t.patch(REQUESTS, name, patch, subresource)).toMatchObject(patch);
  const updated = await t.update(REQUESTS, name, ({ status }) => status.conditions.push(added), subresource);
  expect(updated.status.conditions.at(-1)).toMatchObject(added);
  expect(await read()).toEqual(updated);
}

conforms("0fb039", "CertificateSigningRequests take every verb, an approval and a certificate", async (t) => {
  const spec = {
    request: btoa(await certificateRequest("CN=web.example.test")),
    signerName: `conformance.proa.test/${t.unique("signer")}`,
    expirationSeconds: 3600,
    usages: ["digital signature", "server auth"],
  };
  const certificate = btoa((await selfSignedTls(["web.example.test"])).cert);
  await expectEveryVerb(t, REQUESTS, () => ({ spec }), {
    subresources: ["approval", "status"],
    async between(name) {
      const { items } = await t.client.list(REQUESTS, { fieldSelector: `spec.signerName=${spec.signerName}` });
      expect(items).toHaveLength(3);
      await expectWrittenThrough(t, name, "approval", { conditions: [condition("Seen")] }, condition("Approved"));
      await expectWrittenThrough(t, name, "status", { certificate }, condition("Sent"));
      const conditions = ["Seen", "Approved", "Sent"].map(condition);
      expect((await t.get(REQUESTS, name)).status).toMatchObject({ certificate, conditions });
    },
  });
});
