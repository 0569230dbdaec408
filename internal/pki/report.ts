import type { X509Certificate } from "node:crypto";
import { formatTime } from "../api/time.ts";
import { renderTable } from "../log/table.ts";
import { RENEW_BEFORE_MS } from "./leaf.ts";

const DAY_MS = 86_400_000;

/** An undefined certificate is one that cannot be read. */
type Named = ReadonlyMap<string, X509Certificate | undefined>;

export interface CertificateRow extends Record<"name" | "subject" | "expires" | "status", string> {
  daysLeft: number;
}

export function describeCertificates(certificates: Named, nowMs: number): CertificateRow[] {
  return Array.from(certificates, ([name, certificate]) => {
    if (certificate === undefined) return { name, subject: "", expires: "", daysLeft: 0, status: "DAMAGED" };
    const endMs = certificate.validToDate.getTime();
    const isValid = certificate.validFromDate.getTime() <= nowMs && nowMs <= endMs;
    const status = !isValid ? "EXPIRED" : endMs - nowMs < RENEW_BEFORE_MS ? "WARNING" : "OK";
    const subject = certificate.subject.replaceAll("\n", ",");
    return { name, subject, expires: formatTime(endMs), daysLeft: Math.floor((endMs - nowMs) / DAY_MS), status };
  });
}

/** What `proa certificate check` prints. */
export function reportCertificates(
  certificates: Named,
  { output, nowMs }: { output: string; nowMs: number },
): { text: string; areAllValid: boolean } {
  const rows = describeCertificates(certificates, nowMs);
  const cells = rows.map((row) => Object.values(row).map(String));
  const table = renderTable([["NAME", "SUBJECT", "EXPIRES", "DAYS LEFT", "STATUS"], ...cells]);
  const areAllValid = rows.every(({ status }) => status === "OK" || status === "WARNING");
  return { text: output === "json" ? JSON.stringify(rows, null, 2) : table, areAllValid };
}
