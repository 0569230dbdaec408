import { PODS, type PodSpec } from "../../../api/generated/core-v1.ts";
import { PRIORITY_CLASSES, type PriorityClass } from "../../../api/generated/scheduling-v1.ts";
import { find } from "./look-up.ts";
import { type AdmissionPlugin, type AdmissionRequest, isFor, writtenObject } from "./plugin.ts";
import { refusal } from "./refusal.ts";

/** Turns a pod's class into its priority, and keeps to one default class. */
export const priority: AdmissionPlugin = {
  name: "Priority",
  mutate(request) {
    if (!isFor(request, PODS) || request.object === undefined) return;
    const { spec } = request.object;
    if (request.old === undefined) return resolvePriority(request, spec);
    // A client that writes its own manifest again knows nothing of these.
    spec.priority ??= request.old.spec.priority;
    spec.preemptionPolicy ??= request.old.spec.preemptionPolicy;
    return;
  },
  validate(request) {
    if (!writtenObject(request, PRIORITY_CLASSES)?.globalDefault) return;
    const other = defaultClass(request)?.metadata.name;
    if (other === undefined || (request.operation === "UPDATE" && other === request.name)) return;
    throw refusal(request, `the PriorityClass ${other} is the default already, and there can be only one`);
  },
};

async function resolvePriority(request: AdmissionRequest, spec: PodSpec): Promise<void> {
  const { priorityClassName: name } = spec;
  const found = name ? await find(request.cluster, PRIORITY_CLASSES, { name }) : defaultClass(request);
  if (name && found === undefined) throw refusal(request, `no PriorityClass with name ${name} was found`);
  const { value = 0, preemptionPolicy = "PreemptLowerPriority" } = found ?? {};
  if ((spec.priority ?? value) !== value) {
    throw refusal(request, `spec.priority comes from the pod's PriorityClass, which gives ${value}: leave it out`);
  }
  if ((spec.preemptionPolicy ?? preemptionPolicy) !== preemptionPolicy) {
    const why = `spec.preemptionPolicy comes from the pod's PriorityClass, which gives ${preemptionPolicy}: leave it out`;
    throw refusal(request, why);
  }
  spec.priorityClassName = found?.metadata.name;
  spec.priority = value;
  spec.preemptionPolicy = preemptionPolicy;
}

// Two can become the default in a race. The lower then holds.
function defaultClass({ cluster }: AdmissionRequest): PriorityClass | undefined {
  const defaults = cluster
    .cached(PRIORITY_CLASSES)
    .list()
    .filter(({ globalDefault }) => globalDefault);
  return defaults.sort((a, b) => a.value - b.value)[0];
}
