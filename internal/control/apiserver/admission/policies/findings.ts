import type {
  ValidatingAdmissionPolicyBinding as Binding,
  ValidatingAdmissionPolicy as Policy,
} from "../../../../api/generated/admissionregistration-v1.ts";
import { StatusError } from "../../../../api/status.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { annotate } from "../plugin.ts";
import { refusal } from "../refusal.ts";
import type { Failure, Judgement } from "./judge.ts";

const CODES = new Map([
  ["Forbidden", 403],
  ["Unauthorized", 401],
  ["RequestEntityTooLarge", 413],
]);
const MAX_AUDITED_FAILURES = 50;

/** Turns what the policies make of one request into its warnings, its audit annotations and its refusal. */
export class Findings {
  readonly #request: AdmissionRequest;
  readonly #annotations = new Map<string, Set<string>>();
  readonly #audited: object[] = [];
  #denial: { message: string; reason: string } | undefined;

  constructor(request: AdmissionRequest) {
    this.#request = request;
  }

  add(policy: Policy, binding: Binding, { failures, annotations, annotationErrors }: Judgement): void {
    for (const failure of failures) {
      if (!failure.isError || policy.spec.failurePolicy !== "Ignore") this.#act(policy, binding, failure);
    }
    for (const error of annotationErrors) this.addFault(policy, binding, error);
    for (const { key, value } of annotations) {
      const fullKey = `${policy.metadata.name}/${key}`;
      this.#annotations.set(fullKey, (this.#annotations.get(fullKey) ?? new Set<string>()).add(value));
    }
  }

  /** Something that denies the request whatever the binding's actions, unless the failure policy ignores it. */
  addFault(policy: Policy, binding: Binding | undefined, message: string): void {
    if (policy.spec.failurePolicy !== "Ignore") this.#deny(policy, binding, { message });
  }

  /** Throws the first denial. */
  conclude(): void {
    const request = this.#request;
    for (const [key, values] of this.#annotations) annotate(request, key, [...values].join(", "));
    if (this.#audited.length > 0) {
      annotate(request, "validation.policy.admission.k8s.io/validation_failure", JSON.stringify(this.#audited));
    }
    if (this.#denial === undefined) return;
    const { message, reason } = this.#denial;
    const { details, message: whole } = refusal(request, message);
    throw new StatusError(CODES.get(reason) ?? 422, reason, whole, { ...details, causes: [{ message }] });
  }

  #act(policy: Policy, binding: Binding, failure: Failure): void {
    const { validationActions = [] } = binding.spec;
    const { message, expressionIndex } = failure;
    if (validationActions.includes("Deny")) this.#deny(policy, binding, failure);
    if (validationActions.includes("Warn")) {
      this.#request.warn(`Validation failed for ${describe(policy, binding)}: ${message}`);
    }
    if (validationActions.includes("Audit") && this.#audited.length < MAX_AUDITED_FAILURES) {
      const names = { policy: policy.metadata.name, binding: binding.metadata.name };
      this.#audited.push({ message, ...names, expressionIndex, validationActions });
    }
  }

  #deny(policy: Policy, binding: Binding | undefined, why: Pick<Failure, "message" | "reason">): void {
    const message = `${describe(policy, binding)} denied request: ${why.message}`;
    this.#denial ??= { message, reason: why.reason ?? "Invalid" };
  }
}

function describe({ metadata }: Policy, binding: Binding | undefined): string {
  return `ValidatingAdmissionPolicy '${metadata.name}'${binding ? ` with binding '${binding.metadata.name}'` : ""}`;
}
