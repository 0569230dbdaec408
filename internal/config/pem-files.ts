import { createPublicKey, type KeyObject } from "node:crypto";
import { OperatorError } from "../errors/operator-error.ts";
import { parseCertificates, signingAlgorithmOf } from "../pki/credential.ts";
import type { NamedFile } from "./apiserver-settings.ts";
import { readSettingsText } from "./settings-file.ts";

/** One or more certificates, as PEM. */
export async function readAuthorityFile(file: NamedFile): Promise<string> {
  const text = await readPem(file);
  if (parseCertificates(text).length > 0) return text;
  throw new OperatorError(`${file.path} holds no certificate`, { fix: `give ${file.flag} a PEM file of CAs` });
}

/** The public halves of the keys or certificates in a file. */
export async function readPublicKeyFile(file: NamedFile): Promise<KeyObject[]> {
  const blocks = (await readPem(file)).match(/-----BEGIN (?!EC PARAMETERS)[^-]+-----[^-]+-----END [^-]+-----/g) ?? [];
  const keys = blocks.flatMap((block) => {
    try {
      return createPublicKey(block);
    } catch {
      return [];
    }
  });
  if (keys.length > 0 && keys.length === blocks.length && keys.every(signingAlgorithmOf)) return keys;
  throw new OperatorError(`${file.path} does not hold RSA or ECDSA keys`, { fix: `give ${file.flag} keys in PEM` });
}

async function readPem({ path, flag }: NamedFile): Promise<string> {
  return ((await readSettingsText(path, { flag, mayBeAbsent: false })) ?? "").replaceAll("\r\n", "\n");
}
