import { findCondition } from "../../../api/conditions.ts";
import { NODES, PODS, type Pod, SERVICES, type Service } from "../../../api/generated/core-v1.ts";
import { ENDPOINT_SLICES } from "../../../api/generated/discovery-v1.ts";
import { hasLabels } from "../../../api/labels.ts";
import { type KubeObject, keyText } from "../../../api/object.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import { formatTime, timeMs } from "../../../api/time.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { allSynced, type ControllerContext } from "../context.ts";
import { OwnWrites } from "../ownership/own-writes.ts";
import { unlessNamespaceIsGoing } from "../refusals.ts";
import { type NodeLookup, planEndpoints } from "./endpoints.ts";
import { MANAGED_BY_LABEL, MANAGER, planSlices, SERVICE_NAME_LABEL, type SlicePlan } from "./plan.ts";

const MANAGED = `${MANAGED_BY_LABEL}=${MANAGER}`;

/** Lists the pods behind each Service that has a selector. The garbage collector removes a deleted Service's slices. */
export async function runEndpointSlices(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers } = context;
  const services = informers.of(SERVICES);
  const pods = informers.of(PODS);
  const nodes = informers.of(NODES, { metadataOnly: true });
  const slices = informers.of(ENDPOINT_SLICES, { labelSelector: MANAGED });
  const slicesOf = slices.index((slice) => [serviceKeyOf(slice)]);
  const queue = new WorkQueue(context);
  const writes = new OwnWrites(context.clock, queue);
  const events = new EventRecorder(context, { component: "endpoint-slice-controller" }, signal);

  const wakeServicesOf = (pod: Pod | undefined): void => {
    if (pod?.status.podIPs === undefined) return;
    for (const service of services.list(pod.metadata.namespace)) {
      if (selects(service, pod)) queue.add(keyText(service.metadata));
    }
  };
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
    // In this order, an endpoint that moves between slices is never in none.
    for (const slice of plan.create) await writes.write(key, slices, client.create(ENDPOINT_SLICES, slice, { signal }));
    for (const slice of plan.update) await writes.write(key, slices, client.update(ENDPOINT_SLICES, slice, { signal }));
    for (const slice of plan.delete) {
      await writes.delete(key, slices, slice, client.delete(ENDPOINT_SLICES, slice.metadata, { signal }));
    }
  };

  const reconcile = async (key: string): Promise<undefined> => {
    const service = services.get(key);
    if (service === undefined || !hasSelector(service)) return void writes.forget(key);
    const { namespace, name } = service.metadata;
    const labelSelector = `${MANAGED},${SERVICE_NAME_LABEL}=${name}`;
    const existing = await writes.read(key, {
      cached: () => slicesOf(key),
      live: async () => (await client.list(ENDPOINT_SLICES, { namespace, labelSelector, signal })).items,
    });
    if (existing === undefined) return;
    const selected = pods.list(namespace).filter((pod) => selects(service, pod));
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

  await allSynced([services, pods, nodes, slices], signal);
  services.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  slices.subscribe(({ old, object }) => {
    for (const slice of [old ?? object, object]) queue.add(serviceKeyOf(slice));
  });
  pods.subscribe(({ old, current }) => {
    wakeServicesOf(old);
    wakeServicesOf(current);
  });
  nodes.subscribe(({ old, current }) => {
    if (old !== undefined && current !== undefined && zoneOf(old) === zoneOf(current)) return;
    for (const { metadata } of services.list()) queue.add(keyText(metadata));
  });
  await queue.run(reconcile, signal);
}

function hasSelector({ spec }: Service): boolean {
  return spec.type !== "ExternalName" && spec.selector !== undefined;
}

function selects(service: Service, pod: Pod): boolean {
  return hasSelector(service) && hasLabels(service.spec.selector, pod.metadata.labels);
}

function serviceKeyOf({ metadata }: KubeObject): string {
  return keyText({ namespace: metadata.namespace, name: metadata.labels?.[SERVICE_NAME_LABEL] ?? "" });
}

function zoneOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.["topology.kubernetes.io/zone"] || undefined;
}

function triggerTimeOf(service: Service, pods: readonly Pod[]): string {
  const readyMs = pods.map(({ status }) => timeMs(findCondition(status.conditions, "Ready")?.lastTransitionTime) ?? 0);
  return formatTime(readyMs.reduce((a, b) => Math.max(a, b), timeMs(service.metadata.creationTimestamp)));
}
