import {
  MUTATING_WEBHOOK_CONFIGURATIONS,
  VALIDATING_WEBHOOK_CONFIGURATIONS,
} from "../../../api/generated/admissionregistration-v1.ts";
import { NAMESPACES, type Namespace } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { groupResourceOf } from "../../../api/object.ts";
import { isTerminating } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import type { Inventory } from "../inventory.ts";
import { isClean, planConditions, type Sweep } from "./conditions.ts";
import { sweepNamespace } from "./sweep.ts";

const FINALIZER = "kubernetes";
// A create that was admitted just before the deletion lands after it. Webhooks can hold it on the way.
const IN_FLIGHT_MS = { direct: 1000, withWebhooks: 5000 };
const UNWATCHED_RECHECK_MS = 2000;

/** Empties a deleted namespace, then lets it go. */
export async function runNamespaceDeletion(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock, inventory } = context;
  const namespaces = context.informers.of(NAMESPACES, { metadataOnly: true });
  const queue = new WorkQueue({ ...context, backoff: { initialMs: 5, maxMs: 60_000 } });
  // By uid: when this controller's first write after the deletion had been stored.
  const closedAtMs = new Map<string, number>();
  const held = new Set<string>();
  const wake = (name: string | undefined): void => {
    const namespace = namespaces.get(name ?? "");
    if (namespace !== undefined && isTerminating(namespace)) queue.add(namespace.metadata.name);
  };
  inventory.subscribe((_resource, { object }) => wake(object.metadata.namespace));
  // An aggregated API that held a deletion up may be back, or gone.
  inventory.onKindsChanged(() => {
    for (const name of held) wake(name);
  });
  namespaces.subscribe(({ current, object }) => {
    if (current === undefined) closedAtMs.delete(object.metadata.uid);
    else wake(current.metadata.name);
  });

  const report = async (namespace: Namespace, sweep: Sweep): Promise<Namespace> => {
    const conditions = planConditions(namespace.status.conditions, sweep, formatTime(clock.nowMs()));
    const status = { phase: "Terminating", conditions } as const;
    if (semanticEqual(status, namespace.status)) return namespace;
    return await client.update(NAMESPACES, { ...namespace, status }, { subresource: "status", signal });
  };

  await queue.run(async (name): Promise<Result | undefined> => {
    held.delete(name);
    const found = await ignoring("NotFound", client.get(NAMESPACES, { name }, { signal }));
    if (found === undefined || !isTerminating(found) || !found.spec.finalizers?.includes(FINALIZER)) return;
    const startedMs = clock.monotonicMs();
    const sweep = await sweepNamespace(client, name, signal);
    const namespace = await report(found, sweep);
    const closedMs = closedAtMs.get(namespace.metadata.uid) ?? clock.monotonicMs();
    closedAtMs.set(namespace.metadata.uid, closedMs);
    if (sweep.discoveryFailure !== undefined) held.add(name);
    const failure = sweep.discoveryFailure ?? sweep.failures[0];
    if (failure !== undefined) throw new Error(`cannot empty the namespace: ${failure}`);
    if (!isClean(sweep)) return isWatched(inventory, sweep) ? undefined : { requeueAfterMs: UNWATCHED_RECHECK_MS };
    // Only a sweep that began after the last create could land proves that the namespace is empty.
    const quietMs = closedMs + inFlightMs(inventory);
    if (startedMs < quietMs) return { requeueAfterMs: quietMs - clock.monotonicMs() };
    const finalizers = namespace.spec.finalizers?.filter((finalizer) => finalizer !== FINALIZER);
    const options = { subresource: "finalize", signal };
    await ignoring("NotFound", client.update(NAMESPACES, { ...namespace, spec: { finalizers } }, options));
  }, signal);
}

/** Whether an event will tell when each remaining object goes. */
function isWatched(inventory: Inventory, { remaining }: Sweep): boolean {
  return remaining.every(({ resource, objects }) => {
    const informer = inventory.watched(groupResourceOf(resource))?.informer;
    return objects.every(({ metadata }) => informer?.get(metadata)?.metadata.uid === metadata.uid);
  });
}

function inFlightMs(inventory: Inventory): number {
  const mayHaveWebhooks = [MUTATING_WEBHOOK_CONFIGURATIONS, VALIDATING_WEBHOOK_CONFIGURATIONS].some((resource) => {
    const watched = inventory.watched(groupResourceOf(resource));
    return watched !== undefined && (!watched.isSynced || watched.informer.list().length > 0);
  });
  return mayHaveWebhooks ? IN_FLIGHT_MS.withWebhooks : IN_FLIGHT_MS.direct;
}
