import { PODS } from "../../../api/generated/core-v1.ts";
import { type EventRecorder, type Occurrence, referenceTo } from "../../../client/event-recorder.ts";
import type { Site } from "./plan.ts";

type User = Site["users"][number];

/** What the pods on one node are told of one volume. */
export interface Notice extends Occurrence {
  user: User;
}

export function attachedNotices({ users }: Site): Notice[] {
  return users.map((user) => {
    const message = `AttachVolume.Attach succeeded for volume "${user.volume.metadata.name}" `;
    return { user, type: "Normal", reason: "SuccessfulAttachVolume", message };
  });
}

export function failedNotices({ users, attachment }: Site): Notice[] {
  const why = attachment?.status.attachError?.message;
  if (why === undefined) return [];
  return users.map((user) =>
    warning(user, `AttachVolume.Attach failed for volume "${user.volume.metadata.name}" : ${why}`),
  );
}

/** A volume's pods are all in its claim's namespace, unless a second volume has its handle. Those stay unnamed. */
export function blockedNotices({ users }: Site, holders: readonly Site[]): Notice[] {
  const rivals = holders.flatMap((holder) => holder.users.map(({ pod }) => pod.metadata));
  return users.map((user) => {
    const names = rivals.filter(({ namespace }) => namespace === user.pod.metadata.namespace).map(({ name }) => name);
    const why =
      names.length > 0
        ? `Volume is already used by pod(s) ${names.sort().join(", ")}`
        : "Volume is already exclusively attached to one node and can't be attached to another";
    return warning(user, `Multi-Attach error for volume "${user.volume.metadata.name}" ${why}`);
  });
}

/** Records each notice once for as long as it holds. */
export class Notices {
  readonly #events: EventRecorder;
  readonly #given = new Map<string, Set<string>>();

  constructor(events: EventRecorder) {
    this.#events = events;
  }

  give(volumeId: string, notices: readonly Notice[]): void {
    const [before, given] = [this.#given.get(volumeId), new Set<string>()];
    for (const { user, ...occurrence } of notices) {
      const id = `${user.pod.metadata.uid} ${occurrence.message}`;
      if (!before?.has(id)) this.#events.record(referenceTo(PODS, user.pod), occurrence);
      given.add(id);
    }
    if (given.size > 0) this.#given.set(volumeId, given);
    else this.#given.delete(volumeId);
  }
}

function warning(user: User, message: string): Notice {
  return { user, type: "Warning", reason: "FailedAttachVolume", message };
}
