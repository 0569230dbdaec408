import { HORIZONTAL_POD_AUTOSCALERS, type HorizontalPodAutoscaler } from "../../../api/generated/autoscaling-v2.ts";
import { PODS } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { matchesRequirements } from "../../../api/labels.ts";
import { keyText } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { allSynced } from "../../../client/informer.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { Autoscaler, type Neighbourhood } from "./autoscaler.ts";

/** Looks at each HorizontalPodAutoscaler when its spec changes, and then once a period: metrics cannot be watched. */
export async function runAutoscalers(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers, settings } = context;
  const objects = informers.of(HORIZONTAL_POD_AUTOSCALERS);
  const pods = informers.of(PODS);
  const queue = new WorkQueue({ ...context, backoff: { initialMs: 20, maxMs: settings.autoscalerPeriodMs } });
  const events = new EventRecorder(context, { component: "horizontal-pod-autoscaler" }, signal);
  const autoscalers = new Map<string, Autoscaler>();

  const neighbourhoodOf = (namespace: string): Neighbourhood => ({
    pods: () => pods.list(namespace),
    claimantsOf: (selected) =>
      objects
        .list(namespace)
        .map(({ metadata }) => keyText(metadata))
        .filter((key) => {
          const selector = autoscalers.get(key)?.selector;
          return selector && selected.some(({ metadata }) => matchesRequirements(selector, metadata.labels));
        })
        .sort(),
  });

  await allSynced([objects, pods], signal);
  objects.subscribe(({ old, current, object: { metadata } }) => {
    const key = keyText(metadata);
    if (current === undefined) {
      autoscalers.delete(key);
      return queue.cancelDelay(key);
    }
    if (old === undefined) autoscalers.set(key, new Autoscaler(context, neighbourhoodOf(metadata.namespace)));
    if (!semanticEqual(old?.spec, current.spec)) queue.add(key);
  });
  await queue.run(async (key): Promise<Result | undefined> => {
    const [object, autoscaler] = [objects.get(key), autoscalers.get(key)];
    if (object === undefined || autoscaler === undefined) return;
    const { status, occurrences } = await autoscaler.look(object, signal);
    for (const occurrence of occurrences) events.record(referenceTo(HORIZONTAL_POD_AUTOSCALERS, object), occurrence);
    if (!semanticEqual(status, object.status)) {
      const write = ({ metadata, spec }: HorizontalPodAutoscaler) =>
        client.update(HORIZONTAL_POD_AUTOSCALERS, { metadata, spec, status }, { subresource: "status", signal });
      if (!(await ignoring("Conflict", write(object)))) {
        // Another look would not know that this one has rescaled the target.
        const latest = await client.get(HORIZONTAL_POD_AUTOSCALERS, object.metadata, { signal });
        if (latest.metadata.uid === object.metadata.uid) await write(latest);
      }
    }
    return autoscalers.has(key) ? { requeueAfterMs: settings.autoscalerPeriodMs } : undefined;
  }, signal);
}
