import { messageOf } from "../../../errors/inspect.ts";
import { hostAndPort } from "../../../net/ip.ts";

const UNVERIFIED = "tls: failed to verify certificate: x509:";
const UNKNOWN_AUTHORITY = `${UNVERIFIED} certificate signed by unknown authority`;
const OUT_OF_DATE = `${UNVERIFIED} certificate has expired or is not yet valid`;

const TLS_FAILURES = new Map([
  ["DEPTH_ZERO_SELF_SIGNED_CERT", `${UNKNOWN_AUTHORITY}: put it in caBundle, or give it a subject unlike its CA's`],
  ["SELF_SIGNED_CERT_IN_CHAIN", UNKNOWN_AUTHORITY],
  ["UNABLE_TO_GET_ISSUER_CERT_LOCALLY", UNKNOWN_AUTHORITY],
  ["UNABLE_TO_VERIFY_LEAF_SIGNATURE", UNKNOWN_AUTHORITY],
  ["CERT_SIGNATURE_FAILURE", UNKNOWN_AUTHORITY],
  ["CERT_HAS_EXPIRED", OUT_OF_DATE],
  ["CERT_NOT_YET_VALID", OUT_OF_DATE],
]);

const DIAL_FAILURES = new Map([
  ["ECONNREFUSED", "connection refused"],
  ["EHOSTUNREACH", "no route to host"],
  ["ENETUNREACH", "network is unreachable"],
]);

/** In Go's words, on which installers match to tell a webhook that is starting from one that is broken. */
export function describeNetworkError(error: unknown): string {
  const { code = "", address = "", port = 0 } = error as { code?: string; address?: string; port?: number };
  const dialFailure = DIAL_FAILURES.get(code);
  if (dialFailure !== undefined) return `dial tcp ${hostAndPort(address, port)}: connect: ${dialFailure}`;
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") return `${UNVERIFIED} ${messageOf(error)}`;
  return TLS_FAILURES.get(code) ?? messageOf(error).trim();
}
