import { type AttachedVolume, NODES, type Node, PERSISTENT_VOLUMES } from "../../../api/generated/core-v1.ts";
import { VOLUME_ATTACHMENTS, type VolumeAttachment } from "../../../api/generated/storage-v1.ts";
import { isTerminating } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import { EventRecorder } from "../../../client/event-recorder.ts";
import { type Result, WorkQueue } from "../../../client/work-queue.ts";
import type { Controller, ControllerContext } from "../context.ts";
import { attachedNotices, blockedNotices, failedNotices, Notices } from "./events.ts";
import { attachmentName, driverOf, isAttachmentName, reportedVolumeIds } from "./names.ts";
import { planAttachments, type Site, type Step } from "./plan.ts";
import { Survey } from "./survey.ts";

const FORCE_DETACH_AFTER_MS = 6 * 60_000;
const WRITING_STEPS: readonly Step["kind"][] = ["attach", "report", "detach"];

/** Keeps a VolumeAttachment for each CSI volume on each node whose pods need it. A driver's attacher does the rest. */
export const runAttachDetach: Controller = async (context, signal) => {
  const { client, clock, settings } = context;
  const survey = new Survey(context.informers);
  const notices = new Notices(new EventRecorder(context, { component: "attachdetach-controller" }, signal));
  const queue = new WorkQueue({ ...context, backoff: { initialMs: 5, maxMs: 60_000 } });
  const forceAfterMs = settings.disablesForcedDetach ? undefined : FORCE_DETACH_AFTER_MS;
  /** By volume, then node. A restart starts each wait again. */
  const unwantedSinceMs = new Map<string, Map<string, number>>();

  function plan(volumeId: string, sites: Site[]): Step[] {
    const [nowMs, known] = [clock.monotonicMs(), unwantedSinceMs.get(volumeId)];
    const unwanted = sites.filter(({ users }) => users.length === 0);
    const sinceMs = new Map(unwanted.map(({ nodeName }) => [nodeName, known?.get(nodeName) ?? nowMs]));
    if (sinceMs.size > 0) unwantedSinceMs.set(volumeId, sinceMs);
    else unwantedSinceMs.delete(volumeId);
    return planAttachments({
      volumeId,
      sites,
      forceAfterMs,
      unwantedMs: (name) => nowMs - (sinceMs.get(name) ?? nowMs),
    });
  }

  async function reconcile(volumeId: string): Promise<Result> {
    let sites = survey.sites(volumeId);
    let steps = plan(volumeId, sites);
    // A cache that lags could hide another node's attachment, or a mount.
    if (steps.some(({ kind }) => WRITING_STEPS.includes(kind))) {
      sites = await survey.liveSites(client, volumeId, signal);
      steps = plan(volumeId, sites);
    }
    for (const step of steps) await take(context, volumeId, step, signal);
    notices.give(volumeId, [
      ...sites.flatMap(failedNotices),
      ...steps.flatMap((step) => (step.kind === "blocked" ? blockedNotices(step.site, step.holders) : [])),
      ...steps.flatMap((step) => (step.kind === "report" ? attachedNotices(step.site) : [])),
    ]);
    queue.cancelDelay(volumeId);
    const waitsMs = steps.flatMap((step) => (step.kind === "awaitUnmount" ? (step.forceInMs ?? []) : []));
    return { requeueAfterMs: waitsMs.length > 0 ? Math.min(...waitsMs) : undefined };
  }

  /** An attachment whose volume is gone, and of which its node knows nothing, would otherwise stay for good. */
  async function removeStray(name: string): Promise<undefined> {
    const attachment = survey.attachments.get(name);
    const volumeName = attachment?.spec.source.persistentVolumeName;
    if (attachment === undefined || !volumeName) return;
    const volumeId = survey.volumeIdOf(attachment);
    if (volumeId !== undefined) return void queue.add(volumeId);
    const { items } = await client.list(PERSISTENT_VOLUMES, { fieldSelector: `metadata.name=${volumeName}`, signal });
    if (items.length === 0) await deleteAttachment(context, attachment, signal);
  }

  await survey.synced(signal);
  survey.subscribe((key) => queue.add(key));
  await queue.run((key) => (isAttachmentName(key) ? removeStray(key) : reconcile(key)), signal);
};

async function take(context: ControllerContext, volumeId: string, step: Step, signal: AbortSignal): Promise<void> {
  const { nodeName, node, attachment } = step.site;
  const others = node?.status.volumesAttached?.filter(({ name }) => name !== volumeId) ?? [];
  if (step.kind === "attach") {
    const source = { persistentVolumeName: step.volume.metadata.name };
    const metadata = { name: attachmentName(volumeId, nodeName) };
    const spec = { attacher: driverOf(volumeId), nodeName, source };
    await context.client.create(VOLUME_ATTACHMENTS, { metadata, spec }, { signal });
  } else if (step.kind === "report" && node) {
    await report(context, node, [...others, { name: volumeId, devicePath: "" }], signal);
  } else if (step.kind === "detach") {
    if (node && reportedVolumeIds(node).includes(volumeId)) await report(context, node, others, signal);
    if (step.isForced) context.log.warn("detaching a volume that may be mounted", { volume: volumeId, node: nodeName });
    if (attachment) await deleteAttachment(context, attachment, signal);
  }
}

/** A kubelet lists a volume as in use before it looks here. So with the version named, a detach never overtakes a mount. */
function report({ client }: ControllerContext, { metadata }: Node, volumes: AttachedVolume[], signal: AbortSignal) {
  const status = { volumesAttached: volumes.length > 0 ? volumes : null };
  const body = { metadata: { resourceVersion: metadata.resourceVersion }, status };
  return client.patch(NODES, metadata, { type: "merge", body }, { subresource: "status", signal });
}

async function deleteAttachment({ client }: ControllerContext, attachment: VolumeAttachment, signal: AbortSignal) {
  if (isTerminating(attachment)) return;
  const { metadata } = attachment;
  await ignoring(
    "NotFound",
    client.delete(VOLUME_ATTACHMENTS, metadata, { preconditions: { uid: metadata.uid }, signal }),
  );
}
