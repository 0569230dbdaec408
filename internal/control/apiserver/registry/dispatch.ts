import type { StatusDetails } from "../../../api/generated/meta-v1.ts";
import { pathSegmentErrors } from "../../../api/names.ts";
import { badRequestError, notFoundError, StatusError } from "../../../api/status.ts";
import type { AdmissionChain } from "../admission/chain.ts";
import type { Auditor } from "../audit/auditor.ts";
import { requireAccess } from "../authz/require.ts";
import type { Cluster } from "../cluster.ts";
import { CustomKind } from "../custom/custom-kind.ts";
import type { ApiRequest, Outcome } from "../request.ts";
import { handleCreate } from "./create.ts";
import { handleDelete, handleDeleteCollection } from "./delete.ts";
import { handleGet, handleList } from "./list.ts";
import { handlePatch } from "./patch.ts";
import type { Registry } from "./registry.ts";
import type { Scope } from "./scope.ts";
import { explainStoreError } from "./storage.ts";
import { handleAction, handleConnect } from "./subresources.ts";
import { handleUpdate } from "./update.ts";
import { handleWatch } from "./watch.ts";

export interface Pipeline {
  cluster: Cluster;
  registry: Registry;
  admission: AdmissionChain;
  auditor?: Auditor;
}

type Handler = (scope: Scope) => Outcome | Promise<Outcome>;

const HANDLERS = new Map<string, Handler>([
  ["get", handleGet],
  ["list", handleList],
  ["watch", handleWatch],
  ["create", handleCreate],
  ["update", handleUpdate],
  ["patch", handlePatch],
  ["delete", handleDelete],
  ["deletecollection", handleDeleteCollection],
]);

/** Authorises a request for a resource and carries it out. Every caller comes through here, local ones too. */
export async function dispatch({ cluster, registry, admission }: Pipeline, request: ApiRequest): Promise<Outcome> {
  const { access, user, signal, warn } = request;
  await requireAccess(cluster, user, access, request.audit);
  const kind = registry.find(access);
  if (kind === undefined) throw unknownPathError();
  const { name, subresource } = access;
  // A Namespace is authorised as if it were inside itself, but is stored outside all.
  const isOwnNamespace =
    kind.resource.group === "" && kind.resource.plural === "namespaces" && access.namespace === name;
  const namespace = isOwnNamespace ? "" : access.namespace;
  if (namespace !== "" && !kind.resource.namespaced) throw unknownPathError();
  for (const segment of [namespace, name]) {
    if (segment.includes("/")) throw unknownPathError();
    const [why] = pathSegmentErrors(segment);
    if (why !== undefined) throw badRequestError(`the name ${JSON.stringify(segment)} ${why}`);
  }
  const scope = { cluster, user, signal, warn, dryRun: false, request, kind, admission, namespace, name, subresource };
  const handler = handlerFor(scope);
  if (kind.strategy.deprecation !== undefined) warn(kind.strategy.deprecation);
  try {
    return await handler(scope);
  } catch (error) {
    return explainStoreError(error);
  }
}

export function unknownPathError(): StatusError {
  return new StatusError(404, "NotFound", "the server could not find the requested resource", {});
}

export function unknownMethodError(details: StatusDetails = {}): StatusError {
  return new StatusError(
    405,
    "MethodNotAllowed",
    "the server does not allow this method on the requested resource",
    details,
  );
}

function handlerFor({ kind, request, namespace, name, subresource }: Scope): Handler {
  const { verb } = request.access;
  const isRead = verb === "list" || verb === "watch";
  const lacksNamespace = kind.resource.namespaced && namespace === "" && !isRead;
  if (lacksNamespace && name !== "") throw unknownPathError();
  const facts = subresource === "" ? kind.facts : kind.facts.subresources.find((it) => it.name === subresource);
  const isCustom = kind instanceof CustomKind;
  if (facts === undefined) throw isCustom ? notFoundError(kind.resource, name) : unknownPathError();
  const special = subresource === "" ? undefined : kind.strategy.subresources?.[subresource];
  // A proxy passes on any method, also those that are no verb of the API.
  if (special?.type === "connect" && (subresource === "proxy" || facts.verbs.includes(verb))) {
    return (scope) => handleConnect(scope, special);
  }
  const takesName = verb !== "deletecollection" && (verb !== "create" || subresource !== "");
  const handler = HANDLERS.get(verb);
  if (
    handler === undefined ||
    !facts.verbs.includes(verb) ||
    lacksNamespace ||
    (!isRead && takesName !== (name !== ""))
  ) {
    throw unknownMethodError(isCustom ? { group: kind.resource.group, kind: kind.resource.plural } : {});
  }
  return special?.type === "action" ? (scope) => handleAction(scope, special) : handler;
}
