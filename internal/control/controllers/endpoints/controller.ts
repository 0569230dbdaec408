import { ENDPOINTS, type Endpoints, PODS, SERVICES, type Service } from "../../../api/generated/core-v1.ts";
import { keyText } from "../../../api/object.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { allSynced } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { ControllerContext } from "../context.ts";
import { hasSelector, queueServicesOfPods, selects, triggerTimeOf } from "../endpoint-slice/selection.ts";
import { unlessNamespaceIsGoing } from "../refusals.ts";
import { MANAGED_BY_LABEL, MANAGER, planServiceEndpoints } from "./plan.ts";

/** Keeps the Endpoints of each Service that has a selector, for clients that do not read EndpointSlices. */
export async function runEndpoints(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers } = context;
  const services = informers.of(SERVICES);
  const pods = informers.of(PODS);
  const allEndpoints = informers.of(ENDPOINTS);
  const queue = new WorkQueue(context);
  const events = new EventRecorder(context, { component: MANAGER }, signal);
  // A user's own Endpoints go with their Service too. But they may also come before it, so only a seen deletion counts.
  const deleted = new Set<string>();

  const removeLeftover = async (key: string, existing: Endpoints | undefined): Promise<void> => {
    if (existing !== undefined && (deleted.has(key) || existing.metadata.labels?.[MANAGED_BY_LABEL] === MANAGER)) {
      const { metadata } = existing;
      if (await ignoring("NotFound", client.get(SERVICES, metadata, { signal }))) return;
      const options = { preconditions: { uid: metadata.uid }, signal };
      await ignoring("NotFound", client.delete(ENDPOINTS, metadata, options));
    }
    deleted.delete(key);
  };

  const keep = async (key: string, service: Service, existing: Endpoints | undefined): Promise<void> => {
    const selected = pods.list(service.metadata.namespace).filter((pod) => selects(service, pod));
    const wanted = planServiceEndpoints(service, selected, existing, triggerTimeOf(service, selected));
    if (wanted === undefined) return;
    try {
      await unlessNamespaceIsGoing(client[existing ? "update" : "create"](ENDPOINTS, wanted, { signal }));
    } catch (error) {
      if (!hasReason(error, "Conflict", "NotFound", "AlreadyExists")) {
        const about = existing ? referenceTo(ENDPOINTS, existing) : referenceTo(SERVICES, service);
        const reason = existing ? "FailedToUpdateEndpoint" : "FailedToCreateEndpoint";
        const message = `Failed to ${existing ? "update endpoint" : "create endpoint for service"} ${key}: ${messageOf(error)}`;
        events.record(about, { type: "Warning", reason, message });
      }
      throw error;
    }
  };

  await allSynced([services, pods, allEndpoints], signal);
  services.subscribe(({ current, object }) => {
    const key = keyText(object.metadata);
    if (current === undefined) deleted.add(key);
    else deleted.delete(key);
    queue.add(key);
  });
  allEndpoints.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  queueServicesOfPods(pods, services, queue);
  await queue.run(async (key): Promise<undefined> => {
    const service = services.get(key);
    if (service === undefined) await removeLeftover(key, allEndpoints.get(key));
    else if (hasSelector(service)) await keep(key, service, allEndpoints.get(key));
  }, signal);
}
