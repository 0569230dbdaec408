import { type Container, PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { allContainers } from "../../../api/pod.ts";
import { type AdmissionPlugin, isFor } from "./plugin.ts";

/** A pod then needs its own credentials for a private image, even one that the node already has. */
export const alwaysPullImages: AdmissionPlugin = {
  name: "AlwaysPullImages",
  mutate(request) {
    if (!isFor(request, PODS) || request.object === undefined) return;
    const containers = allContainers(request.object.spec);
    // The policy cannot change, so a pod from before this plugin could otherwise never be updated.
    if (request.old && containers.every(usesImageOf(request.old))) return;
    for (const container of containers) container.imagePullPolicy = "Always";
  },
};

function usesImageOf({ spec }: Pod): (container: Pick<Container, "image">) => boolean {
  const images = new Set(allContainers(spec).map(({ image }) => image));
  return ({ image }) => images.has(image);
}
