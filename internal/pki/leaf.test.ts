import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { FakeClock } from "../clock/fake.ts";
import { generateKey } from "./credential.ts";
import { issueClientCertificate, issueLeaf, reasonToReissue } from "./leaf.ts";
import { signAuthority } from "./sign.ts";

const key = generateKey();
const authority = { key, certificate: await signAuthority({ commonName: "ca", key }) };
const clock = new FakeClock();

test.each(["jane", "#00", 'a,O=system:masters+"b"\\', "Zoë 😀"])("the user %s is named exactly", async (user) => {
  const { certificate } = await issueClientCertificate({ authority, user, groups: ["dev", user], clock });
  expect({ ...new X509Certificate(certificate).toLegacyObject().subject }).toEqual({ CN: user, O: ["dev", user] });
});

test.each(["*.example.com", "Node_1", "10.0.0.1", "::", "::1", "fd00::", "FD00:0::a:1", "::ffff:10.0.0.1"])(
  "a certificate for %s is found to have that name, and no other",
  async (name) => {
    const profile = { usage: "server", commonName: "server", names: [name] };
    const leaf = await issueLeaf(authority, profile, Date.UTC(2060, 0));
    const reason = (names) =>
      reasonToReissue(leaf, { authority, profile: { ...profile, names }, nowMs: clock.nowMs() });
    expect([reason([name]), reason(["a.example.com"])]).toEqual([undefined, "it lacks the name a.example.com"]);
  },
);
