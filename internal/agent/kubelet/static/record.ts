import type { Pod, PodStatus } from "../../../api/generated/core-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import type { Client } from "../../../client/client.ts";
import { ApiRecord, type PodRecord } from "../pods/record.ts";

/** A pod from a file. Its status is kept here, and copied to its mirror while it has one. */
export class StaticRecord implements PodRecord {
  readonly #client: Client;
  #mirror: ApiRecord | undefined;
  pod: Pod;

  constructor(client: Client, pod: Pod, mirror: Pod | undefined) {
    this.#client = client;
    this.pod = { ...pod, status: mirror?.status ?? pod.status };
    this.setMirror(mirror);
  }

  setMirror(mirror: Pod | undefined): void {
    if (mirror !== undefined && mirror.metadata.uid === this.#mirror?.pod.metadata.uid) this.#mirror.receive(mirror);
    else this.#mirror = mirror && new ApiRecord(this.#client, mirror);
  }

  // A file that changes gives another pod.
  receive(): void {}

  holds(status: PodStatus): boolean {
    return semanticEqual(status, this.pod.status) && (this.#mirror?.holds(status) ?? true);
  }

  async write(status: PodStatus, signal: AbortSignal): Promise<void> {
    this.pod = { ...this.pod, status };
    await this.#mirror?.write(status, signal);
  }

  async delete(signal: AbortSignal): Promise<void> {
    await this.#mirror?.delete(signal);
  }
}
