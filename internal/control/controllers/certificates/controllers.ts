import { findCondition, isConditionTrue } from "../../../api/conditions.ts";
import { SUBJECT_ACCESS_REVIEWS } from "../../../api/generated/authorization-v1.ts";
import {
  CERTIFICATE_SIGNING_REQUESTS as REQUESTS,
  type CertificateSigningRequest as Request,
} from "../../../api/generated/certificates-v1.ts";
import { ignoring } from "../../../api/status.ts";
import { timeMs } from "../../../api/time.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { parseCertificates } from "../../../pki/credential.ts";
import { readRequest, signRequest } from "../../../pki/request.ts";
import type { ControllerContext } from "../context.ts";
import { NODE_CLIENT_SIGNER, SIGNERS } from "./signers.ts";

const HOUR_MS = 3_600_000;
const BACKDATE_MS = 300_000;
// The right may be granted a moment after the request is made.
const APPROVAL_RETRY = { leastMs: 200, mostMs: 600_000 };

/** Approves a node's client certificate if whoever asks has the right to one. People approve all others. */
export function runApprover(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock } = context;
  return reconcileEach(context, signal, async (request) => {
    const { spec, status, metadata } = request;
    const isDecided =
      status.certificate || ["Approved", "Denied"].some((type) => findCondition(status.conditions, type));
    if (isDecided || spec.signerName !== NODE_CLIENT_SIGNER) return;
    const requested = readRequest(spec.request ?? "");
    if (SIGNERS.get(NODE_CLIENT_SIGNER)?.objection(requested, spec.usages ?? [])) return;
    for (const subresource of [...(requested.commonName === spec.username ? ["selfnodeclient"] : []), "nodeclient"]) {
      const resourceAttributes = {
        group: REQUESTS.group,
        version: "*",
        resource: REQUESTS.plural,
        verb: "create",
        subresource,
      };
      const asked = { user: spec.username, uid: spec.uid, groups: spec.groups, extra: spec.extra, resourceAttributes };
      if (!(await client.create(SUBJECT_ACCESS_REVIEWS, { spec: asked }, { signal })).status.allowed) continue;
      const approved = {
        type: "Approved",
        status: "True",
        reason: "AutoApproved",
        message: `its sender may create ${subresource}`,
      };
      const conditions = [...(status.conditions ?? []), approved];
      return void (await client.update(
        REQUESTS,
        { ...request, status: { conditions } },
        { subresource: "approval", signal },
      ));
    }
    const ageMs = clock.nowMs() - timeMs(metadata.creationTimestamp);
    return { requeueAfterMs: Math.min(APPROVAL_RETRY.mostMs, Math.max(APPROVAL_RETRY.leastMs, ageMs)) };
  });
}

export async function runSigner(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock, settings, log } = context;
  const { authorities } = settings;
  if (authorities === undefined) return log.warn("no certificate is signed here: the CAs are another server's");
  await reconcileEach(context, signal, async (request) => {
    const { spec, status } = request;
    const signer = SIGNERS.get(spec.signerName);
    const isRefused = ["Denied", "Failed"].some((type) => isConditionTrue(status.conditions, type));
    if (signer === undefined || status.certificate || isRefused || !isConditionTrue(status.conditions, "Approved"))
      return;
    const write = (change: Request["status"]) =>
      client.update(REQUESTS, { ...request, status: { ...status, ...change } }, { subresource: "status", signal });
    const usages = spec.usages ?? [];
    const message = signer.objection(readRequest(spec.request ?? ""), usages);
    if (message !== undefined) {
      const failed = { type: "Failed", status: "True", reason: "SignerValidationFailure", message };
      return void (await write({ conditions: [...(status.conditions ?? []), failed] }));
    }
    const lifeMs = Math.min(settings.signingDurationMs, (spec.expirationSeconds ?? Infinity) * 1000);
    const notBeforeMs = clock.nowMs() - BACKDATE_MS;
    // A short life is not cut further by the allowance for clocks that are behind.
    const notAfterMs = notBeforeMs + lifeMs + (lifeMs < 8 * HOUR_MS ? BACKDATE_MS : 0);
    const pem = await signRequest(spec.request ?? "", authorities[signer.authority], {
      usages,
      notBeforeMs,
      notAfterMs,
    });
    await write({ certificate: Buffer.from(pem).toString("base64") });
  });
}

export function runCleaner(context: ControllerContext, signal: AbortSignal): Promise<void> {
  return reconcileEach(context, signal, async (request) => {
    const delayMs = removalTimeMs(request) - context.clock.nowMs();
    if (delayMs > 0) return Number.isFinite(delayMs) ? { requeueAfterMs: Math.min(delayMs, HOUR_MS) } : undefined;
    const { uid, resourceVersion } = request.metadata;
    await ignoring(
      "NotFound",
      context.client.delete(REQUESTS, request.metadata, { preconditions: { uid, resourceVersion }, signal }),
    );
  });
}

/** An hour after it is settled, when its certificate ends, or after a day with no verdict. */
export function removalTimeMs({ metadata, status: { conditions = [], certificate = "" } }: Request): number {
  if (conditions.length === 0) return timeMs(metadata.creationTimestamp) + 24 * HOUR_MS;
  const settled = conditions.filter(
    ({ type }) => type === "Denied" || type === "Failed" || (type === "Approved" && certificate),
  );
  const ends = parseCertificates(Buffer.from(certificate, "base64").toString()).slice(0, 1);
  return Math.min(
    ...settled.map(({ lastUpdateTime }) => (timeMs(lastUpdateTime) ?? Infinity) + HOUR_MS),
    ...ends.map(({ validToDate }) => validToDate.getTime()),
  );
}

function reconcileEach(
  context: ControllerContext,
  signal: AbortSignal,
  reconcile: (request: Request) => Promise<Result | undefined>,
): Promise<void> {
  const requests = context.informers.of(REQUESTS);
  const queue = new WorkQueue(context);
  requests.subscribe(({ current, object: { metadata } }) =>
    current ? queue.add(metadata.name) : queue.cancelDelay(metadata.name),
  );
  return queue.run(async (name) => {
    const request = requests.get(name);
    return request && (await reconcile(request));
  }, signal);
}
