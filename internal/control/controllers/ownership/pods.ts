import type { Pod, PodTemplateSpec } from "../../../api/generated/core-v1.ts";
import type { Draft, KubeObject, Resource } from "../../../api/object.ts";
import { controllerReference, isTerminating } from "../../../api/owners.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { allEnded } from "../../../lifecycle/run.ts";

/** For one reconcile. The rest waits for the next, which sees any change of mind. */
export const MAX_PODS_AT_ONCE = 500;

export function isActive(pod: Pod): boolean {
  return !isPodFinished(pod) && !isTerminating(pod);
}

export function podFromTemplate(
  resource: Resource<unknown>,
  owner: KubeObject,
  template: PodTemplateSpec | undefined,
  names: { name: string; generateName: string },
): Draft<Pod> {
  const { labels, annotations, finalizers } = template?.metadata ?? {};
  const ownerReferences = [controllerReference(resource, owner)];
  const metadata = { namespace: owner.metadata.namespace, ...names, labels, annotations, finalizers, ownerReferences };
  return { metadata, spec: template?.spec };
}

/** In batches that double, so that a quota or a bad template costs one refusal and not hundreds. */
export async function startSlowly<T>(items: readonly T[], start: (item: T) => Promise<unknown>): Promise<void> {
  for (let done = 0, size = 1; done < items.length; done += size, size *= 2) {
    await allEnded(items.slice(done, done + size).map(start));
  }
}

/** A count, or a percentage of the total such as `25%`, not yet rounded. */
export function shareOf(amount: number | string, total: number): number {
  return typeof amount === "string" ? (Number.parseInt(amount, 10) * total) / 100 : amount;
}
