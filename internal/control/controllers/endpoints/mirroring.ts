import { ENDPOINTS, type Endpoints, SERVICES } from "../../../api/generated/core-v1.ts";
import { keyText } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import { allSynced } from "../../../client/informer.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import type { ControllerContext } from "../context.ts";
import { ManagedSlices } from "../endpoint-slice/managed-slices.ts";
import { unlessNamespaceIsGoing } from "../refusals.ts";
import { isMirrored, MAX_MIRRORED, MIRROR_MANAGER, type MirrorPlan, planMirror } from "./mirror-plan.ts";

/** Copies the Endpoints that users write for Services without a selector into slices, which is what proxies read. */
export async function runEndpointsMirroring(context: ControllerContext, signal: AbortSignal): Promise<void> {
  const { client, informers } = context;
  const services = informers.of(SERVICES);
  const allEndpoints = informers.of(ENDPOINTS);
  const queue = new WorkQueue(context);
  const slices = new ManagedSlices(context, MIRROR_MANAGER, queue, signal);
  const events = new EventRecorder(context, { component: "endpoint-slice-mirroring-controller" }, signal);

  const reportSkipped = (source: Endpoints, { invalid, surplus }: MirrorPlan["skipped"]): void => {
    const warn = (reason: string, message: string): void =>
      events.record(referenceTo(ENDPOINTS, source), { type: "Warning", reason, message });
    if (invalid > 0)
      warn("InvalidIPAddress", `Skipped ${invalid} invalid IP addresses when mirroring to EndpointSlices`);
    if (surplus > 0) {
      const limit = `A max of ${MAX_MIRRORED} addresses can be mirrored to EndpointSlices per Endpoints subset`;
      warn("TooManyAddressesToMirror", `${limit}. ${surplus} addresses were skipped`);
    }
  };

  await allSynced([services, allEndpoints, slices.informer], signal);
  services.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  allEndpoints.subscribe(({ object }) => queue.add(keyText(object.metadata)));
  await queue.run(async (key): Promise<undefined> => {
    const existing = await slices.read(key);
    if (existing === undefined) return;
    const source = allEndpoints.get(key);
    if (source === undefined || !isMirrored(source, services.get(key))) {
      return void (await slices.apply(key, { create: [], update: [], delete: existing }));
    }
    const plan = planMirror(source, existing);
    if (plan.create.length > 0) {
      // The slices may be missing because the Endpoints are, though the cache still has them.
      const live = await ignoring("NotFound", client.get(ENDPOINTS, source.metadata, { signal }));
      if (live?.metadata.resourceVersion !== source.metadata.resourceVersion) return;
    }
    await unlessNamespaceIsGoing(slices.apply(key, plan));
    reportSkipped(source, plan.skipped);
  }, signal);
}
