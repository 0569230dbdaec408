import { createPrivateKey, X509Certificate } from "node:crypto";
import { type FieldError, invalid, required, tooLong } from "../../../api/field-error.ts";
import { SECRETS, type Secret } from "../../../api/generated/core-v1.ts";
import { isRecord, own, setOwn } from "../../../api/json.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { ageColumn, nameColumn } from "../tables/common.ts";
import { checkImmutable, checkRequired } from "../validation/basics.ts";
import { checkDataKeys, checkFrozen, MAX_DATA_BYTES, totalBytes } from "./keyed-data.ts";

const TLS_TYPE = "kubernetes.io/tls";
const ACCOUNT_ANNOTATION = "kubernetes.io/service-account.name";

export const secretStrategy: Strategy<Secret> = {
  resource: SECRETS,
  setDefaults(secret) {
    secret.type ||= "Opaque";
    for (const [key, text] of Object.entries(secret.stringData ?? {})) {
      secret.data ??= {};
      setOwn(secret.data, key, Buffer.from(text).toString("base64"));
    }
    delete secret.stringData;
  },
  validate: checkSecret,
  validateUpdate: (secret, old) => [
    ...checkImmutable("type", secret.type, old.type),
    ...checkFrozen(secret, old, ["data"]),
    ...checkSecret(secret),
  ],
  warnings: ({ type, data = {} }) => (type === TLS_TYPE ? keyPairProblems(data) : []),
  selectableFields: { type: ({ type = "" }) => type },
  columns: [
    nameColumn,
    { name: "Type", description: "What the data is for.", cell: ({ type = "" }) => type },
    { name: "Data", description: "How many keys it holds.", cell: ({ data = {} }) => Object.keys(data).length },
    ageColumn,
  ],
};

function checkSecret(secret: Secret): FieldError[] {
  const { data = {} } = secret;
  return [
    ...checkDataKeys("data", data),
    ...(totalBytes(data, "base64") > MAX_DATA_BYTES ? [tooLong("data", MAX_DATA_BYTES)] : []),
    ...checkContentForType(secret),
  ];
}

function checkContentForType({ type, metadata, data = {} }: Secret): FieldError[] {
  const missing = (...keys: string[]) =>
    keys.filter((key) => !Object.hasOwn(data, key)).map((key) => required(`data[${key}]`));
  switch (type) {
    case "kubernetes.io/service-account-token":
      return checkRequired(
        `metadata.annotations[${ACCOUNT_ANNOTATION}]`,
        own(metadata.annotations, ACCOUNT_ANNOTATION),
      );
    case "kubernetes.io/dockercfg":
      return checkJsonObject(data, ".dockercfg");
    case "kubernetes.io/dockerconfigjson":
      return checkJsonObject(data, ".dockerconfigjson");
    case "kubernetes.io/basic-auth": {
      const errors = missing("username", "password");
      return errors.length === 2 ? errors : [];
    }
    case "kubernetes.io/ssh-auth":
      return checkRequired("data[ssh-privatekey]", data["ssh-privatekey"]);
    case TLS_TYPE:
      return missing("tls.crt", "tls.key");
    default:
      return [];
  }
}

function checkJsonObject(data: Record<string, string>, key: string): FieldError[] {
  if (!Object.hasOwn(data, key)) return [required(`data[${key}]`)];
  if (isJsonObject(bytesOf(data, key).toString())) return [];
  return [invalid(`data[${key}]`, "<secret contents redacted>", "must be a JSON object, as `docker login` writes")];
}

function isJsonObject(text: string): boolean {
  try {
    const value: unknown = JSON.parse(text);
    return value === null || isRecord(value);
  } catch {
    return false;
  }
}

function keyPairProblems(data: Record<string, string>): string[] {
  let problem = "tls.crt holds no certificate in PEM form";
  try {
    const certificate = new X509Certificate(bytesOf(data, "tls.crt").toString());
    problem = "tls.key holds no unencrypted private key in PEM form";
    const key = createPrivateKey(bytesOf(data, "tls.key"));
    problem = "the private key in tls.key does not match the certificate in tls.crt";
    if (certificate.checkPrivateKey(key)) return [];
  } catch {
    // The step that failed has named the problem.
  }
  return [`tls: ${problem}`];
}

function bytesOf(data: Record<string, string>, key: string): Buffer {
  return Buffer.from(own(data, key) ?? "", "base64");
}
