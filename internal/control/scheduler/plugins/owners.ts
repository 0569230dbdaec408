import { REPLICA_SETS, STATEFUL_SETS } from "../../../api/generated/apps-v1.ts";
import { type Pod, REPLICATION_CONTROLLERS, SERVICES } from "../../../api/generated/core-v1.ts";
import type { LabelSelector } from "../../../api/generated/meta-v1.ts";
import { hasLabels } from "../../../api/labels.ts";
import { allSynced, type Informers } from "../../../client/informer.ts";

/** Selects a pod's peers: those behind the same Services and of the same controller. Empty if it has neither. */
export type OwnerSelector = (pod: Pod) => LabelSelector;

export async function openOwners(informers: Informers, signal: AbortSignal): Promise<OwnerSelector> {
  const services = informers.of(SERVICES);
  const controllers = informers.of(REPLICATION_CONTROLLERS);
  const replicaSets = informers.of(REPLICA_SETS);
  const statefulSets = informers.of(STATEFUL_SETS);
  await allSynced([services, controllers, replicaSets, statefulSets], signal);

  const controllerSelector = ({ metadata }: Pod): LabelSelector | null | undefined => {
    const owner = metadata.ownerReferences?.find(({ controller }) => controller);
    if (owner === undefined) return undefined;
    const key = { namespace: metadata.namespace, name: owner.name };
    switch (`${owner.apiVersion} ${owner.kind}`) {
      case "v1 ReplicationController":
        return { matchLabels: controllers.get(key)?.spec.selector };
      case "apps/v1 ReplicaSet":
        return replicaSets.get(key)?.spec.selector;
      case "apps/v1 StatefulSet":
        return statefulSets.get(key)?.spec.selector;
      default:
        return undefined;
    }
  };
  return (pod) => {
    const own = controllerSelector(pod);
    const pairs = services
      .list(pod.metadata.namespace)
      .flatMap(({ spec: { selector = {} } }) =>
        hasLabels(selector, pod.metadata.labels) ? Object.entries(selector) : [],
      );
    return { ...own, matchLabels: { ...Object.fromEntries(pairs), ...own?.matchLabels } };
  };
}
