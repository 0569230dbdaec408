import { PODS, type Pod, type PodStatus } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { hasReason, ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { Setback } from "./tasks.ts";

/** Where a worker gets its pod, and leaves its status. */
export type PodRecord = Pick<ApiRecord, "pod" | "receive" | "holds" | "write" | "delete">;

/** The newest copy of a pod, from the watch or from our own writes, whichever came last. */
export class ApiRecord {
  readonly #client: Client;
  // Versions that our writes have replaced, and that the watch may have yet to send.
  readonly #superseded = new Set<string>();
  #written: { resourceVersion: string; status: PodStatus } | undefined;
  pod: Pod;

  constructor(client: Client, pod: Pod) {
    this.#client = client;
    this.pod = pod;
  }

  receive(pod: Pod): void {
    if (this.#superseded.has(pod.metadata.resourceVersion)) return;
    this.#superseded.clear();
    this.pod = pod;
  }

  /** The server may store a status in another form than it was sent in. That must not make us send it for ever. */
  holds(status: PodStatus): boolean {
    const isOurs = this.#written?.resourceVersion === this.pod.metadata.resourceVersion;
    return semanticEqual(status, this.pod.status) || (isOurs && semanticEqual(status, this.#written?.status));
  }

  /** The status must have been worked out from the current copy. If that is stale, the watch brings a newer one. */
  async write(status: PodStatus, signal: AbortSignal): Promise<void> {
    const base = this.pod;
    try {
      const stored = await this.#client.update(PODS, { ...base, status }, { subresource: "status", signal });
      this.#written = { resourceVersion: stored.metadata.resourceVersion, status };
      if (this.pod.metadata.resourceVersion !== base.metadata.resourceVersion) return;
      if (stored.metadata.resourceVersion !== base.metadata.resourceVersion)
        this.#superseded.add(base.metadata.resourceVersion);
      this.pod = stored;
    } catch (error) {
      throw hasReason(error, "Conflict", "NotFound") ? new Setback("Conflict", error.message) : error;
    }
  }

  /** The precondition spares a new pod that has taken the name. */
  async delete(signal: AbortSignal): Promise<void> {
    const { metadata } = this.pod;
    const options = { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid }, signal };
    await ignoring(["NotFound", "Conflict"], this.#client.delete(PODS, metadata, options));
  }
}
