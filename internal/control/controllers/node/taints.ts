import { findCondition } from "../../../api/conditions.ts";
import { NODES, type Node, type Taint } from "../../../api/generated/core-v1.ts";
import { formatTime } from "../../../api/time.ts";
import type { Client } from "../../../client/client.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";

export const NOT_READY = "node.kubernetes.io/not-ready";
export const UNREACHABLE = "node.kubernetes.io/unreachable";
const UNSCHEDULABLE = "node.kubernetes.io/unschedulable";
const BY_CONDITION = [
  { type: "Ready", status: "False", key: NOT_READY },
  { type: "Ready", status: "Unknown", key: UNREACHABLE },
  { type: "MemoryPressure", status: "True", key: "node.kubernetes.io/memory-pressure" },
  { type: "DiskPressure", status: "True", key: "node.kubernetes.io/disk-pressure" },
  { type: "PIDPressure", status: "True", key: "node.kubernetes.io/pid-pressure" },
  { type: "NetworkUnavailable", status: "True", key: "node.kubernetes.io/network-unavailable" },
];

/** Mirrors a node's conditions and cordon in NoSchedule taints, which are all that the scheduler looks at. */
export async function runNodeTaints(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock } = context;
  const nodes = context.informers.of(NODES);
  const queue = new WorkQueue(context);
  nodes.subscribe(({ object }) => queue.add(object.metadata.name));
  await nodes.synced(signal);
  await queue.run(async (name) => {
    const node = nodes.get(name);
    const taints = node && planTaints(node, formatTime(clock.nowMs()));
    if (node !== undefined && taints !== undefined) await writeTaints(client, node, taints, signal);
  }, signal);
}

/** The list is replaced whole, so the version guards taints that others have added since. */
export function writeTaints(client: Client, { metadata }: Node, taints: Taint[], signal: AbortSignal): Promise<Node> {
  const body = { metadata: { resourceVersion: metadata.resourceVersion }, spec: { taints } };
  return client.patch(NODES, metadata, { type: "merge", body }, { signal });
}

/** All of the node's taints, or undefined if they are right already. */
export function planTaints({ spec, status }: Node, now: string): Taint[] | undefined {
  const isWanted = new Map([[UNSCHEDULABLE, spec.unschedulable === true]]);
  for (const rule of BY_CONDITION) {
    const condition = findCondition(status.conditions, rule.type);
    // A node that has yet to report keeps the not-ready taint that admission gave it.
    if (condition !== undefined || rule.type !== "Ready") isWanted.set(rule.key, condition?.status === rule.status);
  }
  const existing = spec.taints ?? [];
  const kept = existing.filter(({ key, effect }) => effect !== "NoSchedule" || isWanted.get(key) !== false);
  const added = [...isWanted]
    .filter(([key, wanted]) => wanted && !kept.some((taint) => taint.key === key && taint.effect === "NoSchedule"))
    .map(([key]): Taint => ({ key, effect: "NoSchedule", timeAdded: now }));
  return added.length === 0 && kept.length === existing.length ? undefined : [...kept, ...added];
}
