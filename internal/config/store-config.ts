import { isIP } from "node:net";
import { OperatorError } from "../errors/operator-error.ts";
import { isCertifiableName } from "../pki/leaf.ts";
import { DATASTORE_FLAGS, type DatastoreConfig, readDatastore } from "./datastore-flags.ts";
import { type Flag, Flags, type FlagValues } from "./flags.ts";
import { defaultDataDirectory, type HostFacts } from "./node-config.ts";
import { NODE_FLAGS } from "./node-flags.ts";
import { badValue, readPath } from "./values.ts";

const DEFAULT_URL = "https://127.0.0.1:2379";
const MIN_QUOTA_BYTES = 1024 * 1024;

export const STORE_FLAGS = {
  listen: { value: "url", help: `where to serve; http only on loopback (default: ${DEFAULT_URL})` },
  "data-dir": NODE_FLAGS["data-dir"],
  "tls-san": { value: "name", repeatable: true, help: "a further name or address for the store's certificate" },
  "quota-backend-bytes": { value: "bytes", help: "past this size the store takes no puts (default: 2 GiB)" },
  ...DATASTORE_FLAGS,
  debug: NODE_FLAGS.debug,
} satisfies Record<string, Flag>;

export interface StoreConfig {
  address: string;
  port: number;
  isSecure: boolean;
  dataDirectory: string;
  tlsSans: string[];
  quotaBytes: number | undefined;
  datastore: DatastoreConfig | undefined;
  debug: boolean;
}

export function resolveStoreConfig(values: FlagValues<keyof typeof STORE_FLAGS>, host: HostFacts): StoreConfig {
  const flags = new Flags(values);
  const [quotaBytes, datastore] = [flags.one("quota-backend-bytes", readQuota), readDatastore(flags)];
  if (quotaBytes !== undefined && datastore !== undefined) {
    throw new OperatorError("--quota-backend-bytes has no effect on another datastore", { fix: "leave it out" });
  }
  return {
    ...(flags.one("listen", readListenUrl) ?? readListenUrl("--listen", DEFAULT_URL)),
    dataDirectory: flags.one("data-dir", readPath) ?? defaultDataDirectory(host),
    tlsSans: flags.all("tls-san", readCertifiableName),
    quotaBytes,
    datastore,
    debug: flags.isOn("debug"),
  };
}

export function readListenUrl(flag: string, text: string): Pick<StoreConfig, "address" | "port" | "isSecure"> {
  const [, scheme, host = "", port = "2379"] =
    text.trim().match(/^(https?):\/\/(\[[^\]]+\]|[^:/]+)(?::(\d{1,5}))?\/?$/) ?? [];
  const address = host === "localhost" ? "127.0.0.1" : host.replace(/^\[(.*)\]$/, "$1");
  if (isIP(address) !== 0 && Number(port) <= 65_535)
    return { address, port: Number(port), isSecure: scheme === "https" };
  throw badValue(flag, text, `give one URL with an IP address of this host, such as ${DEFAULT_URL}`);
}

export function readQuota(flag: string, text: string): number {
  if (/^\d{1,15}$/.test(text) && Number(text) >= MIN_QUOTA_BYTES) return Number(text);
  throw badValue(flag, text, `give a number of bytes, at least ${MIN_QUOTA_BYTES}`);
}

function readCertifiableName(flag: string, text: string): string {
  if (isCertifiableName(text)) return text;
  throw badValue(flag, text, "give a DNS name or an IP address, with no scheme or port");
}
