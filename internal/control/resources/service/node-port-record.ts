import { decodeProtobuf, encodeProtobuf } from "../../../api/codec/protobuf.ts";
import type { Cluster, ClusterSettings } from "../../apiserver/cluster.ts";

/** Far longer than a request lasts. A claim this old that no Service holds was left by a crash. */
export const CLAIM_GRACE_MS = 60_000;

export interface NodePortRecord {
  taken: Set<number>;
  /** The claims of the last moments, whose Services may not be stored yet. `by` is `namespace/name`. */
  recent: Map<number, { atMs: number; by: string }>;
}

type PortRange = ClusterSettings["nodePortRange"];

interface RangeAllocation {
  metadata: { annotations?: Record<string, string> };
  range: string;
  data?: string | null;
}

const KEY = "/registry/ranges/servicenodeports";
const RECENT_ANNOTATION = "proa/recent-claims";

export async function readNodePorts(cluster: Cluster): Promise<NodePortRecord> {
  return (await load(cluster)).record;
}

/** Stores what `change` makes of the newest record, again after each conflict. If it throws, nothing is stored. */
export function changeNodePorts<T>(cluster: Cluster, change: (record: NodePortRecord) => T | Promise<T>): Promise<T> {
  const line = cluster.shared(waitingLine);
  const turn = line.last.then(() => compareAndSwap(cluster, change));
  line.last = turn.catch(() => {});
  return turn;
}

/** This server's writers take turns, so that only other servers cause conflicts. */
function waitingLine(): { last: Promise<unknown> } {
  return { last: Promise.resolve() };
}

async function compareAndSwap<T>(cluster: Cluster, change: (record: NodePortRecord) => T | Promise<T>): Promise<T> {
  const { nodePortRange } = cluster.settings;
  for (;;) {
    const { record, revision } = await load(cluster);
    const before = encodeNodePorts(record, nodePortRange);
    const result = await change(record);
    const value = encodeNodePorts(record, nodePortRange);
    if (value.equals(before)) return result;
    const { succeeded } = await cluster.store.transact({
      compare: [{ key: KEY, target: "modRevision", operator: "=", operand: revision }],
      success: [{ kind: "put", key: KEY, value }],
    });
    if (succeeded) return result;
  }
}

async function load({ store, clock }: Cluster): Promise<{ record: NodePortRecord; revision: number }> {
  const [entry] = (await store.range({ key: KEY })).entries;
  if (entry === undefined) return { record: { taken: new Set(), recent: new Map() }, revision: 0 };
  const { taken, recent } = decodeNodePorts(entry.value);
  const young = [...recent].filter(([, { atMs }]) => isYoungClaim(atMs, clock.nowMs()));
  return { record: { taken, recent: new Map(young) }, revision: entry.modRevision };
}

/** A claim from far in the future is old too: the clock was wrong when it was made. */
export function isYoungClaim(claimedMs: number, nowMs: number): boolean {
  return Math.abs(nowMs - claimedMs) < CLAIM_GRACE_MS;
}

/** Upstream's form: one big-endian number, whose lowest bit is the range's first port. */
export function encodeNodePorts({ taken, recent }: NodePortRecord, { first, last }: PortRange): Buffer {
  const offsets = [...taken].filter((port) => port >= first && port <= last).map((port) => port - first);
  const bitmap = Buffer.alloc((offsets.reduce((a, b) => Math.max(a, b), -1) >> 3) + 1);
  for (const offset of offsets) bitmap[offset >> 3] = bitmap.readUInt8(offset >> 3) | (1 << (offset & 7));
  const annotations = recent.size > 0 ? { [RECENT_ANNOTATION]: JSON.stringify([...recent]) } : undefined;
  const data = bitmap.reverse().toString("base64");
  return encodeProtobuf({
    apiVersion: "v1",
    kind: "RangeAllocation",
    metadata: { annotations },
    range: `${first}-${last}`,
    data,
  });
}

export function decodeNodePorts(bytes: Uint8Array): NodePortRecord {
  const { metadata, range, data } = decodeProtobuf<RangeAllocation>(bytes);
  const first = Number.parseInt(range, 10);
  const taken = new Set<number>();
  for (const [index, byte] of Buffer.from(data ?? "", "base64")
    .reverse()
    .entries()) {
    for (let bit = 0; byte >> bit; bit++) {
      if ((byte >> bit) & 1) taken.add(first + index * 8 + bit);
    }
  }
  return { taken, recent: new Map(JSON.parse(metadata.annotations?.[RECENT_ANNOTATION] ?? "[]")) };
}
