import { findCondition } from "../../../api/conditions.ts";
import type { Pod, Service } from "../../../api/generated/core-v1.ts";
import { hasLabels } from "../../../api/labels.ts";
import { keyText } from "../../../api/object.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import type { Informer } from "../../../client/informer.ts";
import type { WorkQueue } from "../../../client/work-queue.ts";

export function hasSelector({ spec }: Service): boolean {
  return spec.type !== "ExternalName" && spec.selector !== undefined;
}

export function selects(service: Service, pod: Pod): boolean {
  return hasSelector(service) && hasLabels(service.spec.selector, pod.metadata.labels);
}

/** Whenever a pod that has an address changes, queues the Services that select it or did. */
export function queueServicesOfPods(pods: Informer<Pod>, services: Informer<Service>, queue: WorkQueue): void {
  pods.subscribe(({ old, current }) => {
    for (const pod of [old, current]) {
      if (pod?.status.podIPs === undefined) continue;
      for (const service of services.list(pod.metadata.namespace)) {
        if (selects(service, pod)) queue.add(keyText(service.metadata));
      }
    }
  });
}

export function triggerTimeOf(service: Service, pods: readonly Pod[]): string {
  const readyMs = pods.map(({ status }) => timeMs(findCondition(status.conditions, "Ready")?.lastTransitionTime) ?? 0);
  return formatTime(readyMs.reduce((a, b) => Math.max(a, b), timeMs(service.metadata.creationTimestamp)));
}
