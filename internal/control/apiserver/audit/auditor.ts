import { internalError } from "../../../api/status.ts";
import type { Clock } from "../../../clock/clock.ts";
import type { NamedFile } from "../../../config/apiserver-settings.ts";
import type { AuditArguments } from "../../../config/audit-arguments.ts";
import type { Logger } from "../../../log/logger.ts";
import { type Metric, Tally } from "../../../metrics/metrics.ts";
import { OutsideServer } from "../outbound/outside-server.ts";
import { Delivery, type Sink } from "./delivery.ts";
import { AuditLogFile } from "./log-file.ts";
import { readAuditPolicy } from "./policy.ts";
import { type AuditEvent, type AuditedRequest, AuditRecord } from "./record.ts";

/** Disposal sends the events that are waiting. */
export interface Auditor extends AsyncDisposable {
  /** Undefined for a request that the policy leaves out. */
  begin(request: AuditedRequest): AuditRecord | undefined;
  metrics: Metric[];
}

const WEBHOOK_TIMEOUT_MS = 30_000;
const NOBODY = { username: "", groups: [] };

export async function openAuditor(
  { policyFile, log: file, webhook }: AuditArguments & { policyFile: NamedFile },
  { clock, log }: { clock: Clock; log: Logger },
): Promise<Auditor> {
  const policy = await readAuditPolicy(policyFile);
  const made = new Tally("counter", "apiserver_audit_event_total", "Audit events made.");
  const lost = new Tally("counter", "apiserver_audit_error_total", "Audit events that a backend did not get.");
  await using resources = new AsyncDisposableStack();
  const deliveries: Delivery[] = [];
  const depsOf = (plugin: string) => ({ clock, log, plugin, onLost: (count: number) => lost.add({ plugin }, count) });
  if (file !== undefined) {
    const opened = resources.use(await AuditLogFile.open(file, { clock, log }));
    deliveries.push(resources.use(new Delivery((events) => opened.append(events), file.delivery, depsOf("log"))));
  }
  if (webhook !== undefined) {
    const server = await OutsideServer.fromKubeconfig(webhook.kubeconfig, clock);
    const post: Sink = async (events, signal) => {
      const body = `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","metadata":{},"items":[${events.join()}]}`;
      await server.call(body, { timeoutMs: WEBHOOK_TIMEOUT_MS, backoffMs: webhook.initialBackoffMs, signal });
    };
    deliveries.push(resources.use(new Delivery(post, webhook.delivery, depsOf("webhook"))));
  }
  const deliver = async (event: AuditEvent): Promise<void> => {
    made.add({});
    const mayGoOn = await Promise.all(deliveries.map((delivery) => delivery.take(event)));
    if (event.stage === "RequestReceived" && mayGoOn.includes(false))
      throw internalError("failed to store audit event");
  };
  const owned = resources.move();
  return {
    begin(request) {
      const extent = policy(request.user ?? NOBODY, request.access);
      return extent && new AuditRecord(request, extent, { clock, deliver });
    },
    metrics: [made, lost],
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
