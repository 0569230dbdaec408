import { hash, timingSafeEqual } from "node:crypto";
import { splitBootstrapToken } from "../api/bootstrap-token.ts";
import { OperatorError } from "../errors/operator-error.ts";

/** `K10`, the hash of the cluster's CA, `::`, and then `USER:PASSWORD` or a bootstrap token. Or that last part alone. */
export interface JoinToken {
  /** Without it, the first server that answers is believed. */
  caHash?: string;
  /** A password, or a bootstrap token. */
  secret: string;
  isBootstrap: boolean;
}

export function parseJoinToken(text: string, source: string): JoinToken {
  const refuse = (problem: string): never => {
    throw new OperatorError(`${source} ${problem}`, {
      fix: 'give all of the server\'s /var/lib/proa/server/token, or what "proa token create" prints there',
    });
  };
  if (text === "") refuse("is empty");
  if (/[\s\p{Cc}]/u.test(text)) refuse("has a space or a line break in it");
  if (!/^K10(?:[\da-f]{20}|.*::)/.test(text))
    return { secret: text, isBootstrap: splitBootstrapToken(text) !== undefined };
  const [, caHash, rest = ""] = /^K10([\da-f]{64})::(.+)$/.exec(text) ?? refuse("is cut short or mistyped");
  if (splitBootstrapToken(rest) !== undefined) return { caHash, secret: rest, isBootstrap: true };
  const [, secret = ""] = /^\w+:(.+)$/.exec(rest) ?? refuse("is cut short or mistyped");
  return { caHash, secret, isBootstrap: false };
}

export function formatJoinToken(serverCa: string, credential: string): string {
  return `K10${caHashOf(serverCa)}::${credential}`;
}

/** Of the whole file, so that no certificate can be added to it on the way. */
export function caHashOf(serverCa: string): string {
  return hash("sha256", serverCa);
}

/** Takes the same time wherever they differ. */
export function isSameSecret(a: string, b: string): boolean {
  return timingSafeEqual(hash("sha256", a, "buffer"), hash("sha256", b, "buffer"));
}
