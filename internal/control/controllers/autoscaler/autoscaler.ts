import type { Scale } from "../../../api/generated/autoscaling-v1.ts";
import type { HorizontalPodAutoscaler, HPAScalingRules } from "../../../api/generated/autoscaling-v2.ts";
import type { Pod } from "../../../api/generated/core-v1.ts";
import { matchesRequirements, parseSelector, type Requirement } from "../../../api/labels.ts";
import type { KubeObject, Resource } from "../../../api/object.ts";
import { millisOf } from "../../../api/quantity.ts";
import { hasReason } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { messageOf } from "../../../errors/inspect.ts";
import type { ControllerContext } from "../context.ts";
import { resourceReferredTo } from "../references.ts";
import { type History, planStep, pruneHistory } from "./behavior.ts";
import { MetricsApi } from "./metrics-api.ts";
import { type Proposal, propose } from "./proposals.ts";
import { Report, STEP_MESSAGES } from "./report.ts";

/** The autoscaler's namespace, as the caches have it. */
export interface Neighbourhood {
  pods(): Pod[];
  /** The keys of the autoscalers whose targets select any of these pods. */
  claimantsOf(pods: readonly Pod[]): string[];
}

interface Decision {
  replicas: number;
  why: string;
}

/** One autoscaler, with what it remembers from one look to the next. */
export class Autoscaler {
  /** Of its target's pods, when it last looked. */
  selector: Requirement[] | undefined;
  readonly #context: ControllerContext;
  readonly #neighbourhood: Neighbourhood;
  #history: History | undefined;

  constructor(context: ControllerContext, neighbourhood: Neighbourhood) {
    this.#context = context;
    this.#neighbourhood = neighbourhood;
  }

  /** Scales the target if the metrics call for it. Only a `Conflict` is thrown: all else is in the report. */
  async look(autoscaler: HorizontalPodAutoscaler, signal: AbortSignal): Promise<Report> {
    const { client, clock } = this.#context;
    const report = new Report(autoscaler.status, formatTime(clock.nowMs()));
    const target = await this.#readScale(autoscaler, report, signal);
    if (target === undefined) return report;
    const current = target.scale.spec.replicas ?? 0;
    // With no memory of earlier wishes, the present size counts as one, so that a restart shrinks nothing early.
    this.#history ??= { wishes: [{ atMs: clock.monotonicMs(), replicas: current }], changes: [] };
    report.set({ currentReplicas: current || undefined, currentMetrics: undefined });
    const decision = await this.#decide(autoscaler, target.scale, this.#history, report, signal);
    if (decision === undefined) return report;
    const { replicas, why } = decision;
    if (replicas !== current) {
      const message = `New size: ${replicas}; reason: ${why}`;
      try {
        const scale = { ...target.scale, spec: { replicas } };
        await client.update(target.resource, scale, { subresource: "scale", signal });
      } catch (error) {
        if (hasReason(error, "Conflict")) throw error;
        report.warn("FailedRescale", `${message}; error: ${messageOf(error)}`);
        const failure = `the HPA controller was unable to update the target scale: ${messageOf(error)}`;
        report.setCondition("AbleToScale", false, "FailedUpdateScale", failure);
        return report;
      }
      this.#history.changes.push({ atMs: clock.monotonicMs(), replicas: replicas - current });
      const success = `the HPA controller was able to update the target scale to ${replicas}`;
      report.setCondition("AbleToScale", true, "SucceededRescale", success);
      report.occurrences.push({ type: "Normal", reason: "SuccessfulRescale", message });
      report.set({ lastScaleTime: report.now });
    }
    report.set({ desiredReplicas: replicas });
    return report;
  }

