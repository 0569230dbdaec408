import { OperatorError } from "../errors/operator-error.ts";
import { APISERVER_FLAG, type ApiServerSettings, type NamedFile, needsError, readCount } from "./apiserver-settings.ts";
import { badValue, readDelay, readPath, readSwitch } from "./values.ts";

export interface AuditArguments {
  policyFile: NamedFile | undefined;
  log: (AuditLogSettings & { delivery: AuditDelivery }) | undefined;
  webhook: { kubeconfig: NamedFile; initialBackoffMs: number; delivery: AuditDelivery } | undefined;
}

export interface AuditLogSettings {
  /** `-` for the standard output. */
  path: string;
  maxBytes: number;
  /** Of the rotated files. 0 sets no limit. */
  maxAgeDays: number;
  maxBackups: number;
  compresses: boolean;
}

export interface AuditDelivery {
  mode: "batch" | "blocking" | "blocking-strict";
  bufferSize: number;
  maxBatchSize: number;
  maxWaitMs: number;
  /** Batches a second. */
  throttle: { rate: number; burst: number } | undefined;
  truncation: { maxEventBytes: number; maxBatchBytes: number } | undefined;
}

const MEBIBYTE = 1024 * 1024;

export function readAuditArguments(settings: ApiServerSettings): AuditArguments {
  const policyFile = settings.file("audit-policy-file");
  const path = settings.one("audit-log-path", (flag, text) => (["", "-"].includes(text) ? text : readPath(flag, text)));
  const kubeconfig = settings.file("audit-webhook-config-file");
  settings.choice("audit-log-format", ["json"]);
  const log = {
    maxBytes: (settings.one("audit-log-maxsize", readCount) || 100) * MEBIBYTE,
    maxAgeDays: settings.one("audit-log-maxage", readCount) ?? 0,
    maxBackups: settings.one("audit-log-maxbackup", readCount) ?? 0,
    compresses: settings.one("audit-log-compress", readSwitch) ?? false,
    delivery: readDelivery(settings, "log"),
  };
  const webhook = {
    initialBackoffMs: settings.one("audit-webhook-initial-backoff", readDelay) ?? 10_000,
    delivery: readDelivery(settings, "webhook"),
  };
  // Upstream would start, and record nothing.
  if (!policyFile && (path || kubeconfig)) {
    throw needsError(path ? "audit-log-path" : "audit-webhook-config-file", "audit-policy-file");
  }
  if (policyFile && !path && !kubeconfig) {
    throw new OperatorError(`${APISERVER_FLAG} audit-policy-file has nowhere to send events`, {
      fix: "give audit-log-path or audit-webhook-config-file too",
    });
  }
  return { policyFile, log: path ? { path, ...log } : undefined, webhook: kubeconfig && { kubeconfig, ...webhook } };
}

function readDelivery(settings: ApiServerSettings, backend: "log" | "webhook"): AuditDelivery {
  const isWebhook = backend === "webhook";
  const name = (rest: string): string => `audit-${backend}-${rest}`;
  const positive = (rest: string): number | undefined =>
    settings.one(name(rest), (flag, text) => {
      if (Number(text) > 0) return Number(text);
      throw badValue(flag, text, "give a number above 0");
    });
  settings.choice(name("version"), ["audit.k8s.io/v1"]);
  const throttle = { rate: positive("batch-throttle-qps") ?? 10, burst: positive("batch-throttle-burst") ?? 15 };
  const truncation = {
    maxEventBytes: positive("truncate-max-event-size") ?? 100 * 1024,
    maxBatchBytes: positive("truncate-max-batch-size") ?? 10 * MEBIBYTE,
  };
  return {
    mode: settings.choice(name("mode"), ["batch", "blocking", "blocking-strict"]) ?? (isWebhook ? "batch" : "blocking"),
    bufferSize: positive("batch-buffer-size") ?? 10_000,
    maxBatchSize: positive("batch-max-size") ?? (isWebhook ? 400 : 1),
    maxWaitMs: settings.one(name("batch-max-wait"), readDelay) ?? (isWebhook ? 30_000 : 0),
    throttle: (settings.one(name("batch-throttle-enable"), readSwitch) ?? isWebhook) ? throttle : undefined,
    truncation: settings.one(name("truncate-enabled"), readSwitch) ? truncation : undefined,
  };
}
