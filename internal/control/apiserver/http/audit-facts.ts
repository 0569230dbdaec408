import { randomUUID } from "node:crypto";
import { isIP } from "node:net";
import { type Exchange, headerOf } from "./exchange.ts";

const MAX_AUDIT_ID_LENGTH = 64;

/** A caller may choose it, so that one ID follows a request through several servers. */
export function auditIdOf(exchange: Exchange): string {
  return (
    headerOf(exchange, "audit-id")
      .replace(/[^ -~]/g, "")
      .trim()
      .slice(0, MAX_AUDIT_ID_LENGTH) || randomUUID()
  );
}

/** The addresses that proxies have reported, which anyone can forge, and last the one that the request came from. */
export function sourceIpsOf(exchange: Exchange): string[] {
  const reported = [...headerOf(exchange, "x-forwarded-for").split(","), headerOf(exchange, "x-real-ip")];
  const addresses = [...new Set(reported.map((text) => text.trim()).filter((text) => isIP(text) !== 0))];
  const peer = exchange.socket?.remoteAddress?.replace(/^::ffff:(?=.*\.)/, "");
  return peer === undefined || addresses.at(-1) === peer ? addresses : [...addresses, peer];
}
