import { isRecord, setOwn } from "../../../internal/api/json.ts";
import type { RawAnswer } from "../../support/raw-request.ts";

/** What is compared of an answer. */
export interface Outcome {
  code: number;
  /** A refusal's reason, subject and causes, or else the whole body. */
  body: unknown;
  /** The field that each warning begins with. Their wording is our own. */
  warnings: string[];
}

const UID = /\b[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}\b/g;
const TIME = /\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z/g;
const RECENT_MS = 6 * 3600_000;
const TOKEN_VOLUME = /\bkube-api-access-[a-z0-9]{5}\b/g;
/** Each server picks these at random. A test that names its own takes them from 10.43.0.2-255 and 30000-30085. */
const PICKED_ADDRESS = /\b10\.43\.[1-9]\d*\.\d+\b/g;
const PICKED_PORTS = { first: 30086, last: 32767, keys: ["nodePort", "healthCheckNodePort"] };
const AGE = /^\d+s$|^\d+m(?:\d+s)?$/;

export function outcomeOf(answer: RawAnswer): Outcome {
  const isJson = answer.headers["content-type"]?.startsWith("application/json") && answer.bytes.length > 0;
  const body = isJson ? answer.json : answer.text;
  const comparable = body?.kind === "Status" ? summaryOf(body) : body?.kind === "Table" ? tableOf(body) : body;
  return { code: answer.status, body: masked(comparable), warnings: warningsOf(answer).map(subjectOf).sort() };
}

export function warningsOf({ headers }: RawAnswer): string[] {
  const quoted = String(headers.warning ?? "").matchAll(/299 - "((?:[^"\\]|\\.)*)"/g);
  return [...quoted].map(([, text]) => text.replaceAll(/\\(.)/g, "$1"));
}

function subjectOf(warning: string): string {
  if (warning.startsWith("proa ")) return warning;
  return /^(\S+): /.exec(warning)?.[1] ?? "(no field)";
}

function summaryOf({ status, code, reason, details = {} }) {
  const { causes = [], kind: subjectKind, ...subject } = details;
  const fields = [...new Set(causes.map((cause) => `${cause.field ?? ""} ${cause.reason ?? ""}`))].sort();
  return { kind: "Status", status, code, reason, subjectKind, ...subject, causes: fields };
}

function tableOf({ columnDefinitions, rows, ...rest }) {
  const ageless = (cell) => (typeof cell === "string" && AGE.test(cell) ? "(age)" : cell);
  return {
    ...rest,
    columnDefinitions: columnDefinitions?.map(({ description: _, ...column }) => column),
    rows: rows?.map((row) => ({ ...row, cells: row.cells.map(ageless) })),
  };
}

/** Hides what must differ between two servers: UIDs, the time, versions, and what each picks at random. */
export function masked(value, key = "") {
  if (Array.isArray(value)) {
    const items = value.map((item) => masked(item));
    // Their order depends on which second each write fell in.
    return key === "managedFields" ? items.sort((a, b) => identityOf(a).localeCompare(identityOf(b))) : items;
  }
  if (isRecord(value)) {
    const copy = {};
    for (const [name, child] of Object.entries(value)) {
      if (child !== undefined) setOwn(copy, maskedText(name), masked(child, name));
    }
    if (copy.generateName?.length && copy.name?.startsWith?.(copy.generateName.slice(0, 58))) {
      copy.name = `(generated, ${copy.name.length} long)`;
    }
    // Upstream takes these from a map.
    if (copy.kind === "Namespace") copy.metadata?.finalizers?.sort();
    return copy;
  }
  if (PICKED_PORTS.keys.includes(key) && value >= PICKED_PORTS.first && value <= PICKED_PORTS.last) return "(port)";
  if (typeof value !== "string") return value;
  if (key === "continue" && value !== "") return "(token)";
  return key === "resourceVersion" && /^[1-9]\d*$/.test(value) ? "(version)" : maskedText(value);
}

function maskedText(text: string): string {
  return text
    .replaceAll(UID, "(uid)")
    .replaceAll(TIME, (time) => (Math.abs(Date.parse(time) - Date.now()) < RECENT_MS ? "(now)" : time))
    .replaceAll(TOKEN_VOLUME, "kube-api-access-(random)")
    .replaceAll(PICKED_ADDRESS, "(address)");
}

function identityOf(entry): string {
  return [entry?.manager, entry?.operation, entry?.subresource, entry?.apiVersion].join(" ");
}
