import type { KeyObject } from "node:crypto";
import { basename } from "node:path";
import { OperatorError } from "../../errors/operator-error.ts";
import { type Credential, generateKey, parseCertificates, parseKey, signingAlgorithmOf } from "../../pki/credential.ts";
import { signAuthority } from "../../pki/sign.ts";
import type { TlsDirectory } from "../../pki/tls-directory.ts";

/** What the cluster's trust rests on. None of it can be replaced without cutting off those who rely on it. */
export interface Authorities {
  /** Signs what servers present: the API server and the kubelets. */
  serverCa: Credential;
  /** Signs what users and nodes present. */
  clientCa: Credential;
  /** Signs what a front proxy presents. */
  requestHeaderCa: Credential;
  etcdServerCa: Credential;
  etcdPeerCa: Credential;
  /** The PEM private key that signs service-account tokens: ECDSA P-256, unless the operator supplied another. */
  serviceAccountKey: string;
}

/** A file's content, and how to put it on disk if it is new. */
interface Planned {
  pem: string;
  save?: () => Promise<void>;
}

const SERVICE_ACCOUNT_KEY = "service.key";

/**
 * Reads the CAs and the service-account key, and at first start makes those that are missing.
 * Nothing is written unless all that is there is sound.
 */
export async function ensureAuthorities(directory: TlsDirectory, { isFirstStart = false }): Promise<Authorities> {
  const plan = (name: string) => planAuthority(directory, name, isFirstStart);
  const [serviceAccountKey, ...authorities] = await Promise.all([
    planServiceAccountKey(directory, isFirstStart),
    plan("server-ca"),
    plan("client-ca"),
    plan("request-header-ca"),
    plan("etcd/server-ca"),
    plan("etcd/peer-ca"),
  ]);
  // Keys go first: after a power cut a key can still get its certificate, but not the other way round.
  await Promise.all([serviceAccountKey, ...authorities.map(({ key }) => key)].map(({ save }) => save?.()));
  await Promise.all(authorities.map(({ certificate }) => certificate.save?.()));

  const credential = (index: 0 | 1 | 2 | 3 | 4): Credential => ({
    certificate: authorities[index].certificate.pem,
    key: authorities[index].key.pem,
  });
  return {
    serverCa: credential(0),
    clientCa: credential(1),
    requestHeaderCa: credential(2),
    etcdServerCa: credential(3),
    etcdPeerCa: credential(4),
    serviceAccountKey: serviceAccountKey.pem,
  };
}

async function planServiceAccountKey(directory: TlsDirectory, isFirstStart: boolean): Promise<Planned> {
  const pem = await directory.read(SERVICE_ACCOUNT_KEY);
  if (pem === undefined && isFirstStart) return planNew(directory, SERVICE_ACCOUNT_KEY, generateKey());
  if (pem === undefined) throw refusal(directory, SERVICE_ACCOUNT_KEY, "is missing");
  checkKey(directory, SERVICE_ACCOUNT_KEY, pem);
  return { pem };
}

async function planAuthority(
  directory: TlsDirectory,
  name: string,
  isFirstStart: boolean,
): Promise<Record<keyof Credential, Planned>> {
  const [certificateFile, keyFile] = [`${name}.crt`, `${name}.key`];
  const [certificate, key] = await Promise.all([directory.read(certificateFile), directory.read(keyFile)]);
  if (certificate !== undefined) {
    if (key === undefined) throw refusal(directory, keyFile, "is missing, though its certificate is there");
    const problem = problemWithAuthority(certificate, checkKey(directory, keyFile, key));
    if (problem !== undefined) throw refusal(directory, certificateFile, problem);
    return { certificate: { pem: certificate }, key: { pem: key } };
  }
  if (!isFirstStart) throw refusal(directory, certificateFile, "is missing");
  if (key !== undefined) checkKey(directory, keyFile, key);
  const plannedKey = key === undefined ? planNew(directory, keyFile, generateKey()) : { pem: key };
  const signed = await signAuthority({ commonName: `proa-${name.replace("/", "-")}`, key: plannedKey.pem });
  return { certificate: planNew(directory, certificateFile, signed), key: plannedKey };
}

function planNew(directory: TlsDirectory, file: string, pem: string): Planned {
  return { pem, save: () => directory.write(file, pem) };
}

function checkKey(directory: TlsDirectory, file: string, pem: string): KeyObject {
  const key = parseKey(pem);
  if (key === undefined) throw refusal(directory, file, "is damaged: it holds no PEM private key without a passphrase");
  if (signingAlgorithmOf(key) !== undefined) return key;
  throw refusal(directory, file, "holds a key that is neither RSA nor ECDSA on P-256, P-384 or P-521");
}

function problemWithAuthority(pem: string, key: KeyObject): string | undefined {
  const chain = parseCertificates(pem);
  const [certificate] = chain;
  if (certificate === undefined) return "is damaged: its PEM certificates cannot be read";
  if (!certificate.ca) return "does not start with the certificate of a CA";
  if (!certificate.checkPrivateKey(key)) return "does not match the key beside it";
  const issuers = chain.filter((candidate) => certificate.checkIssued(candidate));
  const isSound = issuers.length === 0 || issuers.some(({ publicKey }) => certificate.verify(publicKey));
  return isSound ? undefined : "is damaged: its signature is wrong";
}

function refusal(directory: TlsDirectory, file: string, problem: string): OperatorError {
  return new OperatorError(`${directory.pathOf(file)} ${problem}`, {
    fix:
      `put the right ${basename(file)} there, from a backup if need be; or move ${directory.path} aside to start ` +
      "with new keys, after which every kubeconfig, node and service-account token must be renewed",
  });
}
