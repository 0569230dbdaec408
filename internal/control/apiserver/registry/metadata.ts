import type { KubeObject, Resource } from "../../../api/object.ts";
import { badRequestError, conflictError } from "../../../api/status.ts";
import type { Scope } from "./scope.ts";

/** The parts of `metadata` that the server, not the client, has the last word on. */

export function settleNamespace({ namespace }: Scope, { metadata }: KubeObject): void {
  if (namespace !== "" && metadata.namespace && metadata.namespace !== namespace) {
    throw badRequestError("the namespace of the provided object does not match the namespace sent on the request");
  }
  metadata.namespace = namespace || undefined;
}

export function checkNameMatchesUrl({ name }: Scope, { metadata }: KubeObject): void {
  if (metadata.name === name) return;
  throw badRequestError(`the name of the object (${metadata.name}) does not match the name on the URL (${name})`);
}

export function checkPreconditions(
  resource: Pick<Resource, "group" | "plural">,
  name: string,
  wanted: { uid?: string; resourceVersion?: string } | undefined,
  actual: { uid: string; resourceVersion: string },
): void {
  for (const [field, label] of [
    ["uid", "UID"],
    ["resourceVersion", "ResourceVersion"],
  ] as const) {
    if (wanted?.[field] === undefined || wanted[field] === actual[field]) continue;
    const why = `Precondition failed: ${label} in precondition: ${wanted[field]}, ${label} in object meta: ${actual[field]}`;
    throw conflictError(resource, name, why);
  }
}

export function dropRepeatedOwners({ warn }: Scope, { metadata }: KubeObject): void {
  const owners = metadata.ownerReferences ?? [];
  if (owners.length < 2) return;
  const distinct = new Map(owners.map((owner) => [JSON.stringify(owner), owner]));
  if (distinct.size === owners.length) return;
  metadata.ownerReferences = [...distinct.values()];
  warn(".metadata.ownerReferences contains duplicate entries; the repeats were dropped");
}
