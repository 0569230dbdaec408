import "reflect-metadata";
import { createHmac, webcrypto, X509Certificate } from "node:crypto";
import { Pkcs10CertificateRequestGenerator, SubjectAlternativeNameExtension } from "@peculiar/x509";
import { expect, test } from "vitest";
import { CERTIFICATE_SIGNING_REQUESTS as REQUESTS } from "../../internal/api/generated/certificates-v1.ts";
import { CONFIG_MAPS, SECRETS } from "../../internal/api/generated/core-v1.ts";
import { generateName } from "../../internal/api/names.ts";
import { ignoring } from "../../internal/api/status.ts";

const NODE = "O=system:nodes, CN=system:node:a";
const [CLIENT, SERVER] = ["client auth", "server auth"].map((usage) => ["digital signature", usage]);
const NAMES = [
  { type: "dns", value: "a.test" },
  { type: "ip", value: "192.0.2.7" },
];

async function request(s, signer, subject, usages, { names = [], ...spec } = {}) {
  const signingAlgorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys = await webcrypto.subtle.generateKey(signingAlgorithm, false, ["sign", "verify"]);
  const extensions = names.length > 0 ? [new SubjectAlternativeNameExtension(names)] : [];
  const pem = (
    await Pkcs10CertificateRequestGenerator.create({ name: subject, keys, signingAlgorithm, extensions })
  ).toString("pem");
  return await s.create(REQUESTS, generateName("r-"), {
    spec: { request: btoa(pem), signerName: `kubernetes.io/${signer}`, usages, ...spec },
  });
}

async function approved(s, ...asked) {
  const { metadata } = await request(s, ...asked);
  await s.patch(
    REQUESTS,
    metadata.name,
    { status: { conditions: [{ type: "Approved", status: "True" }] } },
    "approval",
  );
  return metadata.name;
}

async function issued(s, name) {
  const { status } = await s.until(REQUESTS, name, { status: { certificate: expect.any(String) } });
  return new X509Certificate(atob(status.certificate));
}

export function certificateScenarios(open) {
  test.for([
    ["kube-apiserver-client", "O=staff, CN=ann", ["client auth"], { expirationSeconds: 3600 }, 3900],
    ["kubelet-serving", NODE, SERVER, { names: NAMES }, 365 * 86_400],
    ["kubelet-serving", NODE, SERVER, { names: NAMES, expirationSeconds: 36_000 }, 36_000],
  ])("%s signs for %s once it is approved", async ([signer, subject, usages, more, seconds]) => {
    const s = await open();
    const certificate = await issued(s, await approved(s, signer, subject, usages, more));
    expect(certificate).toMatchObject({
      subject: subject.replace(", ", "\n"),
      ca: false,
      keyUsage: [`1.3.6.1.5.5.7.3.${usages === SERVER ? 1 : 2}`],
      subjectAltName: more.names && "DNS:a.test, IP Address:192.0.2.7",
    });
    expect((certificate.validToDate - certificate.validFromDate) / 1000).toBe(seconds);
  });

  test.for([
    ["kube-apiserver-client", "CN=ann", SERVER, {}],
    ["kube-apiserver-client-kubelet", "O=system:nodes, CN=ann", CLIENT, {}],
    ["kube-apiserver-client-kubelet", "O=system:nodes, O=staff, CN=system:node:a", CLIENT, {}],
    ["kube-apiserver-client-kubelet", NODE, CLIENT, { names: NAMES }],
    ["kubelet-serving", NODE, SERVER, {}],
    ["kubelet-serving", NODE, SERVER, { names: [...NAMES, { type: "email", value: "a@a.test" }] }],
    ["kubelet-serving", NODE, [...SERVER, "client auth"], { names: NAMES }],
  ])("%s refuses %s with %j and %j", async (asked) => {
    const s = await open();
    await s.untilCondition(REQUESTS, await approved(s, ...asked), "Failed", {
      status: "True",
      reason: "SignerValidationFailure",
    });
  });

  test("only a node's client certificate is approved by itself", async () => {
    const s = await open();
    const serving = await request(s, "kubelet-serving", NODE, SERVER, { names: NAMES });
    const { metadata } = await request(s, "kube-apiserver-client-kubelet", NODE, CLIENT);
    await s.untilCondition(REQUESTS, metadata.name, "Approved", { reason: "AutoApproved" });
    expect((await issued(s, metadata.name)).subject).toContain("CN=system:node:a");
    expect((await s.get(REQUESTS, serving.metadata.name)).status).toEqual({});
  });

  test("a bootstrap token signs cluster-info until it expires, and is then removed", async () => {
    const { client } = await open();
    const [info, key] = [
      { namespace: "kube-public", name: "cluster-info" },
      { namespace: "kube-system", name: "bootstrap-token-abcdef" },
    ];
    const secret = "0123456789abcdef";
    const stringData = { "token-id": "abcdef", "token-secret": secret, "usage-bootstrap-signing": "true" };
    await client.create(SECRETS, { metadata: key, type: "bootstrap.kubernetes.io/token", stringData });
    await client.create(CONFIG_MAPS, { metadata: info, data: { kubeconfig: "text", "jws-kubeconfig-stale0": "x" } });
    const [header, payload] = ['{"alg":"HS256","kid":"abcdef"}', "text"].map((it) =>
      Buffer.from(it).toString("base64url"),
    );
    const signature = `${header}..${createHmac("sha256", secret).update(`${header}.${payload}`).digest("base64url")}`;
    const data = async () => (await client.get(CONFIG_MAPS, info)).data;
    await expect.poll(data).toEqual({ kubeconfig: "text", "jws-kubeconfig-abcdef": signature });
    await client.patch(SECRETS, key, {
      type: "merge",
      body: { stringData: { expiration: new Date(Date.now() + 1000).toISOString() } },
    });
    await expect.poll(() => ignoring("NotFound", client.get(SECRETS, key))).toBeUndefined();
    await expect.poll(data).toEqual({ kubeconfig: "text" });
  });
}
