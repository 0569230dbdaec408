import { API_SERVICES, type APIService, type APIServiceStatus } from "../../../api/generated/apiregistration-v1.ts";
import { own, semanticEqual } from "../../../api/json.ts";
import { formatTime } from "../../../api/time.ts";
import { type DefaultSet, parseObjects } from "../../apiserver/bootstrap/default-set.ts";
import generated from "../../apiserver/bootstrap/generated/objects.json" with { type: "json" };
import type { Cluster } from "../../apiserver/cluster.ts";

export const MANAGED = "kube-aggregator.kubernetes.io/automanaged";
const AT_START = "onstart";

/** An APIService for each built-in group and version that is served. One that has lost its label is left alone. */
export function localApiServices({ clock, served }: Cluster): DefaultSet<APIService> {
  const names = new Set(served.map(({ group, version }) => `${version}.${group}`));
  const isManaged = ({ metadata }: APIService): boolean => own(metadata.labels, MANAGED) === AT_START;
  return {
    resource: API_SERVICES,
    objects: parseObjects<APIService>(generated.apiservices, { labels: { [MANAGED]: AT_START } })
      .filter(({ metadata }) => names.has(metadata.name))
      .map((object) => ({ ...object, status: localStatus(clock.nowMs()) })),
    repair: (existing, { spec }) =>
      isManaged(existing) && !semanticEqual(existing.spec, spec) ? { ...existing, spec } : undefined,
    isObsolete: (existing) => isManaged(existing) && !existing.spec.service && !names.has(existing.metadata.name),
  };
}

export const LOCALLY_AVAILABLE = {
  type: "Available",
  status: "True",
  reason: "Local",
  message: "Local APIServices are always available",
};

export function localStatus(nowMs: number): APIServiceStatus {
  return { conditions: [{ ...LOCALLY_AVAILABLE, lastTransitionTime: formatTime(nowMs) }] };
}
