import { NODES, type Node } from "../../api/generated/core-v1.ts";
import { CSI_NODES, type CSINodeDriver } from "../../api/generated/storage-v1.ts";
import { isRecord, semanticEqual } from "../../api/json.ts";
import { hasLabels } from "../../api/labels.ts";
import { ignoring } from "../../api/status.ts";
import type { NodeGetInfoResponse } from "../../grpc/generated/csi.ts";
import type { CsiDeps } from "./deps.ts";

const NODE_ID_ANNOTATION = "csi.volume.kubernetes.io/nodeid";
const MAX_COUNT = 2 ** 31 - 1;

/** Tells the cluster what a driver says of this node, or that it has gone. Its labels then stay, as volumes select them. */
export async function publishNodeInfo(
  deps: CsiDeps,
  name: string,
  info: NodeGetInfoResponse | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { client, config } = deps;
  const node = await client.get(NODES, { name: config.nodeName }, { signal });
  const labels = info?.accessibleTopology?.segments ?? {};
  const before = node.metadata.annotations?.[NODE_ID_ANNOTATION];
  const ids = JSON.stringify({ ...(await parseIds(before)), [name]: info?.nodeId });
  if (ids !== (before ?? "{}") || !hasLabels(labels, node.metadata.labels)) {
    const metadata = { labels, annotations: { [NODE_ID_ANNOTATION]: ids === "{}" ? null : ids } };
    await client.patch(NODES, node.metadata, { type: "merge", body: { metadata } }, { signal });
  }
  await updateCsiNode(deps, node, name, info && entryOf(name, info), signal);
}

async function updateCsiNode(
  { client }: CsiDeps,
  { metadata: { name, uid } }: Node,
  driver: string,
  entry: CSINodeDriver | undefined,
  signal: AbortSignal,
): Promise<void> {
  let stored = await ignoring("NotFound", client.get(CSI_NODES, { name }, { signal }));
  // It belonged to an earlier Node of this name, and is about to be collected.
  if (stored !== undefined && !stored.metadata.ownerReferences?.some((owner) => owner.uid === uid)) {
    await client.delete(CSI_NODES, { name }, { preconditions: { uid: stored.metadata.uid }, signal });
    stored = undefined;
  }
  if (stored === undefined) {
    const metadata = { name, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }] };
    if (entry) await client.create(CSI_NODES, { metadata, spec: { drivers: [entry] } }, { signal });
    return;
  }
  const old = stored.spec.drivers?.find((it) => it.name === driver);
  if (semanticEqual(old, entry)) return;
  const others = stored.spec.drivers?.filter((it) => it !== old) ?? [];
  // An entry cannot change, only go and come.
  if (old) stored = await client.update(CSI_NODES, { ...stored, spec: { drivers: others } }, { signal });
  if (entry) await client.update(CSI_NODES, { ...stored, spec: { drivers: [...others, entry] } }, { signal });
}

function entryOf(name: string, { nodeId, accessibleTopology, maxVolumesPerNode }: NodeGetInfoResponse): CSINodeDriver {
  return {
    name,
    nodeID: nodeId,
    topologyKeys: Object.keys(accessibleTopology?.segments ?? {}).sort(),
    allocatable: maxVolumesPerNode > 0n ? { count: Math.min(MAX_COUNT, Number(maxVolumesPerNode)) } : undefined,
  };
}

async function parseIds(text = "{}"): Promise<object> {
  const ids: unknown = await Promise.try(JSON.parse, text).catch(() => undefined);
  return isRecord(ids) ? ids : {};
}
