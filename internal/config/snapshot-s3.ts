import { OperatorError } from "../errors/operator-error.ts";
import type { Flags, FlagValues } from "./flags.ts";
import { S3_FLAGS, type S3Flag } from "./snapshot-flags.ts";
import { badValue, readDnsName, readPath, readPeriod, readSwitch } from "./values.ts";

export interface S3Config {
  /** Of the bucket, with a slash at its end. */
  url: string;
  bucket: string;
  /** Empty, or with a slash at its end. */
  folder: string;
  region: string;
  credentials: { accessKeyId: string; secretAccessKey: string; sessionToken: string | undefined };
  /** A path, or PEM text. */
  ca: string | undefined;
  verifiesServer: boolean;
  proxy: string | undefined;
  timeoutMs: number;
  retention: number | undefined;
}

/** The settings themselves, or the name of the Secret that holds them, and why the server could not use it. */
export type S3Source = S3Config | { secretName: string; problem?: string };

export type Environment = Partial<Record<string, string>>;

const AMAZON = "s3.amazonaws.com";

/** Undefined while S3 is off. Credentials come from flags and variables alone, never from a metadata service. */
export function readS3Source(flags: Flags<S3Flag>, environment: Environment): S3Source | undefined {
  const given = (Object.keys(S3_FLAGS) as S3Flag[]).filter((it) => it !== "etcd-s3" && flags.texts(it).length > 0);
  const isOn = flags.one("etcd-s3", readSwitch);
  if (isOn === undefined && given[0] !== undefined) {
    throw new OperatorError(`--${given[0]} has no effect without --etcd-s3`, { fix: "add that, or --etcd-s3=false" });
  }
  if (!isOn) return undefined;
  const secretName = flags.one("etcd-s3-config-secret", readDnsName);
  if (secretName === undefined) return readS3Config(flags, environment);
  const other = given.find((name) => name !== "etcd-s3-config-secret");
  if (other === undefined) return { secretName };
  throw new OperatorError(`--etcd-s3-config-secret and --${other} are both set`, {
    fix: "give the settings for S3 in the Secret alone, or as flags alone",
  });
}

export function readS3Config(flags: Flags<S3Flag>, environment: Environment): S3Config {
  const needed = (name: S3Flag, variable?: string): never => {
    const fix = variable === undefined ? "give it" : `give it, or set ${variable}: proa asks no metadata service`;
    throw new OperatorError(`--etcd-s3 needs --${name}`, { fix });
  };
  const secret = (name: S3Flag, variable: string): string | undefined => {
    const text = (flags.texts(name).at(-1) ?? environment[variable])?.trim() || undefined;
    if (text === undefined || /^[!-~]+$/.test(text)) return text;
    throw new OperatorError(`--${name} has a space or a special character in it`, { fix: "copy it again" });
  };
  const key = (name: S3Flag, variable: string): string => secret(name, variable) ?? needed(name, variable);
  const bucket = flags.one("etcd-s3-bucket", readWord) ?? needed("etcd-s3-bucket");
  const region = flags.one("etcd-s3-region", readWord) ?? "us-east-1";
  return {
    url: readBucketUrl(flags, bucket, region),
    bucket,
    folder: flags.one("etcd-s3-folder", readFolder) ?? "",
    region,
    credentials: {
      accessKeyId: key("etcd-s3-access-key", "AWS_ACCESS_KEY_ID"),
      secretAccessKey: key("etcd-s3-secret-key", "AWS_SECRET_ACCESS_KEY"),
      sessionToken: secret("etcd-s3-session-token", "AWS_SESSION_TOKEN"),
    },
    ca: flags.one("etcd-s3-endpoint-ca", (flag, text) => (isPem(text) ? text : readPath(flag, text))),
    verifiesServer: !flags.isOn("etcd-s3-skip-ssl-verify"),
    proxy: flags.one("etcd-s3-proxy", readProxy),
    timeoutMs: flags.one("etcd-s3-timeout", readPeriod) ?? 300_000,
    retention: flags.one("etcd-s3-retention", readCount),
  };
}

/** Whether these flags say anything about S3. */
export function mentionsS3(values: FlagValues<string>): boolean {
  return Object.keys(S3_FLAGS).some((name) => name !== "etcd-s3" && (values[name]?.length ?? 0) > 0);
}

export function isPem(text: string): boolean {
  return text.includes("-----BEGIN ");
}

export function readCount(flag: string, text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw badValue(flag, text, "give a whole number, or 0 to keep all");
}

function readBucketUrl(flags: Flags<S3Flag>, bucket: string, region: string): string {
  const isPlain = flags.isOn("etcd-s3-insecure");
  const text = flags.texts("etcd-s3-endpoint").at(-1) ?? AMAZON;
  const url = URL.parse(text.includes("://") ? text : `${isPlain ? "http" : "https"}://${text}`);
  if (url === null || url.href !== `${url.origin}/` || url.protocol !== (isPlain ? "http:" : "https:")) {
    throw badValue("--etcd-s3-endpoint", text, "give a host and perhaps a port; plain HTTP needs --etcd-s3-insecure");
  }
  if (url.host === AMAZON && region !== "us-east-1") url.host = `s3.${region}.amazonaws.com`;
  const lookup = flags.one("etcd-s3-bucket-lookup-type", readLookup) ?? "auto";
  // A name with a dot would not match Amazon's certificate.
  const isInHost = lookup === "auto" ? url.host.endsWith(".amazonaws.com") && !bucket.includes(".") : lookup === "dns";
  if (!isInHost) return `${url.origin}/${bucket}/`;
  const inHost = URL.parse(`${url.protocol}//${bucket}.${url.host}/`);
  if (inHost !== null) return inHost.href;
  throw badValue("--etcd-s3-bucket-lookup-type", lookup, "give path, since the endpoint is an address");
}

function readLookup(flag: string, text: string): string {
  if (["auto", "dns", "path"].includes(text.toLowerCase())) return text.toLowerCase();
  throw badValue(flag, text, "give auto, dns or path");
}

function readWord(flag: string, text: string): string {
  if (/^\w[\w.-]*$/.test(text)) return text;
  throw badValue(flag, text, "give a name of letters, digits, dots and dashes");
}

function readFolder(flag: string, text: string): string {
  const parts = text.split("/").filter((part) => part !== "");
  if (parts.some((part) => part === "." || part === ".."))
    throw badValue(flag, text, 'give a path without "." or ".."');
  return parts.map((part) => `${part}/`).join("");
}

function readProxy(flag: string, text: string): string {
  if (/^https?:$/.test(URL.parse(text)?.protocol ?? "")) return text;
  // It may hold a password.
  throw new OperatorError(`${flag} is no HTTP address`, { fix: "give one such as http://proxy.example.com:3128" });
}
