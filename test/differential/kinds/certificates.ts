import { CERTIFICATE_SIGNING_REQUESTS as REQUESTS } from "../../../internal/api/generated/certificates-v1.ts";
import { base64, certificate, certificateRequest, requestSpec } from "../seeds/parts/certificates.ts";
import { inSpec, inStatus, showTable, tryCreates, tryPatches, trySelectors } from "../support/variants.ts";

const as = { user: "alice", groups: ["system:masters"] };
const pem = Buffer.from(requestSpec.request, "base64").toString();
const rsa = { name: "RSASSA-PKCS1-v1_5", modulusLength: 2048, publicExponent: new Uint8Array([1, 0, 1]) };
const ALGORITHMS = [
  { ...rsa, hash: "SHA-256" },
  { ...rsa, hash: "SHA-1" },
  { ...rsa, name: "RSA-PSS", hash: "SHA-256", saltLength: 32 },
  { name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" },
  { name: "Ed25519" },
];
const REQUEST_TEXTS = [
  ...(await Promise.all(ALGORITHMS.map((algorithm) => certificateRequest("CN=alice", algorithm)))),
  `a comment\n${pem}more`,
  pem.replaceAll("\n", "\r\n"),
  pem.replaceAll("CERTIFICATE", "NEW CERTIFICATE"),
  pem.replace("-----END", ""),
  pem.replace(/\n.*\n/, "\n"),
  `${certificate}\n${pem}`,
  withOtherSubject(pem),
];
const conditions = (...types) => inStatus({ conditions: types.map((type) => ({ type, status: "True" })) });

function withOtherSubject(text) {
  const [, head, body, tail] = /^(.*?\n)(.*)(-----END.*)$/s.exec(text);
  return `${head}${btoa(atob(body).replace("alice", "alica"))}\n${tail}`;
}

async function createRequest(api, name, signerName = "example.com/signer") {
  await api.post(api.path(REQUESTS), { metadata: { name }, spec: { ...requestSpec, signerName } }, { as });
  return api.path(REQUESTS, name);
}

export const scripts = {
  async "a signing request's key, signer and lifetime"(api) {
    const long = Array(5).fill("a".repeat(63)).join(".");
    const signers = [
      "a/b",
      "a.b/",
      "a.b/c/d",
      "A.b/c",
      "a.b/c.D",
      "a..b/c",
      `${long}/a`,
      `a.b/${long}`,
      `a.b/${long}.${long}`,
      "kubernetes.io/legacy-unknown",
    ];
    const specs = [
      ...REQUEST_TEXTS.map((text) => ({ request: base64(text) })),
      ...signers.map((signerName) => ({ signerName })),
      ...[599, 600].map((expirationSeconds) => ({ expirationSeconds })),
    ];
    await tryCreates(api, REQUESTS, inSpec(requestSpec), specs.map(inSpec), { as });
  },

  async "who may change what in a signing request"(api) {
    const issued = inStatus({ certificate: base64(certificate) });
    const patches = [
      ...[
        [],
        ["Approved"],
        ["Denied"],
        ["Failed"],
        ["Approved", "Denied"],
        ["Failed", "Approved"],
        ["Approved", "Approved"],
      ].map((types) => conditions(...types)),
      inStatus({ conditions: [{ type: "Approved", status: "False", reason: "Changed" }] }),
      inStatus({ certificate: base64(`${certificate}\n${certificate}`) }),
      inStatus({ certificate: null }),
      { spec: { signerName: "example.com/other" }, metadata: { labels: { a: "b" } } },
    ];
    const path = await createRequest(api, "stepwise");
    const steps = [
      ["", {}],
      ["/approval", conditions("Approved")],
      ["/status", issued],
      ["/status", conditions("Approved", "Failed")],
    ];
    for (const [subresource, step] of steps) {
      await api.patch(`${path}${subresource}`, "merge", step);
      await showTable(api, path);
      for (const part of ["", "/status", "/approval"]) await tryPatches(api, `${path}${part}`, patches);
    }
    await api.get(`${path}/approval`);
    await api.delete(path);
  },

  async "certificates, denials and the selector for a signer"(api) {
    const paths = [await createRequest(api, "first"), await createRequest(api, "second", "example.com/second")];
    const texts = [
      `note\n${certificate}\nmore`,
      certificate.replace("\n", "\nA: b\n\n"),
      pem,
      certificate.replace(/\n.*\n/, "\n"),
      `${certificate}\n${pem}`,
    ];
    await tryPatches(
      api,
      `${paths[0]}/status`,
      texts.map((text) => inStatus({ certificate: base64(text) })),
    );
    await api.patch(`${paths[0]}/approval`, "merge", conditions("Denied"));
    await showTable(api, paths[0]);
    await trySelectors(api, REQUESTS, [
      "spec.signerName=example.com/second",
      "spec.signerName!=example.com/second",
      "spec.username=alice",
    ]);
    for (const path of paths) await api.delete(path);
  },
};
