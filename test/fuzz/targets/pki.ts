import { parseCertificates, parseKey } from "../../../internal/pki/credential.ts";
import { selfSignedTls } from "../../../internal/pki/self-signed.ts";
import { BYTES, TEXT } from "../engine/text.ts";

const { cert, key } = await selfSignedTls(["example.com"]);
const [body] = cert.match(/(?<=-----\n)[^-]+/);
const asPem = (der) => `-----BEGIN CERTIFICATE-----\n${der.toString("base64")}\n-----END CERTIFICATE-----\n`;

export const targets = [
  { name: "keys in PEM", mutator: TEXT, seeds: [key], run: parseKey, share: 0.5 },
  { name: "certificates in PEM", mutator: TEXT, seeds: [cert], run: parseCertificates, share: 0.5 },
  {
    name: "a certificate's bytes",
    mutator: BYTES,
    seeds: [Buffer.from(body, "base64")],
    run: (der) => parseCertificates(asPem(der)),
    share: 0.5,
  },
];
