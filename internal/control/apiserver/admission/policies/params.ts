import type { ParamRef } from "../../../../api/generated/admissionregistration-v1.ts";
import { formatSelector } from "../../../../api/labels.ts";
import type { KubeObject } from "../../../../api/object.ts";
import { ignoring } from "../../../../api/status.ts";
import type { ServedKind } from "../../registry/served-kind.ts";
import { namespaceOf } from "../configured/attributes.ts";
import type { AdmissionRequest } from "../plugin.ts";

/** The objects to run a policy with, once each. Throws an `Error` that says what is wrong with the binding. */
export async function paramsFor(
  request: AdmissionRequest,
  kind: ServedKind | undefined,
  paramRef: ParamRef | undefined,
): Promise<(KubeObject | null)[]> {
  if (kind === undefined || paramRef === undefined) return [null];
  const { namespaced } = kind.resource;
  if (!namespaced && paramRef.namespace) {
    throw new Error("paramRef.namespace must not be provided for a cluster-scoped `paramKind`");
  }
  const namespace = namespaced ? paramRef.namespace || namespaceOf(request) : undefined;
  if (namespace === "") {
    throw new Error("cannot use namespaced paramRef in policy binding that matches cluster-scoped resources");
  }
  const found = await read(request, kind, { ...paramRef, namespace });
  if (found.length === 0 && paramRef.parameterNotFoundAction === "Deny") {
    throw new Error("no params found for policy binding with `Deny` parameterNotFoundAction");
  }
  return found.map((param) => ({ ...param, ...kind.typeMeta }));
}

async function read(
  { cluster: { client }, signal }: AdmissionRequest,
  { resource }: ServedKind,
  { name, namespace, selector = {} }: ParamRef,
): Promise<KubeObject[]> {
  // Version 0 is whatever the cache holds, which spares the store a read for each request.
  const resourceVersion = "0";
  if (name) {
    const options = { parameters: { resourceVersion }, signal };
    const param = await ignoring("NotFound", client.get(resource, { namespace, name }, options));
    return param === undefined ? [] : [param];
  }
  const labelSelector = formatSelector(selector);
  return (await client.list(resource, { namespace, labelSelector, resourceVersion, signal })).items;
}
