import { clone } from "../../../api/json.ts";
import type { KubeObject } from "../../../api/object.ts";

/** For a `status` subresource through which the metadata cannot be changed either. */
export function restoreMetadata(object: KubeObject, old: KubeObject): void {
  const { labels, annotations, finalizers, ownerReferences, deletionTimestamp } = clone(old.metadata);
  object.metadata = { ...object.metadata, labels, annotations, finalizers, ownerReferences, deletionTimestamp };
}
