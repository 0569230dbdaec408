import { withCondition } from "../../../api/conditions.ts";
import { notSupported, required } from "../../../api/field-error.ts";
import { BINDINGS, type Binding, PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { pathSegmentErrors } from "../../../api/names.ts";
import { isTerminating } from "../../../api/owners.ts";
import { badRequestError, conflictError, invalidError } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import type { ActionSubresource, Strategy } from "../../apiserver/registry/strategy.ts";
import { when } from "../validation/combinators.ts";
import { requirePreconditions } from "./preconditions.ts";

/** How a scheduler gives a pod its node, once. */
export const podBinding: ActionSubresource<Pod, Binding> = {
  type: "action",
  async create(binding, target, { cluster }) {
    requireWellFormed(binding, target.key.name);
    await target.modify((pod) => {
      requirePreconditions(pod, binding.metadata);
      const obstacle = whyNotBindable(pod);
      if (obstacle !== undefined)
        throw conflictError({ group: "", plural: "pods/binding" }, pod.metadata.name, obstacle);
      const { annotations } = binding.metadata;
      if (annotations) pod.metadata.annotations = { ...pod.metadata.annotations, ...annotations };
      pod.spec.nodeName = binding.target.name;
      const now = formatTime(cluster.clock.nowMs());
      pod.status.conditions = withCondition(pod.status.conditions, { type: "PodScheduled", status: "True" }, now);
    });
  },
};

/** The older form of the same request, posted to a collection of its own. */
export const bindingStrategy: Strategy<Binding> = {
  resource: BINDINGS,
  answer(binding, { cluster, namespace, dryRun, signal }) {
    const { name } = binding.metadata;
    if (name === "" || pathSegmentErrors(name).length > 0)
      throw badRequestError("a Binding's metadata.name must be the name of its pod");
    return cluster.client.createOn<Binding>(PODS, { namespace, name }, binding, {
      subresource: "binding",
      dryRun,
      signal,
    });
  },
};

function requireWellFormed({ metadata, target: { kind = "Node", name } }: Binding, podName: string): void {
  if (metadata.name !== podName) throw badRequestError("the Binding's metadata.name must be the pod's name in the URL");
  const errors = [
    ...when(kind !== "Node", notSupported("target.kind", kind, ["Node"])),
    ...when(!name, required("target.name", "name the node")),
  ];
  if (errors.length > 0) throw invalidError(BINDINGS, podName, errors);
}

function whyNotBindable(pod: Pod): string | undefined {
  const { metadata, spec } = pod;
  if (isTerminating(pod)) return `pod ${metadata.name} is being deleted`;
  if (spec.nodeName) return `pod ${metadata.name} is already assigned to node "${spec.nodeName}"`;
  return spec.schedulingGates && `pod ${metadata.name} still has schedulingGates`;
}
