import { readFile } from "node:fs/promises";
import { messageOf } from "../../errors/inspect.ts";
import { OperatorError } from "../../errors/operator-error.ts";
import { parseCertificates, parseKey } from "../../pki/credential.ts";

export interface TlsFiles {
  caFile?: string | undefined;
  certFile?: string | undefined;
  keyFile?: string | undefined;
}

/** As PEM. */
export interface TlsMaterial {
  ca?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
}

export async function readTlsFiles({ caFile, certFile, keyFile }: TlsFiles): Promise<TlsMaterial> {
  if ((certFile === undefined) !== (keyFile === undefined)) {
    throw new OperatorError("the datastore's client certificate and its key go together", {
      fix: "give both --datastore-certfile and --datastore-keyfile",
    });
  }
  const ca = await readPem("CA", caFile, (pem) => parseCertificates(pem).length > 0);
  const cert = await readPem("client certificate", certFile, (pem) => parseCertificates(pem).length > 0);
  const key = await readPem("client key", keyFile, (pem) => parseKey(pem) !== undefined);
  const [[certificate], privateKey] = [parseCertificates(cert ?? ""), parseKey(key ?? "")];
  if (privateKey !== undefined && certificate?.checkPrivateKey(privateKey) === false) {
    throw new OperatorError(`${keyFile} is not the key of ${certFile}`, { fix: "give the two files of one pair" });
  }
  return { ca, cert, key };
}

async function readPem(
  what: string,
  path: string | undefined,
  isSound: (pem: string) => boolean,
): Promise<string | undefined> {
  if (path === undefined) return undefined;
  const text = await readFile(path, "utf8").catch((cause: unknown) => {
    throw new OperatorError(`cannot read the datastore's ${what}: ${messageOf(cause)}`, {
      fix: "check the path, and that proa's user may read it",
      cause,
    });
  });
  const pem = text.replaceAll("\ufeff", "").replaceAll("\r\n", "\n");
  if (isSound(pem)) return pem;
  throw new OperatorError(`${path} holds no ${what}`, { fix: "give a PEM file, without a passphrase" });
}
