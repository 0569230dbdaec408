import type { KubeObject } from "../../api/object.ts";

/** As in k3s, so that classes and charts written for it work here. */
export const PROVISIONER = "rancher.io/local-path";
export const CLASS_NAME = "local-path";
export const COMPONENT = "local-path-provisioner";

/** On a claim while its directory is being made, and on each volume of ours: the node that has the directory. */
export const NODE_ANNOTATION = "proa.io/local-path-node";
/** Keeps a claim whose directory has no volume yet, so that the directory is never forgotten. */
export const PROVISIONING_FINALIZER = "proa.io/local-path-provisioning";
/** Keeps a volume whose policy is Delete until its data is gone. Other provisioners use the same name. */
export const RECLAIM_FINALIZER = "external-provisioner.volume.kubernetes.io/finalizer";

export const SNAPSHOT_GROUP = "snapshot.storage.k8s.io";

export function definesSnapshots({ metadata }: KubeObject): boolean {
  return metadata.name.endsWith(`.${SNAPSHOT_GROUP}`);
}
