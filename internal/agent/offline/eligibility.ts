import type { Pod } from "../../api/generated/core-v1.ts";
import { VOLUME_PLUGINS } from "../volumes/pod-volumes.ts";

const LOCAL_VOLUME_FIELDS = new Set(["name", "hostPath", ...Object.keys(VOLUME_PLUGINS)]);

/** While a node is out of reach, the cluster may have started its pods elsewhere. Some must never run twice. */
export function mayRunTwice({ metadata, spec }: Pod): boolean {
  const isOfStatefulSet = metadata.ownerReferences?.some(({ kind }) => kind === "StatefulSet");
  const fields = (spec.volumes ?? []).flatMap((volume) => Object.keys(volume));
  return !isOfStatefulSet && fields.every((field) => LOCAL_VOLUME_FIELDS.has(field));
}
