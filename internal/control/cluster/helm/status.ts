import { withCondition } from "../../../api/conditions.ts";
import type { Condition } from "../../../api/generated/meta-v1.ts";
import { deepEqual } from "../../../api/json.ts";
import { formatTime } from "../../../api/time.ts";
import { type EventRecorder, referenceTo } from "../../../client/event-recorder.ts";
import type { ChartError } from "./chart-error.ts";
import { type Attempt, HELM_CHARTS, type HelmChart } from "./kinds.ts";
import type { HelmDeps } from "./run.ts";

type Told = Pick<Condition, "reason" | "message">;

/** Writes one HelmChart's status, for the generation that a reconcile began with. */
export class ChartStatus {
  readonly #deps: HelmDeps & { events: EventRecorder };
  readonly #chart: HelmChart;
  readonly #signal: AbortSignal;
  #written: HelmChart["status"];
  #conditions: Condition[];
  attempt: Attempt | undefined;

  constructor(deps: HelmDeps & { events: EventRecorder }, chart: HelmChart, signal: AbortSignal) {
    this.#deps = deps;
    this.#chart = chart;
    this.#signal = signal;
    this.#written = chart.status;
    this.#conditions = chart.status?.conditions ?? [];
    this.attempt = chart.status?.attempt;
  }

  /** Goes out with the next write. */
  noteIgnored(fields: readonly string[]): void {
    if (fields.length > 0) this.#set("FieldsIgnored", true, { reason: "NoEffect", message: fields.join("; ") });
    else this.#conditions = this.#conditions.filter(({ type }) => type !== "FieldsIgnored");
  }

  /** `Failed` stays as it is until the run has ended. */
  async running(message: string): Promise<void> {
    this.#set("Ready", false, { reason: "Installing", message });
    await this.#write();
  }

  async deployed(message: string): Promise<void> {
    this.#set("Ready", true, { reason: "Deployed", message });
    this.#set("Failed", false, { reason: "Deployed", message: "" });
    if (await this.#write()) this.#record("Normal", { reason: "Deployed", message });
  }

  async failed({ reason, message }: Pick<ChartError, "reason" | "message">): Promise<void> {
    this.#set("Ready", false, { reason, message });
    this.#set("Failed", true, { reason, message });
    if (await this.#write()) this.#record("Warning", { reason, message });
  }

  #set(type: string, holds: boolean, told: Told): void {
    const condition = {
      type,
      status: holds ? "True" : "False",
      observedGeneration: this.#chart.metadata.generation,
      ...told,
    };
    this.#conditions = withCondition(this.#conditions, condition, formatTime(this.#deps.clock.nowMs()));
  }

  /** False if it would say nothing new. */
  async #write(): Promise<boolean> {
    const status = { conditions: this.#conditions, attempt: this.attempt };
    if (deepEqual(status, this.#written)) return false;
    const { metadata } = this.#chart;
    const body = [
      { op: "test", path: "/metadata/uid", value: metadata.uid },
      { op: "add", path: "/status", value: status },
    ];
    await this.#deps.client.patch(
      HELM_CHARTS,
      metadata,
      { type: "json", body },
      { subresource: "status", signal: this.#signal },
    );
    this.#written = status;
    return true;
  }

  #record(type: "Normal" | "Warning", told: Told): void {
    const { namespace, name } = this.#chart.metadata;
    this.#deps.events.record(referenceTo(HELM_CHARTS, this.#chart), { type, ...told });
    if (type === "Normal") this.#deps.log.info("a HelmChart is deployed", { namespace, name });
    // helm's message can quote values, which the log's readers may have no right to.
    else this.#deps.log.warn("a HelmChart failed: its conditions say why", { namespace, name, reason: told.reason });
  }
}
