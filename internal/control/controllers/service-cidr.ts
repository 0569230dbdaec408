import { findCondition, withCondition } from "../../api/conditions.ts";
import { IP_ADDRESSES, type IPAddress, SERVICE_CIDRS, type ServiceCIDR } from "../../api/generated/networking-v1.ts";
import { isTerminating } from "../../api/owners.ts";
import { formatTime } from "../../api/time.ts";
import { type Result, WorkQueue } from "../../client/work-queue.ts";
import { type Cidr, cidrContains, parseCidr, parseIp } from "../../net/ip.ts";
import { Ages } from "./ages.ts";
import type { ControllerContext } from "./context.ts";
import { patchMetadata } from "./ownership/owner-references.ts";

const FINALIZER = "networking.k8s.io/service-cidr-finalizer";
const ALLOCATED = "ipaddress.kubernetes.io/managed-by=ipallocator.k8s.io";
// Time for every API server to see the deletion, and to stop handing out addresses of the range.
const DELETION_GRACE_MS = 10_000;
const READY = { type: "Ready", status: "True", reason: "", message: "Kubernetes Service CIDR is ready" };
const IN_USE = {
  type: "Ready",
  status: "False",
  reason: "Terminating",
  message: "There are still IPAddresses referencing the ServiceCIDR, please remove them or create a new ServiceCIDR",
};

/** Marks each ServiceCIDR as ready, and holds a deleted one until no Service's address depends on it. */
export async function runServiceCidrs(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, clock, informers, inventory } = context;
  const ranges = informers.of(SERVICE_CIDRS);
  const queue = new WorkQueue(context);
  const ages = new Ages(clock);
  const wakeTerminating = (): void => {
    for (const { metadata } of ranges.list().filter(isTerminating)) queue.add(metadata.name);
  };
  const report = async (range: ServiceCIDR, condition: typeof READY): Promise<undefined> => {
    const old = findCondition(range.status.conditions, condition.type);
    if (old?.status === condition.status && old.message === condition.message) return;
    const status = { conditions: withCondition(range.status.conditions, condition, formatTime(clock.nowMs())) };
    await client.update(SERVICE_CIDRS, { ...range, status }, { subresource: "status", signal });
  };

  await ranges.synced(signal);
  ranges.subscribe(({ object }) => {
    queue.add(object.metadata.name);
    wakeTerminating();
  });
  inventory.subscribe(({ plural }) => {
    if (plural === IP_ADDRESSES.plural) wakeTerminating();
  });
  await queue.run(async (name): Promise<Result | undefined> => {
    const range = ranges.get(name);
    if (range === undefined) return void ages.forget(name);
    const { finalizers = [], deletionTimestamp } = range.metadata;
    const setFinalizers = (wanted: string[]) =>
      patchMetadata(client, SERVICE_CIDRS, range, { finalizers: wanted }, signal);
    if (deletionTimestamp === undefined) {
      await (finalizers.includes(FINALIZER) ? report(range, READY) : setFinalizers([...finalizers, FINALIZER]));
      return;
    }
    if (!finalizers.includes(FINALIZER)) return;
    const leftMs = DELETION_GRACE_MS - ages.of(name)(deletionTimestamp);
    const { items } = await client.list(IP_ADDRESSES, { labelSelector: ALLOCATED, metadataOnly: true, signal });
    if (isNeeded(range, ranges.list(), items)) return await report(range, IN_USE);
    if (leftMs > 0) return { requeueAfterMs: leftMs };
    await setFinalizers(finalizers.filter((finalizer) => finalizer !== FINALIZER));
  }, signal);
}

/** Whether some address is in this range, and in none that stays. */
export function isNeeded(range: ServiceCIDR, all: readonly ServiceCIDR[], addresses: readonly IPAddress[]): boolean {
  const own = cidrsOf(range);
  const staying = all.filter((other) => !isTerminating(other)).flatMap(cidrsOf);
  return addresses
    .flatMap(({ metadata }) => parseIp(metadata.name) ?? [])
    .some((ip) => own.some((cidr) => cidrContains(cidr, ip)) && !staying.some((cidr) => cidrContains(cidr, ip)));
}

function cidrsOf({ spec }: ServiceCIDR): Cidr[] {
  return (spec.cidrs ?? []).flatMap((text) => parseCidr(text) ?? []);
}
