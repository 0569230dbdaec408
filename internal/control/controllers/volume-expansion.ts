import { requestedBytes } from "../../api/claim-binding.ts";
import { PERSISTENT_VOLUME_CLAIMS } from "../../api/generated/core-v1.ts";
import { unitsOf } from "../../api/quantity.ts";
import { EventRecorder, referenceTo } from "../../client/event-recorder.ts";
import { untilAborted } from "../../lifecycle/run.ts";
import type { Controller } from "./context.ts";

const WAITING = {
  type: "Normal",
  reason: "ExternalExpanding",
  message: "waiting for an external controller to expand this PVC",
} as const;

/** A volume is grown by whoever made it. This tells the user whom a claim that asks for more is waiting for. */
export const runVolumeExpansion: Controller = async (context, signal) => {
  const events = new EventRecorder(context, { component: "volume_expand" }, signal);
  context.informers.of(PERSISTENT_VOLUME_CLAIMS).subscribe(({ old, current }) => {
    if (current?.status.phase !== "Bound" || (old && requestedBytes(current) <= requestedBytes(old))) return;
    if (requestedBytes(current) <= unitsOf(current.status.capacity?.storage)) return;
    events.record(referenceTo(PERSISTENT_VOLUME_CLAIMS, current), WAITING);
  });
  await untilAborted(signal);
};
