import type { FieldError } from "../../../api/field-error.ts";
import { type KubeObject, keyText } from "../../../api/object.ts";
import { invalidError, notFoundError } from "../../../api/status.ts";
import type { AdmissionChain } from "../admission/chain.ts";
import type { AdmissionRequest } from "../admission/plugin.ts";
import type { Entry } from "../cache/entry.ts";
import type { RequestContext } from "../cluster.ts";
import type { ApiRequest, ObjectOutcome } from "../request.ts";
import type { ServedKind } from "./served-kind.ts";
import type { Reservation } from "./strategy.ts";

/** An authorised request, with the kind that it is for. */
export interface Scope extends RequestContext {
  readonly request: ApiRequest;
  readonly kind: ServedKind;
  readonly admission: AdmissionChain;
  /** Empty for a cluster-scoped kind, and for a read across namespaces. */
  readonly namespace: string;
  readonly name: string;
  readonly subresource: string;
}

/** A consistent read of the object that the request names. */
export async function readNamed(scope: Scope): Promise<Entry> {
  const entry = await scope.kind.storage.read(keyText(scope), scope.signal);
  if (entry === undefined) throw notFoundError(scope.kind.resource, scope.name);
  return entry;
}

export function admissionRequest(
  scope: Scope,
  operation: AdmissionRequest["operation"],
  about: Partial<Pick<AdmissionRequest, "object" | "old" | "deleteOptions" | "connection">>,
): AdmissionRequest {
  const { cluster, user, dryRun, signal, warn, namespace, subresource } = scope;
  const { object, old, deleteOptions, connection } = about;
  const name = scope.name || (object?.metadata.name ?? "");
  const { resource } = scope.kind;
  return {
    cluster,
    user,
    dryRun,
    signal,
    warn,
    operation,
    resource,
    subresource,
    namespace,
    name,
    object,
    old,
    deleteOptions,
    connection,
    scope,
  };
}

export function refuseIfInvalid({ kind }: Scope, object: KubeObject, errors: readonly FieldError[]): void {
  // Upstream names the stored kind, so an Event of either API has no group here.
  const named = kind.strategy.storedAs?.resource ?? {
    group: kind.resource.group,
    kind: object.kind ?? kind.resource.kind,
  };
  if (errors.length > 0) throw invalidError(named, object.metadata.name, errors);
}

export function objectOutcome({ kind }: Scope, code: number, object: KubeObject): ObjectOutcome {
  return { type: "object", code, object, presentation: kind.strategy };
}

/** Runs a write that resolves with undefined if it lost a race, and settles what the strategy reserved for it. */
export async function withReservation<T>(
  reservation: Reservation | undefined,
  write: () => Promise<T | undefined>,
): Promise<T | undefined> {
  let written: T | undefined;
  try {
    written = await write();
    return written;
  } finally {
    await (written === undefined ? reservation?.rollback() : reservation?.commit());
  }
}
