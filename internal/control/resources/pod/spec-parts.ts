import { type FieldError, forbidden, invalid } from "../../../api/field-error.ts";
import type { Container, Pod, PodSpec } from "../../../api/generated/core-v1.ts";
import { clone, own } from "../../../api/json.ts";
import { isSidecar } from "../../../api/pod.ts";
import { isMirrorPod } from "../../../api/pod-references.ts";
import { qosClassOf } from "../../../api/pod-resources.ts";
import type { PartSubresource } from "../../apiserver/registry/strategy.ts";
import { checkEach } from "../validation/basics.ts";
import { when } from "../validation/combinators.ts";
import { checkPod, WHOLE_POD } from "./checks/spec.ts";
import { sameSpec } from "./equality.ts";
import { dropGatedSpecFields } from "./gated-fields.ts";

/** The subresources that change a part of a running pod's spec, which a plain update may not. */

export const podEphemeralContainers: PartSubresource<Pod> = {
  type: "part",

  prepareForUpdate(pod, old) {
    changeOnlySpec(pod, old, { ...clone(old.spec), ephemeralContainers: pod.spec.ephemeralContainers });
  },
  validateUpdate(pod, old) {
    if (isMirrorPod(old)) return [forbidden(WHOLE_POD, "a static pod cannot be given ephemeral containers")];
    const byName = new Map(pod.spec.ephemeralContainers?.map((container) => [container.name, container]));
    const touched = old.spec.ephemeralContainers?.filter((it) => !sameSpec(it, byName.get(it.name))) ?? [];
    return [
      ...checkPod(pod, old),
      ...touched.map(({ name }) =>
        forbidden("spec.ephemeralContainers", `the container "${name}" may not be changed or removed: add another`),
      ),
    ];
  },
};

const RESIZABLE_LISTS = ["initContainers", "containers"] as const;

export const podResize: PartSubresource<Pod> = {
  type: "part",

  prepareForUpdate(pod, old) {
    // Other containers than the pod's stay as they were sent, for validation to refuse.
    if (RESIZABLE_LISTS.some((list) => pod.spec[list]?.length !== old.spec[list]?.length)) return;
    const spec = clone(old.spec);
    spec.containers = withNewSizes(spec.containers, pod.spec.containers);
    spec.initContainers = pod.spec.initContainers && withNewSizes(spec.initContainers ?? [], pod.spec.initContainers);
    changeOnlySpec(pod, old, spec);
  },
  validateUpdate(pod, old) {
    const obstacle = whyNotResizable(old);
    if (obstacle !== undefined) return [forbidden(WHOLE_POD, `${obstacle} cannot be resized`)];
    const running = old.status.containerStatuses?.find(({ state }) => state.running);
    const lineupErrors = RESIZABLE_LISTS.flatMap((list) =>
      checkSameLineup(`spec.${list}`, pod.spec[list], old.spec[list]),
    );
    const qosClass = old.status.qosClass ?? qosClassOf(old.spec);
    return [
      ...checkPod(pod, old),
      ...when(
        qosClassOf(pod.spec) !== qosClass,
        invalid("spec", qosClass, "Pod QOS Class may not change as a result of resizing"),
      ),
      ...when(running && !running.resources, forbidden("spec", "the pod's node does not support resizing")),
      ...(lineupErrors.length > 0 ? lineupErrors : checkNewSizes(pod.spec, old.spec)),
    ];
  },
};

function changeOnlySpec(pod: Pod, old: Pod, spec: PodSpec): void {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp, generation = 0 } = clone(old.metadata);
  dropGatedSpecFields(spec, old.spec);
  pod.metadata = { ...pod.metadata, labels, annotations, finalizers, ownerReferences, deletionTimestamp };
  pod.metadata.generation = sameSpec(spec, old.spec) ? old.metadata.generation : generation + 1;
  pod.spec = spec;
  pod.status = clone(old.status);
}

function withNewSizes(stored: Container[], sent: Container[]): Container[] {
  if (checkSameLineup("", sent, stored).length > 0) return sent;
  return sent.map(({ name, resources, resizePolicy }, index) => ({ ...stored[index], name, resources, resizePolicy }));
}

function whyNotResizable(pod: Pod): string | undefined {
  const { resources, os } = pod.spec;
  if (resources?.limits || resources?.requests) return "pods with pod-level resources";
  if (isMirrorPod(pod)) return "static pods";
  return os?.name === "windows" ? "Windows pods" : undefined;
}

function checkSameLineup(path: string, containers: Container[] = [], old: Container[] = []): FieldError[] {
  if (containers.length !== old.length) return [forbidden(path, "a resize may not add or remove containers")];
  return checkEach(path, containers, (at, { name }, index) =>
    when(name !== old[index]?.name, forbidden(`${at}.name`, "a resize may not rename or reorder containers")),
  );
}

function checkNewSizes(spec: PodSpec, old: PodSpec): FieldError[] {
  return RESIZABLE_LISTS.flatMap((list) =>
    checkEach(`spec.${list}`, spec[list], (path, container, index) => {
      const before = old[list]?.[index] ?? container;
      if (list === "initContainers" && !isSidecar(container)) {
        return when(
          !sameSpec(container, before),
          forbidden("spec", "only init containers that are sidecars can be resized"),
        );
      }
      const removed = (["requests", "limits"] as const).filter((side) =>
        Object.keys(before.resources[side] ?? {}).some((name) => own(container.resources[side], name) === undefined),
      );
      return [
        ...removed.map((side) => forbidden(`${path}.resources.${side}`, `resource ${side} cannot be removed`)),
        ...when(
          !sameSpec(fixedResources(container, before), fixedResources(before, before)),
          forbidden("spec", "only cpu and memory resources are mutable"),
        ),
        ...when(
          before.resources.claims,
          forbidden("spec", "a pod whose containers use resource claims cannot be resized"),
        ),
      ];
    }),
  );
}

/** As upstream, a container that had no limits, or no requests, may gain any. */
function fixedResources(
  { resources: { limits, requests, claims }, resizePolicy }: Container,
  { resources: before }: Container,
): unknown {
  const resizable = { cpu: undefined, memory: undefined };
  return {
    limits: before.limits && { ...limits, ...resizable },
    requests: before.requests && { ...requests, ...resizable },
    claims,
    resizePolicy,
  };
}
