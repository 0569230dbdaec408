import {
  PERSISTENT_VOLUME_CLAIMS,
  PODS,
  RESOURCE_QUOTAS,
  type ResourceQuota,
  SERVICES,
} from "../../../api/generated/core-v1.ts";
import { planCharge, type QuotaWrite } from "../../../api/quota/charge.ts";
import { hasReason } from "../../../api/status.ts";
import { type AdmissionPlugin, type AdmissionRequest, isFor } from "./plugin.ts";
import { refusal } from "./refusal.ts";

/** Charges a write to the namespace's quotas before it is stored, so that two writes cannot take the same room. */
export const resourceQuota: AdmissionPlugin = {
  name: "ResourceQuota",
  validate(request) {
    const { resource, object, old, namespace } = request;
    if (object === undefined || namespace === "" || !mayUseMore(request)) return;
    const write = { resource, object, old };
    if (chargedQuotas(request, write).length === 0 || request.dryRun) return;
    return inTurn(request, () => charge(request, write));
  },
};

function mayUseMore(request: AdmissionRequest<unknown>): boolean {
  if (request.operation === "CREATE") return request.subresource === "";
  if (isFor(request, SERVICES) || isFor(request, PERSISTENT_VOLUME_CLAIMS)) return true;
  if (!isFor(request, PODS, ["", "resize"])) return false;
  // A first deadline moves a pod to the quotas of the scope Terminating.
  const [has, had] = [request.object, request.old].map((pod) => pod?.spec.activeDeadlineSeconds !== undefined);
  return request.subresource === "resize" || has !== had;
}

/** The quotas that the write adds to, as they would then be. Throws if any of them refuses it. */
function chargedQuotas(request: AdmissionRequest, write: QuotaWrite, paid?: Set<string>): ResourceQuota[] {
  const { cluster, namespace } = request;
  const quotas = cluster.cached(RESOURCE_QUOTAS).list(namespace);
  return quotas.flatMap((quota) => {
    if (paid?.has(quota.metadata.uid)) return [];
    const plan = planCharge(quota, write, cluster.clock.nowMs());
    if (plan.outcome === "refused") throw refusal(request, plan.why);
    return plan.outcome === "free" ? [] : { ...quota, status: { ...quota.status, used: plan.used } };
  });
}

// The quota's resource version is what makes this exact, also between servers.
async function charge(request: AdmissionRequest, write: QuotaWrite): Promise<void> {
  const { cluster, signal } = request;
  const paid = new Set<string>();
  for (;;) {
    signal.throwIfAborted();
    const [quota] = chargedQuotas(request, write, paid);
    if (quota === undefined) return;
    try {
      await cluster.client.update(RESOURCE_QUOTAS, quota, { subresource: "status" });
      paid.add(quota.metadata.uid);
    } catch (error) {
      if (!hasReason(error, "Conflict", "NotFound")) throw error;
    }
  }
}

const lastInLine = (): Map<string, Promise<unknown>> => new Map();

// Writes to one namespace would otherwise all conflict with each other, and try again together.
async function inTurn({ cluster, namespace }: AdmissionRequest, work: () => Promise<void>): Promise<void> {
  const lines = cluster.shared(lastInLine);
  const turn = (lines.get(namespace) ?? Promise.resolve()).then(work, work);
  lines.set(namespace, turn);
  try {
    await turn;
  } finally {
    if (lines.get(namespace) === turn) lines.delete(namespace);
  }
}
