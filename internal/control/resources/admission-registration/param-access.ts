import { type FieldError, forbidden } from "../../../api/field-error.ts";
import {
  type ValidatingAdmissionPolicyBindingSpec as BindingSpec,
  type ParamKind,
  type ValidatingAdmissionPolicySpec as PolicySpec,
  VALIDATING_ADMISSION_POLICIES,
} from "../../../api/generated/admissionregistration-v1.ts";
import { deepEqual } from "../../../api/json.ts";
import type { Resource } from "../../../api/object.ts";
import type { RequestContext } from "../../apiserver/cluster.ts";

/** A policy's messages can show its parameters, so only someone who may read those can point a policy at them. */

export async function checkMayReadKind(spec: PolicySpec, old: PolicySpec | undefined, context: RequestContext) {
  if (spec.paramKind === undefined || deepEqual(spec.paramKind, old?.paramKind)) return [];
  return await checkMayRead("spec.paramKind", spec.paramKind, { verb: "get", namespace: "*", name: "*" }, context);
}

export async function checkMayReadParams(spec: BindingSpec, context: RequestContext) {
  const { paramRef, policyName = "" } = spec;
  if (paramRef === undefined) return [];
  const policy = context.cluster.cached(VALIDATING_ADMISSION_POLICIES).get({ name: policyName });
  const { name = "", namespace = "" } = paramRef;
  const action = { verb: name === "" ? "list" : "get", namespace, name };
  return await checkMayRead("spec.paramRef", policy?.spec.paramKind, action, context);
}

/** What is not known of the kind must be allowed for all, by `*`. */
async function checkMayRead(
  path: string,
  paramKind: ParamKind | undefined,
  action: { verb: string; namespace: string; name: string },
  { cluster, user, signal }: RequestContext,
): Promise<FieldError[]> {
  const [version = "*", group = ""] = (paramKind?.apiVersion ?? "*/*").split("/").reverse();
  const isIt = (it: Resource<unknown>) => it.kind === paramKind?.kind && it.group === group;
  const known = cluster.served.find(isIt) ?? (paramKind && (await cluster.client.discover(signal)).find(isIt));
  const plural = known?.plural ?? "*";
  const { verdict } = await cluster.authorize(user, { ...action, group, version, plural, subresource: "" });
  if (verdict === "allow") return [];
  return [
    forbidden(path, `you need the right to ${action.verb} these parameters: "${plural}" in API group "${group}"`),
  ];
}
