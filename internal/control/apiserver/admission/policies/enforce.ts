import type {
  ValidatingAdmissionPolicyBinding as Binding,
  ValidatingAdmissionPolicy as Policy,
} from "../../../../api/generated/admissionregistration-v1.ts";
import { NAMESPACES } from "../../../../api/generated/core-v1.ts";
import { groupResourceOf } from "../../../../api/object.ts";
import { fromJson, type Value } from "../../../../cel/index.ts";
import { messageOf } from "../../../../errors/inspect.ts";
import { findKind } from "../../registry/equivalents.ts";
import type { Registry } from "../../registry/registry.ts";
import type { ServedKind } from "../../registry/served-kind.ts";
import { type Subject, subjectOf } from "../configured/conditions.ts";
import { matchRequest } from "../configured/matching.ts";
import { showObjects } from "../configured/objects.ts";
import { lookUp } from "../look-up.ts";
import type { AdmissionRequest } from "../plugin.ts";
import { Findings } from "./findings.ts";
import { judge } from "./judge.ts";
import { paramsFor } from "./params.ts";

/** A policy must not keep anyone from removing it, nor break the reviews that other servers depend on. */
const EXEMPT = new Set([
  "validatingadmissionpolicies.admissionregistration.k8s.io",
  "validatingadmissionpolicybindings.admissionregistration.k8s.io",
  "selfsubjectreviews.authentication.k8s.io",
  "tokenreviews.authentication.k8s.io",
  "localsubjectaccessreviews.authorization.k8s.io",
  "selfsubjectaccessreviews.authorization.k8s.io",
  "selfsubjectrulesreviews.authorization.k8s.io",
  "subjectaccessreviews.authorization.k8s.io",
]);

/** Runs each policy that matches, once for each of its bindings that matches and each object of parameters. */
export async function enforcePolicies(
  request: AdmissionRequest,
  registry: Registry,
  { policies, bindings }: { policies: readonly Policy[]; bindings: readonly Binding[] },
): Promise<void> {
  if (EXEMPT.has(groupResourceOf(request.resource))) return;
  const bindingsOf = Map.groupBy(bindings, ({ spec }) => spec.policyName);
  const enforcement = new Enforcement(request, registry);
  for (const policy of policies) {
    const own = bindingsOf.get(policy.metadata.name);
    if (own !== undefined) await enforcement.enforce(policy, own);
  }
  enforcement.findings.conclude();
}

class Enforcement {
  readonly findings: Findings;
  readonly #request: AdmissionRequest;
  readonly #registry: Registry;
  readonly #subjects = new Map<ServedKind, Subject>();

  constructor(request: AdmissionRequest, registry: Registry) {
    this.findings = new Findings(request);
    this.#request = request;
    this.#registry = registry;
  }

  async enforce(policy: Policy, bindings: Binding[]): Promise<void> {
    const kinds = await this.#configure(policy, undefined, () => this.#kindsOf(policy));
    if (kinds === undefined) return;
    for (const binding of bindings) {
      const { matchResources = {}, paramRef } = binding.spec;
      const subjects = await this.#configure(policy, binding, async () => {
        if ((await matchRequest(this.#request, this.#registry, matchResources)) === undefined) return [];
        const all = await paramsFor(this.#request, kinds.params, paramRef);
        const subject = await this.#subjectIn(kinds.matched);
        return all.map((params) => ({ ...subject, inputs: { ...subject.inputs, params } }));
      });
      for (const subject of subjects ?? []) {
        this.findings.add(policy, binding, await judge(policy.spec, subject, await namespaceObjectOf(this.#request)));
      }
    }
  }

  /** Undefined if the policy does not match. */
  async #kindsOf({ spec }: Policy): Promise<{ matched: ServedKind; params?: ServedKind } | undefined> {
    const matched = await matchRequest(this.#request, this.#registry, spec.matchConstraints ?? { resourceRules: [] });
    if (matched === undefined || spec.paramKind === undefined) return matched && { matched };
    const { apiVersion = "", kind = "" } = spec.paramKind;
    const params = await findKind(this.#registry, apiVersion, kind);
    if (params?.facts.verbs.includes("list")) return { matched, params };
    const groupAndVersion = apiVersion.includes("/") ? apiVersion : `/${apiVersion}`;
    throw new Error(`failed to find resource referenced by paramKind: '${groupAndVersion}, Kind=${kind}'`);
  }

  async #subjectIn(matched: ServedKind): Promise<Subject> {
    const request = this.#request;
    const subject = this.#subjects.get(matched) ?? subjectOf(request, matched, await showObjects(request, matched));
    this.#subjects.set(matched, subject);
    return subject;
  }

  /** Whatever goes wrong in `work` falls under the policy's failure policy. */
  async #configure<T>(policy: Policy, binding: Binding | undefined, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.#request.signal.throwIfAborted();
      const message = `failed to configure ${binding ? "binding" : "policy"}: ${messageOf(error)}`;
      this.findings.addFault(policy, binding, message);
      return undefined;
    }
  }
}

async function namespaceObjectOf({ cluster, namespace: name }: AdmissionRequest): Promise<Value> {
  if (name === "") return null;
  const { metadata, spec, status } = await lookUp(cluster, NAMESPACES, { name });
  return fromJson({ metadata: { ...metadata, managedFields: undefined, ownerReferences: undefined }, spec, status });
}
