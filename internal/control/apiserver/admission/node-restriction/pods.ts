import { NODES, PODS, type Pod, type Volume } from "../../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../../api/json.ts";
import { isMirrorPod, referencesOf } from "../../../../api/pod-references.ts";
import type { Cluster } from "../../cluster.ts";
import { lookUp } from "../look-up.ts";
import type { AdmissionRequest } from "../plugin.ts";

const CLAIM_STATUSES = ["resourceClaimStatuses", "extendedResourceClaimStatus"] as const;

export async function objectToPodWrite(request: AdmissionRequest<Pod>, node: string): Promise<string | undefined> {
  const { cluster, operation, subresource, object, old } = request;
  const ownOnly = (pod: Pod | undefined): string | undefined =>
    pod?.spec.nodeName === node ? undefined : "may only write pods with spec.nodeName set to itself";
  if (subresource === "eviction") return ownOnly(await lookUp(cluster, PODS, request));
  if (subresource === "status" && object && old) return ownOnly(old) ?? objectToStatus(object, old);
  if (subresource === "" && operation === "DELETE") return ownOnly(old);
  if (subresource === "" && operation === "CREATE" && object) {
    return ownOnly(object) ?? objectToMirrorPod(cluster, object, node);
  }
  return "may only create, delete and evict pods, and write their status";
}

// Labels would put the pod behind a Service, and claims would open other objects to the node.
function objectToStatus(pod: Pod, old: Pod): string | undefined {
  if (!semanticEqual(pod.metadata.labels ?? {}, old.metadata.labels ?? {})) return "may not change a pod's labels";
  const changed = CLAIM_STATUSES.find((field) => !semanticEqual(pod.status[field], old.status[field]));
  return changed && `may not change a pod's ${changed}`;
}

async function objectToMirrorPod(cluster: Cluster, pod: Pod, node: string): Promise<string | undefined> {
  if (!isMirrorPod(pod)) return "can only create mirror pods";
  const [owner, ...others] = pod.metadata.ownerReferences ?? [];
  const isNode = owner?.apiVersion === "v1" && owner.kind === "Node" && owner.name === node;
  if (!isNode || others.length > 0 || !owner.controller || owner.blockOwnerDeletion) {
    return "must be the one owner of its mirror pods, as their controller and without blockOwnerDeletion";
  }
  const { metadata } = await lookUp(cluster, NODES, { name: node });
  if (owner.uid !== metadata.uid) return `has the UID ${metadata.uid}, which is not that of the pod's owner`;
  const refers =
    Object.values(referencesOf(pod)).some((names) => names.length > 0) ||
    pod.spec.resourceClaims?.length ||
    pod.spec.volumes?.some(needsApi);
  return refers ? "can not create pods that reference other API objects" : undefined;
}

function needsApi({ csi, glusterfs, projected }: Volume): boolean {
  return Boolean(csi ?? glusterfs ?? projected?.sources?.some(({ downwardAPI }) => downwardAPI === undefined));
}
