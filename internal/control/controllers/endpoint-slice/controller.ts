import { NODES, PODS, SERVICES, type Service } from "../../../api/generated/core-v1.ts";
import { type KubeObject, keyText } from "../../../api/object.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { allSynced } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { ControllerContext } from "../context.ts";
import { unlessNamespaceIsGoing } from "../refusals.ts";
import { type NodeLookup, planEndpoints } from "./endpoints.ts";
import { ManagedSlices } from "./managed-slices.ts";
import { MANAGER, planSlices, type SlicePlan } from "./plan.ts";
import { hasSelector, queueServicesOfPods, selects, triggerTimeOf } from "./selection.ts";

/** Lists the pods behind each Service that has a selector. The garbage collector removes a deleted Service's slices. */
export async function runEndpointSlices(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers } = context;
  const services = informers.of(SERVICES);
  const pods = informers.of(PODS);
  const nodes = informers.of(NODES, { metadataOnly: true });
  const queue = new WorkQueue(context);
  const slices = new ManagedSlices(context, MANAGER, queue, signal);
  const events = new EventRecorder(context, { component: "endpoint-slice-controller" }, signal);

  const nodeOf: NodeLookup = (name) => {
    const node = nodes.get(name);
    return node && { zone: zoneOf(node) };
  };

  const apply = async (key: string, service: Service, plan: SlicePlan): Promise<void> => {
    if (plan.create.length > 0) {
      // The slices may be missing because the Service is, though the cache still has it.
      const live = await ignoring("NotFound", client.get(SERVICES, service.metadata, { signal }));
      if (live?.metadata.resourceVersion !== service.metadata.resourceVersion) return;
    }
    await slices.apply(key, plan);
  };

  const reconcile = async (key: string): Promise<undefined> => {
    const service = services.get(key);
    if (service === undefined || !hasSelector(service)) return void slices.forget(key);
    const existing = await slices.read(key);
    if (existing === undefined) return;
    const selected = pods.list(service.metadata.namespace).filter((pod) => selects(service, pod));
    const plan = planSlices(
      service,
      planEndpoints(service, selected, nodeOf),
      existing,
      triggerTimeOf(service, selected),
    );
    try {
      await unlessNamespaceIsGoing(apply(key, service, plan));
    } catch (error) {
      if (!hasReason(error, "Conflict", "NotFound")) {
        const message = `Error updating Endpoint Slices for Service ${key}: ${messageOf(error)}`;
        events.record(referenceTo(SERVICES, service), {
          type: "Warning",
          reason: "FailedToUpdateEndpointSlices",
          message,
        });
      }
      throw error;
    }
  };

  await allSynced([services, pods, nodes, slices.informer], signal);
  services.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  queueServicesOfPods(pods, services, queue);
  nodes.subscribe(({ old, current }) => {
    if (old !== undefined && current !== undefined && zoneOf(old) === zoneOf(current)) return;
    for (const { metadata } of services.list()) queue.add(keyText(metadata));
  });
  await queue.run(reconcile, signal);
}

function zoneOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.["topology.kubernetes.io/zone"] || undefined;
}
