import { NODES, type Node } from "../../../api/generated/core-v1.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import {
  addressAt,
  addressCount,
  type Cidr,
  cidrContains,
  cidrsOverlap,
  formatCidr,
  parseCidr,
} from "../../../net/ip.ts";
import type { ControllerContext } from "../context.ts";

const IPV6_PREFIX_LENGTH = 64;

/** Gives each node a range of each pod network. */
export async function runNodeAddressRanges(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, log, settings } = context;
  if (settings.clusterCidrs.length === 0) return;
  const nodes = context.informers.of(NODES);
  const events = new EventRecorder(context, { component: "cidrAllocator" }, signal);
  const queue = new WorkQueue(context);
  // By uid. A range is taken from the moment it is chosen: its write may land though it fails, or the cache may lag.
  const taken = new Map<string, Cidr[]>();
  nodes.subscribe(({ current, object }) => {
    if (current === undefined) {
      taken.delete(object.metadata.uid);
      for (const node of nodes.list()) if (!node.spec.podCIDR) queue.add(node.metadata.name);
    } else if (current.spec.podCIDR) taken.set(current.metadata.uid, rangesOf(current));
    else queue.add(current.metadata.name);
  });
  await nodes.synced(signal);
  await queue.run(async (name) => {
    const node = nodes.get(name);
    if (node === undefined || node.spec.podCIDR) return;
    const { uid } = node.metadata;
    const ranges =
      taken.get(uid) ?? planRanges(settings.clusterCidrs, [...taken.values()].flat(), settings.nodePrefixLength);
    if (ranges === undefined) {
      log.error("the pod network has no range left for a node: delete a node, or widen --cluster-cidr", { node: name });
      const message = `Node ${name} status is now: CIDRNotAvailable`;
      events.record(referenceTo(NODES, node), { type: "Normal", reason: "CIDRNotAvailable", message });
      return;
    }
    taken.set(uid, ranges);
    const podCIDRs = ranges.map(formatCidr);
    const body = { metadata: { uid }, spec: { podCIDR: podCIDRs[0], podCIDRs } };
    await client.patch(NODES, { name }, { type: "merge", body }, { signal });
  }, signal);
}

/** A free range of each network, or undefined if one of them is full. */
export function planRanges(
  networks: readonly Cidr[],
  taken: readonly Cidr[],
  ipv4PrefixLength = 24,
): Cidr[] | undefined {
  const ranges = networks.flatMap(
    (network) => freeRange(network, taken, network.ip.family === 4 ? ipv4PrefixLength : IPV6_PREFIX_LENGTH) ?? [],
  );
  return ranges.length === networks.length ? ranges : undefined;
}

// Gaps are filled last, since routes to a deleted node's range may linger on other nodes.
function freeRange(network: Cidr, taken: readonly Cidr[], wantedLength: number): Cidr | undefined {
  const prefixLength = Math.max(network.prefixLength, wantedLength);
  const first = { ip: addressAt(network, 0n), prefixLength };
  const size = addressCount(first);
  const inside = taken.filter((range) => cidrsOverlap(network, range));
  const following = inside
    .map((range) => addressAt(range, addressCount(range)))
    .map((end) => ({ ip: { ...end, value: (end.value + size - 1n) & -size }, prefixLength }))
    .sort((a, b) => Number(b.ip.value - a.ip.value));
  return [...following, first].find(
    (range) => cidrContains(network, range.ip) && !inside.some((other) => cidrsOverlap(range, other)),
  );
}

function rangesOf({ spec }: Node): Cidr[] {
  return (spec.podCIDRs ?? [spec.podCIDR ?? ""]).flatMap((text) => parseCidr(text) ?? []);
}
