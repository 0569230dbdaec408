import type { Clock } from "../clock/clock.ts";
import { OperatorError } from "../errors/operator-error.ts";
import type { Logger } from "../log/logger.ts";
import type { Backend } from "./backend.ts";
import type { TlsFiles } from "./remote/tls-files.ts";

export interface ExternalOptions extends TlsFiles {
  /** etcd's client URLs with commas between, or one PostgreSQL URL. It may hold a password: never print it. */
  endpoint: string;
  /** For the source of a copy: nothing is made, expired or purged there, and writes are refused. */
  readOnly?: boolean | undefined;
  clock: Clock;
  log: Logger;
}

const POSTGRES = /^\s*postgres(ql)?:\/\//i;
const ETCD = /^\s*https?:\/\//i;

/** Connects to a store that others run, and fails with advice if it cannot. Later outages are outlasted. */
export async function openExternalBackend(options: ExternalOptions, signal: AbortSignal): Promise<Backend> {
  if (POSTGRES.test(options.endpoint)) return (await import("./postgres/open.ts")).openPostgres(options, signal);
  if (ETCD.test(options.endpoint)) return (await import("./etcd/open.ts")).openEtcd(options, signal);
  throw new OperatorError("the datastore's endpoint is neither etcd's nor PostgreSQL's, and no other is supported", {
    fix: "give https://HOST:2379 (several with commas between) or postgres://USER:PASSWORD@HOST:5432/DATABASE",
  });
}

export function isExternalEndpoint(text: string): boolean {
  return POSTGRES.test(text) || ETCD.test(text);
}

/** The endpoint as it may be shown. It errs towards leaving out too much, since a password may be badly escaped. */
export function withoutSecrets(endpoint: string): string {
  const [scheme = ""] = endpoint.match(/^\s*[a-z]+:\/\//i) ?? [];
  const [beforeQuery = "", ...query] = endpoint.slice(scheme.length).split("?");
  if (scheme === "" || query.some((part) => part.includes("@"))) return `${scheme}...`;
  return scheme + beforeQuery.slice(beforeQuery.lastIndexOf("@") + 1);
}
