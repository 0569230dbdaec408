import { RESOURCE_QUOTAS, type ResourceQuota } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { keyText } from "../../../api/object.ts";
import { isOnlyCounted } from "../../../api/quota/usage.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import { allEnded } from "../../../lifecycle/run.ts";
import type { ControllerContext } from "../context.ts";
import { isWatchable } from "../inventory.ts";
import { countUsage, namesCountedBy, planQuotaStatus, type Stock, untilNextReleaseMs } from "./plan.ts";

// Admission charges a quota before it stores the object. A count that begins sooner after a charge may lack it.
const IN_FLIGHT_MS = 1000;

/** Keeps each quota's status: the limits that admission enforces, and the usage, which only this ever lowers. */
export async function runResourceQuotas(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock, informers, inventory } = context;
  const quotas = informers.of(RESOURCE_QUOTAS);
  const queue = new WorkQueue(context);
  // The latest version of each quota, and when another than this controller was last seen to write it.
  const seen = new Map<string, { resourceVersion: string; changedMs: number }>();

  // From the server, since a cache that lags would give away room that is taken.
  const readStocks = (quota: ResourceQuota): Promise<Stock[]> => {
    const { namespace } = quota.metadata;
    const kinds = inventory.resources().filter((kind) => kind.namespaced && isWatchable(kind));
    return allEnded(
      kinds
        .filter((resource) => namesCountedBy(quota, resource).length > 0)
        .map(async (resource) => {
          const { items } = await client.list(resource, { namespace, metadataOnly: isOnlyCounted(resource), signal });
          return { resource, objects: items };
        }),
    );
  };

  await quotas.synced(signal);
  quotas.subscribe(({ old, current, object: { metadata } }) => {
    const key = keyText(metadata);
    const { resourceVersion } = metadata;
    if (current === undefined) return void seen.delete(key);
    if (seen.get(key)?.resourceVersion === resourceVersion) return;
    seen.set(key, { resourceVersion, changedMs: clock.monotonicMs() });
    if (semanticEqual(old?.spec, current.spec)) queue.addAfter(key, IN_FLIGHT_MS);
    else queue.add(key);
  });
  inventory.subscribe((resource, { old, current, object }) => {
    if (old !== undefined && current !== undefined && isOnlyCounted(resource)) return;
    for (const quota of quotas.list(object.metadata.namespace ?? "")) {
      if (namesCountedBy(quota, resource).length === 0) continue;
      // Most changes alter nothing, and admission has charged the rest, so many can share one count.
      if (current === undefined) queue.add(keyText(quota.metadata));
      else queue.addAfter(keyText(quota.metadata), IN_FLIGHT_MS);
    }
  });
  inventory.onKindsChanged(() => {
    for (const { metadata } of quotas.list()) queue.add(keyText(metadata));
  });
  await queue.run(async (key): Promise<Result | undefined> => {
    const quota = quotas.get(key);
    const changedMs = seen.get(key)?.changedMs;
    if (quota === undefined || changedMs === undefined) return;
    const unsettledMs = changedMs + IN_FLIGHT_MS - clock.monotonicMs();
    const stocks = await readStocks(quota);
    const nowMs = clock.nowMs();
    const { status, isHeld } = planQuotaStatus(quota, countUsage(quota, stocks, nowMs), unsettledMs <= 0);
    if (!semanticEqual(status, quota.status)) {
      // The version in the write makes it fail if admission has charged the quota since this copy.
      const options = { subresource: "status", signal };
      const { resourceVersion } = (await client.update(RESOURCE_QUOTAS, { ...quota, status }, options)).metadata;
      const isLatest = [quota.metadata.resourceVersion, resourceVersion].includes(seen.get(key)?.resourceVersion ?? "");
      if (isLatest) seen.set(key, { resourceVersion, changedMs });
    }
    return { requeueAfterMs: isHeld ? unsettledMs : untilNextReleaseMs(stocks, nowMs) };
  }, signal);
}
