import { OperatorError } from "../../errors/operator-error.ts";
import type { TlsFiles } from "../remote/tls-files.ts";

const SSL_MODES = ["disable", "prefer", "require", "verify-ca", "verify-full"] as const;
export type SslMode = (typeof SSL_MODES)[number];

export interface PostgresEndpoint {
  /** A name, an address, or the folder of a Unix socket. */
  host: string;
  port: number;
  database: string;
  user: string | undefined;
  password: string | undefined;
  sslMode: SslMode;
  files: TlsFiles;
  applicationName: string;
  connectTimeoutMs: number;
  /** Settings for each session, such as `-c search_path=proa`. */
  options: string | undefined;
}

const PARAMETERS = [
  ...["host", "port", "dbname", "user", "password", "sslmode", "sslrootcert", "sslcert", "sslkey"],
  ...["application_name", "connect_timeout", "options"],
];

/** Reads a URL as libpq does. No error repeats any of it: in a mistyped one, any part may belong to the password. */
export function parsePostgresEndpoint(text: string, flags: TlsFiles): PostgresEndpoint {
  const parts = text
    .trim()
    .match(/^\w+:\/\/(?:([^/?]*)@)?(\[[^\]/?@]*\]|[^:/?@]*)(?::(\d*))?(?:\/([^?@]*))?(?:\?(.*))?$/s);
  if (parts === null) throw refusal("is no URL", `write postgres://USER:PASSWORD@HOST:5432/DATABASE, ${ESCAPING}`);
  const [, userInfo = "", host = "", port = "", database = "", query = ""] = parts;
  const [user, password] = splitOnce(userInfo, ":");
  const given = new Map(
    Object.entries({ user, password, host: host.replace(/^\[(.*)\]$/, "$1"), port, dbname: database }),
  );
  for (const [name, value] of query
    .split("&")
    .filter(Boolean)
    .map((pair) => splitOnce(pair, "="))) {
    if (!PARAMETERS.includes(name))
      throw refusal("has a parameter that is not supported", `use only ${PARAMETERS.join(", ")}`);
    given.set(name, value);
  }
  const read = (name: string): string | undefined => decode(given.get(name) ?? "") || undefined;
  if (read("host")?.includes(","))
    throw refusal("names several hosts", "give one name that always leads to the primary");
  const files = {
    caFile: flags.caFile ?? read("sslrootcert"),
    certFile: flags.certFile ?? read("sslcert"),
    keyFile: flags.keyFile ?? read("sslkey"),
  };
  return {
    host: read("host") ?? "localhost",
    port: readWhole("port", read("port") ?? "5432", 65_535),
    database: read("dbname") ?? "kubernetes",
    user: read("user"),
    password: read("password"),
    sslMode: readSslMode(read("sslmode"), files),
    files,
    applicationName: read("application_name") ?? "proa",
    connectTimeoutMs: readWhole("connect_timeout", read("connect_timeout") ?? "10", 3600) * 1000,
    options: read("options"),
  };
}

const ESCAPING = 'with "/", "?", "@" and "%" in the password as %2F, %3F, %40 and %25';

function readSslMode(text: string | undefined, { caFile, certFile }: TlsFiles): SslMode {
  if (text === undefined) return caFile !== undefined ? "verify-full" : certFile !== undefined ? "require" : "prefer";
  const mode = SSL_MODES.find((each) => each === text);
  if (mode === undefined) throw refusal("has an sslmode that is not supported", `use one of ${SSL_MODES.join(", ")}`);
  if (mode === "disable" && (caFile ?? certFile) !== undefined) {
    throw refusal("turns TLS off, though certificates are given", "leave out sslmode=disable, or the certificates");
  }
  if (mode === "verify-ca" && caFile === undefined)
    throw refusal("has verify-ca, but no CA", "give --datastore-cafile");
  // As in libpq, a CA that is given is always checked.
  return caFile !== undefined && (mode === "prefer" || mode === "require") ? "verify-ca" : mode;
}

function readWhole(name: string, text: string, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw refusal(`has a wrong ${name}`, `give a number from 1 to ${most}`);
}

function splitOnce(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ""] : [text.slice(0, at), text.slice(at + 1)];
}

function decode(text: string): string {
  try {
    if (!text.includes("%00")) return decodeURIComponent(text);
  } catch {
    // Refused below.
  }
  throw refusal('has a "%" that starts no escape', `write it ${ESCAPING}`);
}

function refusal(problem: string, fix: string): OperatorError {
  return new OperatorError(`the PostgreSQL endpoint ${problem}`, { fix });
}
