import { timeMs } from "../api/time.ts";
import { escapeControls } from "../log/logger.ts";
import { renderTable } from "../log/table.ts";
import type { StatusReport } from "./report.ts";

const MAX_ROWS = 8;
const HOUR_MS = 3_600_000;

/** One screen. What does not fit is counted, and is in the JSON form. */
export function renderStatus(report: StatusReport, nowMs: number): string {
  const { store, nodes = [], pods, problems } = report;
  const worstFirst = nodes.toSorted((a, b) => Number(a.isReady) - Number(b.isReady));
  return [
    renderTable(summaryOf(report, nowMs).map((row) => row.map(escapeControls))),
    tableOf(
      ["NODE", "STATUS", "ROLES", "ADDRESS", "VERSION"],
      worstFirst.map((it) => [it.name, it.status, it.roles.join() || "<none>", it.address, it.version]),
    ),
    tableOf(["MEMBER", "ROLE", "URL"], store?.members.map((it) => [it.name, it.role, it.url]) ?? []),
    tableOf(
      ["UNHEALTHY POD", "REASON", "RESTARTS", "NODE"],
      pods?.unhealthy.map((it) => [`${it.namespace}/${it.name}`, it.reason, String(it.restarts), it.node]) ?? [],
    ),
    tableOf(
      ["PROBLEM"],
      problems.map((it) => [it]),
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function summaryOf(report: StatusReport, nowMs: number): string[][] {
  const { role, isRunning, server, store, databaseBytes, nodes, pods, certificates, lastSnapshot } = report;
  const [first] = certificates.toSorted((a, b) => a.daysLeft - b.daysLeft);
  const at = server === undefined ? "" : `, ${role === "agent" ? "for" : "at"} ${server}`;
  const rows = {
    [role === "agent" ? "Agent" : "Server"]: `${isRunning ? "running" : "down"}${at}`,
    Nodes: nodes && `${nodes.filter(({ isReady }) => isReady).length} of ${nodes.length} ready`,
    Pods: pods && `${pods.total}, ${pods.unhealthy.length} unhealthy`,
    Store: store
      ? `${store.kind}, ${sizeText(store.sizeBytes)} (${sizeText(store.usedBytes)} in use), revision ${store.revision}`
      : databaseBytes !== undefined && `${sizeText(databaseBytes)} on disk`,
    Compaction: store && (store.compactionLagSeconds > 0 ? `${store.compactionLagSeconds} s behind` : "up to date"),
    "Last snapshot": lastSnapshot
      ? `${lastSnapshot.name}, ${sizeText(lastSnapshot.sizeBytes)}, ${ageText(nowMs - timeMs(lastSnapshot.created))} ago`
      : lastSnapshot === null && "none on this host",
    Certificates: first && `${certificates.length}; the first to end is ${first.name}, in ${first.daysLeft} days`,
  };
  return Object.entries(rows).flatMap(([name, text]) => (text ? [[`${name}:`, text]] : []));
}

function tableOf(head: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const table = renderTable([head, ...rows.slice(0, MAX_ROWS).map((row) => row.map(escapeControls))]);
  return rows.length > MAX_ROWS ? `${table}\nand ${rows.length - MAX_ROWS} more` : table;
}

function sizeText(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

function ageText(ageMs: number): string {
  if (ageMs < 2 * HOUR_MS) return `${Math.max(0, Math.floor(ageMs / 60_000))} min`;
  return ageMs < 48 * HOUR_MS ? `${Math.floor(ageMs / HOUR_MS)} hours` : `${Math.floor(ageMs / 24 / HOUR_MS)} days`;
}
