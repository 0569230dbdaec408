import { findCondition } from "../../../api/conditions.ts";
import type { Pod, PodStatus } from "../../../api/generated/core-v1.ts";
import type { Occurrence } from "../../../client/event-recorder.ts";
import { containerStatusesOf } from "./container-status.ts";
import { type Member, membersOf } from "./state.ts";
import { RESIZE_IN_PROGRESS, RESIZE_PENDING } from "./status.ts";

interface PodEvent extends Occurrence {
  member?: Member;
}

/** The Events that no action gives rise to: a back-off has begun, or a resize has moved on. */
export function newEvents(pod: Pod, before: PodStatus, after: PodStatus): PodEvent[] {
  const { name: podName, namespace, uid } = pod.metadata;
  const [old, current] = [containerStatusesOf({ status: before }), containerStatusesOf({ status: after })];
  const backOffs = membersOf(pod).flatMap((member): PodEvent[] => {
    const { name, image } = member.container;
    const [was, is] = [old, current].map((statuses) => statuses.find((status) => status.name === name));
    const reason = is?.state.waiting?.reason;
    if (reason === was?.state.waiting?.reason && is?.containerID === was?.containerID) return [];
    if (reason === "ImagePullBackOff")
      return [{ type: "Normal", reason: "BackOff", message: `Back-off pulling image "${image}"`, member }];
    const message = `Back-off restarting failed container ${name} in pod ${podName}_${namespace}(${uid})`;
    return reason === "CrashLoopBackOff" ? [{ type: "Warning", reason: "BackOff", message, member }] : [];
  });
  return [...backOffs, ...resizeEvents(before, after)];
}

function resizeEvents(before: PodStatus, after: PodStatus): PodEvent[] {
  const both = (type: string) => [before, after].map(({ conditions }) => findCondition(conditions, type));
  const [[wasPending, pending], [wasUnderWay, underWay]] = [both(RESIZE_PENDING), both(RESIZE_IN_PROGRESS)];
  const events: PodEvent[] = [];
  if (pending && pending.reason !== wasPending?.reason) {
    events.push({ type: "Warning", reason: `Resize${pending.reason}`, message: pending.message ?? "" });
  }
  if (underWay && !wasUnderWay) events.push({ type: "Normal", reason: "ResizeStarted", message: "Pod resize started" });
  if (wasUnderWay && !underWay && after.phase === "Running") {
    events.push({ type: "Normal", reason: "ResizeCompleted", message: "Pod resize completed" });
  }
  return events;
}
