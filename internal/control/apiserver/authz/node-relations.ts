import { PERSISTENT_VOLUMES, type PersistentVolume, PODS, type Pod } from "../../../api/generated/core-v1.ts";
import { RESOURCE_SLICES } from "../../../api/generated/resource-v1.ts";
import { VOLUME_ATTACHMENTS } from "../../../api/generated/storage-v1.ts";
import { type Key, type KubeObject, keyText, parseKey } from "../../../api/object.ts";
import { isMirrorPod, referencesOf } from "../../../api/pod-references.ts";
import type { Cached, Cluster } from "../cluster.ts";
import type { ResourceAccess } from "./authorizer.ts";

const CLUSTER_SCOPED = ["persistentvolumes", "resourceslices", "volumeattachments"];

/** Whether the node needs this object: it is bound to the node, or a pod that is bound there leads to it. */
export function isRelated(cluster: Cluster, node: string, access: ResourceAccess): boolean {
  const { plural, name } = access;
  const podsUse = (used: string, key: Key): boolean =>
    cluster.shared(usesOfNodes).get(node)?.has(idOf(used, key)) ?? false;
  if (CLUSTER_SCOPED.includes(plural) && access.namespace !== "") return false;
  switch (plural) {
    case "pods":
      return cluster.cached(PODS).get(access)?.spec.nodeName === node;
    case "volumeattachments":
      return cluster.cached(VOLUME_ATTACHMENTS).get({ name })?.spec.nodeName === node;
    case "resourceslices":
      return cluster.cached(RESOURCE_SLICES).get({ name })?.spec.nodeName === node;
    case "persistentvolumes": {
      const claim = claimOf(cluster.cached(PERSISTENT_VOLUMES).get({ name }));
      return claim !== undefined && podsUse("persistentvolumeclaims", claim);
    }
    case "secrets": {
      if (podsUse(plural, access)) return true;
      const claims = cluster.shared(claimsOfSecrets).get(keyText(access))?.keys();
      return claims?.some((claim) => podsUse("persistentvolumeclaims", parseKey(claim))) ?? false;
    }
    default:
      return podsUse(plural, access);
  }
}

type Edge = [from: string, to: string];
/** How many objects give rise to each edge. */
type Edges = Map<string, Map<string, number>>;

const usesOfNodes = (cluster: Cluster): Edges => followEdges(cluster.cached(PODS), podEdges);
const claimsOfSecrets = (cluster: Cluster): Edges => followEdges(cluster.cached(PERSISTENT_VOLUMES), volumeEdges);

const idOf = (plural: string, key: Key): string => `${plural} ${keyText(key)}`;

function followEdges<T extends KubeObject>(objects: Cached<T>, edgesOf: (object: T) => Edge[]): Edges {
  const edges: Edges = new Map();
  const count = (object: T | undefined, step: number): void => {
    for (const [from, to] of object === undefined ? [] : edgesOf(object)) {
      const targets = edges.get(from) ?? new Map<string, number>();
      const total = (targets.get(to) ?? 0) + step;
      if (total > 0) targets.set(to, total);
      else targets.delete(to);
      if (targets.size > 0) edges.set(from, targets);
      else edges.delete(from);
    }
  };
  objects.subscribe(({ old, current }) => {
    count(current, 1);
    count(old, -1);
  });
  return edges;
}

function podEdges(pod: Pod): Edge[] {
  const { nodeName } = pod.spec;
  // A node writes its own mirror pods, so they must not open anything to it.
  if (!nodeName || isMirrorPod(pod)) return [];
  const { namespace } = pod.metadata;
  return Object.entries(referencesOf(pod)).flatMap(([plural, names]) =>
    names.map((name): Edge => [nodeName, idOf(plural, { namespace, name })]),
  );
}

// Only the Secrets that a kubelet mounts with: those of a driver's controller stay hidden.
function volumeEdges(volume: PersistentVolume): Edge[] {
  const claim = claimOf(volume);
  if (claim === undefined) return [];
  const { csi, azureFile, cephfs, cinder, flexVolume, rbd, scaleIO, iscsi, storageos } = volume.spec;
  const secrets = [
    csi?.nodePublishSecretRef,
    csi?.nodeStageSecretRef,
    csi?.nodeExpandSecretRef,
    azureFile && { name: azureFile.secretName, namespace: azureFile.secretNamespace },
    (cephfs ?? cinder ?? flexVolume ?? rbd ?? scaleIO ?? iscsi ?? storageos)?.secretRef,
  ];
  return secrets.flatMap((secret): Edge[] =>
    secret?.name
      ? [[keyText({ namespace: secret.namespace || claim.namespace, name: secret.name }), keyText(claim)]]
      : [],
  );
}

function claimOf(volume: PersistentVolume | undefined): Key | undefined {
  const { namespace, name } = volume?.spec.claimRef ?? {};
  return name ? { namespace, name } : undefined;
}
