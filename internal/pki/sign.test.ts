import "reflect-metadata";
import { generateKeyPairSync, X509Certificate as OpenSslCertificate } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { expect, test } from "vitest";
import { generateKey } from "./credential.ts";
import { keyUsage } from "./extensions.ts";
import { USAGE_OIDS } from "./profile.ts";
import { signAuthority, signLeaf } from "./sign.ts";

const { digitalSignature, keyCertSign, cRLSign, keyEncipherment, decipherOnly } = x509.KeyUsageFlags;
const bytesOf = (extensions) => extensions.map(({ rawData }) => Buffer.from(rawData));

test.each([
  ["rsa", { modulusLength: 2048 }],
  ["ec", { namedCurve: "P-256" }],
  ["ec", { namedCurve: "P-384" }],
  ["ec", { namedCurve: "P-521" }],
])("a CA with a key of %s %j signs what OpenSSL verifies, with the X.509 library's extensions", async (type, size) => {
  const key = generateKeyPairSync(type, size).privateKey.export({ type: "pkcs8", format: "pem" });
  const authority = { key, certificate: await signAuthority({ commonName: "ca", key }) };
  const names = Array.from({ length: 40 }, (_, index) => `name-${index}.example.com`);
  const profile = { usage: "peer", commonName: "a".repeat(200), names: [...names, "0.0.0.1", "::1"] };
  const signed = await signLeaf({ authority, profile, key: generateKey(), expiresMs: Date.UTC(2031, 0) });

  const [ca, leaf] = [authority.certificate, signed].map((pem) => new OpenSslCertificate(pem));
  expect([ca.verify(ca.publicKey), leaf.verify(ca.publicKey), leaf.checkIssued(ca)]).toEqual([true, true, true]);
  const [ofCa, ofLeaf] = [authority.certificate, signed].map((pem) => new x509.X509Certificate(pem));
  const keyId = await x509.SubjectKeyIdentifierExtension.create(ofCa.publicKey);
  expect(bytesOf(ofCa.extensions)).toEqual(
    bytesOf([
      new x509.KeyUsagesExtension(digitalSignature | keyCertSign | cRLSign, true),
      new x509.BasicConstraintsExtension(true, undefined, true),
      keyId,
    ]),
  );
  expect(bytesOf(ofLeaf.extensions)).toEqual(
    bytesOf([
      new x509.KeyUsagesExtension(digitalSignature, true),
      new x509.ExtendedKeyUsageExtension(USAGE_OIDS.peer),
      new x509.SubjectAlternativeNameExtension(
        profile.names.map((value) => ({ type: names.includes(value) ? "dns" : "ip", value })),
      ),
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.AuthorityKeyIdentifierExtension(keyId.keyId),
    ]),
  );
});

test.each(["2049-12-31T23:59:59Z", "2050-01-01T00:00:00Z"])("a certificate can end at %s", async (date) => {
  const key = generateKey();
  const authority = { key, certificate: await signAuthority({ commonName: "ca", key }) };
  const profile = { usage: "client", commonName: "a" };
  const leaf = new OpenSslCertificate(await signLeaf({ authority, profile, key, expiresMs: Date.parse(date) }));
  expect([leaf.validFromDate, leaf.validToDate]).toEqual([new Date(0), new Date(date)]);
});

test("usages of a key reach into a second byte, and none makes no extension", () => {
  const expected = new x509.KeyUsagesExtension(keyEncipherment | decipherOnly, true);
  expect(keyUsage(["decipher only", "client auth", "key encipherment"])).toEqual(bytesOf([expected]));
  expect(keyUsage(["client auth"])).toEqual([]);
});
