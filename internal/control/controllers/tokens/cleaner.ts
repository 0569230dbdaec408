import { CONFIG_MAPS, PODS, SECRETS, type Secret } from "../../../api/generated/core-v1.ts";
import { INVALID_SINCE_LABEL, LAST_USED_LABEL, TRACKING_CONFIG_MAP } from "../../../api/legacy-token.ts";
import { isTerminating } from "../../../api/owners.ts";
import { referencesOf } from "../../../api/pod-references.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { accountKeyOf, isTokenOf, watchTokens } from "./secrets.ts";

const DAY_MS = 86_400_000;

/**
 * Retires the tokens that Kubernetes before 1.24 made for every account, which that account lists in `secrets`.
 * One that goes unused for the clean-up period is made invalid, and after a second period deleted.
 */
export async function runLegacyTokenCleaner(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock, informers, settings } = context;
  const pods = informers.of(PODS);
  const queue = new WorkQueue(context);
  const { secrets, accounts } = await watchTokens(context, queue, signal);
  await pods.synced(signal);
  await queue.run(async (key): Promise<Result | undefined> => {
    const secret = secrets.get(key);
    if (secret === undefined || isTerminating(secret)) return;
    const { namespace, name, uid, resourceVersion } = secret.metadata;
    const account = accounts.get(accountKeyOf(secret));
    if (!isTokenOf(account, secret) || !account.secrets?.some((listed) => listed.name === name)) return;
    const trackingKey = { namespace: "kube-system", name: TRACKING_CONFIG_MAP };
    const tracking = await ignoring("NotFound", client.get(CONFIG_MAPS, trackingKey, { signal }));
    const step = planCleanUp(secret, tracking?.data?.since, clock.nowMs(), settings.legacyTokenCleanUpMs);
    // These are dates on the wall clock, so no timer is trusted for more than a day.
    if (step === "wait" || pods.list(namespace).some((pod) => referencesOf(pod).secrets?.includes(name))) {
      return { requeueAfterMs: DAY_MS };
    }
    if (step === "delete") {
      await client.delete(SECRETS, secret.metadata, { preconditions: { uid, resourceVersion }, signal });
    } else {
      const labels = { [INVALID_SINCE_LABEL]: formatTime(clock.nowMs()).slice(0, 10) };
      const body = { metadata: { resourceVersion, labels } };
      await client.patch(SECRETS, secret.metadata, { type: "merge", body }, { signal });
    }
  }, signal);
}

/** `trackedSince` is the date from which the API server has recorded each token's use. */
export function planCleanUp(
  { metadata }: Secret,
  trackedSince: string | undefined,
  nowMs: number,
  periodMs: number,
): "wait" | "invalidate" | "delete" {
  const isLongOver = (date: string | undefined): boolean => endOfDayMs(date) + periodMs <= nowMs;
  const { [LAST_USED_LABEL]: lastUsed, [INVALID_SINCE_LABEL]: invalidSince } = metadata.labels ?? {};
  const isOld = timeMs(metadata.creationTimestamp) + periodMs <= nowMs;
  if (!isOld || !isLongOver(trackedSince) || (lastUsed !== undefined && !isLongOver(lastUsed))) return "wait";
  if (Number.isNaN(endOfDayMs(invalidSince))) return "invalidate";
  return isLongOver(invalidSince) ? "delete" : "wait";
}

/** NaN for what is no date. */
function endOfDayMs(date: string | undefined): number {
  return /^\d{4}-\d\d-\d\d$/.test(date ?? "") ? Date.parse(`${date}T00:00:00Z`) + DAY_MS : Number.NaN;
}
