import { PODS, type Pod, type PodAffinityTerm } from "../../../api/generated/core-v1.ts";
import { clone, own } from "../../../api/json.ts";
import { isPodFinished } from "../../../api/pod.ts";
import { setPodDefaults } from "../../../api/pod-defaults/pod.ts";
import { qosClassOf } from "../../../api/pod-resources.ts";
import { formatTime } from "../../../api/time.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";
import type { Strategy } from "../../apiserver/registry/strategy.ts";
import { podAttach, podExec, podLog, podPortForward } from "../core/connect/pod.ts";
import { podProxy } from "../core/connect/proxy.ts";
import { podBinding } from "./binding.ts";
import { checkNewPod } from "./checks/spec.ts";
import { checkPodUpdate } from "./checks/update.ts";
import { podColumns, podRowConditions } from "./columns.ts";
import { sameSpec } from "./equality.ts";
import { podEviction } from "./eviction.ts";
import { dropGatedSpecFields } from "./gated-fields.ts";
import { podAffinityTerms } from "./parts.ts";
import { adoptAppArmorAnnotations } from "./profiles.ts";
import { podEphemeralContainers, podResize } from "./spec-parts.ts";
import { podStatus } from "./status.ts";
import { appArmorAnnotationWarning, hostnameWarnings, templateWarnings } from "./warnings.ts";

export const podStrategy: Strategy<Pod> = {
  resource: PODS,
  setDefaults: setPodDefaults,
  prepareForCreate,
  prepareForUpdate(pod, old) {
    pod.status = clone(old.status);
    dropGatedSpecFields(pod.spec, old.spec);
    if (!sameSpec(pod.spec, old.spec)) pod.metadata.generation = (old.metadata.generation ?? 0) + 1;
  },
  ignoredFields: ["status"],
  validate: checkNewPod,
  validateUpdate: checkPodUpdate,
  warnings: (pod, old) => (old ? [] : [...hostnameWarnings(pod.metadata.name), ...templateWarnings("", pod)]),
  selectableFields: {
    "spec.nodeName": ({ spec }) => spec.nodeName ?? "",
    "spec.host": ({ spec }) => spec.nodeName ?? "",
    "spec.restartPolicy": ({ spec }) => spec.restartPolicy ?? "",
    "spec.schedulerName": ({ spec }) => spec.schedulerName ?? "",
    "spec.serviceAccountName": ({ spec }) => spec.serviceAccountName ?? "",
    "spec.hostNetwork": ({ spec }) => String(spec.hostNetwork ?? false),
    "status.phase": ({ status }) => status.phase ?? "",
    "status.podIP": ({ status }) => status.podIP ?? "",
    // Upstream accepts this name, and gives it no value.
    "status.podIPs": () => "",
    "status.nominatedNodeName": ({ status }) => status.nominatedNodeName ?? "",
  },
  columns: podColumns,
  rowConditions: podRowConditions,
  deletion: { gracePeriodSeconds, returnsObject: true },
  subresources: {
    status: podStatus,
    binding: podBinding,
    eviction: podEviction,
    ephemeralcontainers: podEphemeralContainers,
    resize: podResize,
    log: podLog,
    exec: podExec,
    attach: podAttach,
    portforward: podPortForward,
    proxy: podProxy,
  },
};

function prepareForCreate(pod: Pod, context: RequestContext): void {
  const { metadata, spec } = pod;
  metadata.generation = 1;
  pod.status = { phase: "Pending", qosClass: qosClassOf(spec) };
  dropGatedSpecFields(spec, undefined);
  if (spec.schedulingGates) {
    const message = "Scheduling is blocked due to non-empty scheduling gates";
    const lastTransitionTime = formatTime(context.cluster.clock.nowMs());
    pod.status.conditions = [
      { type: "PodScheduled", status: "False", lastTransitionTime, reason: "SchedulingGated", message },
    ];
  }
  for (const [, term] of podAffinityTerms("", spec)) addOwnLabels(term, pod);
  for (const constraint of spec.topologySpreadConstraints ?? []) addOwnLabels(constraint, pod);
  for (const key of adoptAppArmorAnnotations(pod)) context.warn(appArmorAnnotationWarning("", key));
}

/** Turns `matchLabelKeys` and `mismatchLabelKeys` into expressions, with the values that this pod has now. */
function addOwnLabels({ labelSelector, matchLabelKeys, mismatchLabelKeys }: PodAffinityTerm, { metadata }: Pod): void {
  const expressionsFor = (operator: string, keys: string[] = []) =>
    keys.flatMap((key) => {
      // A huge value, which each copy would be checked in full for, is cut to be just too long.
      const value = own(metadata.labels, key)?.slice(0, 64);
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  const added = [...expressionsFor("In", matchLabelKeys), ...expressionsFor("NotIn", mismatchLabelKeys)];
  if (labelSelector && added.length > 0)
    labelSelector.matchExpressions = [...(labelSelector.matchExpressions ?? []), ...added];
}

function gracePeriodSeconds(pod: Pod, requested: number | undefined): number {
  // Nothing runs, so no kubelet has anything to stop.
  if (!pod.spec.nodeName || isPodFinished(pod)) return 0;
  const seconds = requested ?? pod.spec.terminationGracePeriodSeconds ?? 0;
  return seconds < 0 ? 1 : seconds;
}
