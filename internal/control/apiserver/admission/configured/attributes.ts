import { conform } from "../../../../api/codec/conform.ts";
import { NAMESPACES } from "../../../../api/generated/core-v1.ts";
import type { JsonObject } from "../../../../api/json.ts";
import { structOf } from "../../../../api/schema.ts";
import type { ServedKind } from "../../registry/served-kind.ts";
import { type AdmissionRequest, isFor } from "../plugin.ts";
import { shapeIn } from "./objects.ts";

/** An `AdmissionRequest` of admission.k8s.io without its uid and objects, as seen in the version that matched. */
export function attributesOf(request: AdmissionRequest, matched: ServedKind): JsonObject {
  const { operation, dryRun, user, scope } = request;
  const subresource = request.subresource || undefined;
  const kindIn = (served: ServedKind) => {
    const { group, version, kind } = shapeIn(request, served).resource;
    return { group, version, kind };
  };
  const resourceIn = ({ resource: { group, version, plural } }: ServedKind) => ({ group, version, resource: plural });
  return {
    kind: kindIn(matched),
    resource: resourceIn(matched),
    subResource: subresource,
    requestKind: kindIn(scope.kind),
    requestResource: resourceIn(scope.kind),
    requestSubResource: subresource,
    name: nameOf(request) || undefined,
    namespace: namespaceOf(request) || undefined,
    operation,
    userInfo: conform(structOf("authentication.v1.UserInfo"), user),
    dryRun,
    options: optionsOf(request),
  };
}

/** As the URL has it, so none when a collection is deleted, and with its port for a proxy. */
export function nameOf({ operation, name, scope }: AdmissionRequest): string {
  return operation === "CREATE" ? name : scope.request.access.name;
}

/** A Namespace counts as being inside itself. */
export function namespaceOf(request: AdmissionRequest): string {
  return isForNamespace(request) ? request.name : request.namespace;
}

export function isForNamespace(request: AdmissionRequest): boolean {
  return isFor(request, NAMESPACES, [request.subresource]);
}

/** A patch shows as the creation or the update that it comes to. */
function optionsOf({ operation, deleteOptions, scope }: AdmissionRequest): JsonObject | null {
  if (operation === "CONNECT") return null;
  const { query } = scope.request;
  const kind = { CREATE: "CreateOptions", UPDATE: "UpdateOptions", DELETE: "DeleteOptions" }[operation];
  const given = deleteOptions ?? {
    dryRun: query.getAll("dryRun"),
    fieldManager: query.get("fieldManager"),
    fieldValidation: query.get("fieldValidation"),
  };
  return conform(structOf(`meta.v1.${kind}`), { ...given, kind, apiVersion: "meta.k8s.io/v1" });
}