  async #readScale({ metadata, spec }: HorizontalPodAutoscaler, report: Report, signal: AbortSignal) {
    const { client, inventory } = this.#context;
    try {
      const resource: Resource<Scale & KubeObject> = resourceReferredTo(inventory, spec.scaleTargetRef);
      const key = { namespace: metadata.namespace, name: spec.scaleTargetRef.name };
      const scale = await client.get(resource, key, { subresource: "scale", signal });
      const message = "the HPA controller was able to get the target's current scale";
      report.setCondition("AbleToScale", true, "SucceededGetScale", message);
      return { resource, scale };
    } catch (error) {
      this.selector = undefined;
      report.warn("FailedGetScale", messageOf(error));
      const message = `the HPA controller was unable to get the target's current scale: ${messageOf(error)}`;
      report.setCondition("AbleToScale", false, "FailedGetScale", message);
      return undefined;
    }
  }

  async #decide(
    autoscaler: HorizontalPodAutoscaler,
    scale: Scale,
    history: History,
    report: Report,
    signal: AbortSignal,
  ): Promise<Decision | undefined> {
    const { clock, settings } = this.#context;
    const { minReplicas = 1, maxReplicas } = autoscaler.spec;
    const current = scale.spec.replicas ?? 0;
    if (current === 0) {
      const why = "scaling is disabled since the replica count of the target is zero";
      report.setCondition("ScalingActive", false, "ScalingDisabled", why);
      return { replicas: 0, why };
    }
    if (current > maxReplicas)
      return { replicas: maxReplicas, why: "Current number of replicas above Spec.MaxReplicas" };
    if (current < minReplicas)
      return { replicas: minReplicas, why: "Current number of replicas below Spec.MinReplicas" };

    const wish = await this.#consultMetrics(autoscaler, scale, report, signal);
    if (typeof wish === "string") return void report.warn("FailedComputeMetricsReplicas", wish);
    const { downscaleStabilizationMs } = settings;
    const nowMs = clock.monotonicMs();
    const step = planStep(autoscaler.spec, wish.replicas, { current, history, nowMs, downscaleStabilizationMs });
    const wishes = [...history.wishes, { atMs: nowMs, replicas: wish.replicas }];
    Object.assign(history, pruneHistory({ ...history, wishes }, nowMs, downscaleStabilizationMs));
    report.setCondition("AbleToScale", true, step.stabilization, STEP_MESSAGES[step.stabilization]);
    report.setCondition("ScalingLimited", step.limit !== "DesiredWithinRange", step.limit, STEP_MESSAGES[step.limit]);
    const why = wish.replicas < current ? "All metrics below target" : `${wish.source} above target`;
    return { replicas: step.replicas, why };
  }

  /** The metric that asks for the most replicas, or why there is none to follow. */
  async #consultMetrics(
    { metadata, spec }: HorizontalPodAutoscaler,
    scale: Scale,
    report: Report,
    signal: AbortSignal,
  ): Promise<Proposal | string> {
    const { clock, settings } = this.#context;
    const selector = scale.status.selector ?? "";
    const pods = this.#selectPods(selector, report);
    if (typeof pods === "string") return pods;
    const toleranceOf = (rules: HPAScalingRules | undefined): number =>
      rules?.tolerance === undefined ? settings.autoscalerTolerance : Number(millisOf(rules.tolerance)) / 1000;
    const workload = {
      replicas: { wanted: scale.spec.replicas ?? 0, actual: scale.status.replicas },
      pods,
      tolerance: { up: toleranceOf(spec.behavior?.scaleUp), down: toleranceOf(spec.behavior?.scaleDown) },
      nowMs: clock.nowMs(),
      tuning: settings,
    };
    const survey = { api: new MetricsApi(this.#context, metadata.namespace, signal), workload, selector };
    const results = await Promise.all((spec.metrics ?? []).map((metric) => propose(metric, survey)));
    report.set({ currentMetrics: results.map((result) => ("status" in result ? result.status : { type: "" })) });
    const failures = results.filter((result) => "reason" in result);
    const [greatest] = results.filter((result) => "status" in result).sort((a, b) => b.replicas - a.replicas);
    for (const { reason, message } of failures) report.warn(reason, message);
    // A metric that cannot be read might have asked for more, so the others may only add replicas.
    if (greatest !== undefined && (failures.length === 0 || greatest.replicas >= workload.replicas.wanted)) {
      const message = `the HPA was able to successfully calculate a replica count from ${greatest.source}`;
      report.setCondition("ScalingActive", true, "ValidMetricFound", message);
      return greatest;
    }
    const [first] = failures;
    if (first === undefined) return "the autoscaler names no metric";
    const message = `the HPA was unable to compute the replica count: ${first.message}`;
    report.setCondition("ScalingActive", false, first.reason, message);
    return `invalid metrics (${failures.length} invalid out of ${results.length}), first error is: ${first.summary}`;
  }

  /** The target's pods, or why they are not this autoscaler's to judge. */
  #selectPods(text: string, report: Report): Pod[] | string {
    const refuse = (reason: string, message: string): string => {
      report.warn(reason, message);
      report.setCondition("ScalingActive", false, reason, message);
      return message;
    };
    this.selector = undefined;
    if (text === "") {
      report.warn("SelectorRequired", "selector is required");
      report.setCondition("ScalingActive", false, "InvalidSelector", "the HPA target's scale is missing a selector");
      return "selector is required";
    }
    let selector: Requirement[];
    try {
      selector = parseSelector(text);
    } catch (error) {
      return refuse("InvalidSelector", `the HPA target's selector cannot be read: ${messageOf(error)}`);
    }
    this.selector = selector;
    const pods = this.#neighbourhood.pods().filter(({ metadata }) => matchesRequirements(selector, metadata.labels));
    const claimants = this.#neighbourhood.claimantsOf(pods);
    if (claimants.length <= 1) return pods;
    return refuse(
      "AmbiguousSelector",
      `pods by selector ${text} are controlled by multiple HPAs: [${claimants.join(" ")}]`,
    );
  }
}
