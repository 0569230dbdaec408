import type { Hooks } from "../claim-deps.ts";
import { changedNode, unresolvable } from "../framework.ts";
import { concernsOwnStorage, type Storage } from "./storage.ts";

const WRONG_ZONE = unresolvable("node(s) had no available volume zone");

/** Each label, with the one that stands in for it on a node. */
const TOPOLOGY_LABELS = [
  ["topology.kubernetes.io/zone", "topology.kubernetes.io/zone"],
  ["topology.kubernetes.io/region", "topology.kubernetes.io/region"],
  ["failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"],
  ["failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"],
] as const;

/** Keeps a pod to the zones and regions that its volumes are labelled with. A node that is in none takes any. */
export function volumeZone(storage: Storage): Hooks {
  return {
    mayHelp: ({ pod }, event) => changedNode(event, "labels") !== undefined || concernsOwnStorage(storage, pod, event),
    preFilter({ pod }) {
      const demands = storage.claimsOf(pod).flatMap(({ spec }) => {
        const labels = storage.volumes.get(spec.volumeName ?? "")?.metadata.labels;
        return TOPOLOGY_LABELS.flatMap(([key, successor]) => {
          const values = labels?.[key]?.split("__");
          return values && !values.includes("") ? { key, successor, values } : [];
        });
      });
      if (demands.length === 0) return undefined;
      return {
        filter({ node }) {
          const { labels = {} } = node.metadata;
          if (TOPOLOGY_LABELS.every(([key]) => labels[key] === undefined)) return undefined;
          const fits = demands.every(({ key, successor, values }) =>
            values.includes(labels[key] ?? labels[successor] ?? ""),
          );
          return fits ? undefined : WRONG_ZONE;
        },
      };
    },
  };
}
