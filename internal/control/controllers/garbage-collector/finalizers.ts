import { FOREGROUND_FINALIZER, ORPHAN_FINALIZER } from "../../../api/owners.ts";
import { ignoring } from "../../../api/status.ts";
import type { Client } from "../../../client/client.ts";
import { isWatchable } from "../inventory.ts";
import { ownersWithout, patchMetadata } from "../ownership/owner-references.ts";
import { blocks, type Item, referenceFrom } from "./plan.ts";

/** Frees the owner's dependents, then lets it go. One that was missed would be deleted, so every kind must answer. */
export async function finishOrphaning(client: Client, owner: Item, signal: AbortSignal): Promise<void> {
  if (!(await isCurrent(client, owner, signal))) return;
  const { dependents, failures } = await listDependents(client, owner, signal);
  for (const { resource, object } of dependents) {
    const ownerReferences = ownersWithout(object, owner.object);
    await ignoring("NotFound", patchMetadata(client, resource, object, { ownerReferences }, signal));
  }
  if (failures.length > 0) throw failures[0];
  await removeFinalizer(client, owner, ORPHAN_FINALIZER, signal);
}

/**
 * Lets the owner go, unless the server knows of a dependent that blocks it. A kind that does not answer
 * holds nothing up: its dependents are collected later, in the background.
 */
export async function finishWaiting(client: Client, owner: Item, signal: AbortSignal): Promise<"done" | "blocked"> {
  const { dependents } = await listDependents(client, owner, signal);
  if (dependents.some(({ object }) => blocks(object, owner.object))) return "blocked";
  await removeFinalizer(client, owner, FOREGROUND_FINALIZER, signal);
  return "done";
}

// A later delete can change the policy, and the cache may not show it yet.
async function isCurrent(client: Client, { resource, object }: Item, signal: AbortSignal): Promise<boolean> {
  const live = await ignoring("NotFound", client.get(resource, object.metadata, { signal }));
  return live?.metadata.resourceVersion === object.metadata.resourceVersion;
}

async function listDependents(
  client: Client,
  owner: Item,
  signal: AbortSignal,
): Promise<{ dependents: Item[]; failures: unknown[] }> {
  const { namespace } = owner.object.metadata;
  const resources = (await client.discover(signal)).filter(
    (kind) => isWatchable(kind) && (kind.namespaced || !namespace),
  );
  const dependents: Item[] = [];
  const failures: unknown[] = [];
  for (const resource of resources) {
    try {
      const { items } = await client.list(resource, { namespace, metadataOnly: true, signal });
      for (const object of items) if (referenceFrom(object, owner.object)) dependents.push({ resource, object });
    } catch (error) {
      signal.throwIfAborted();
      failures.push(error);
    }
  }
  return { dependents, failures };
}

async function removeFinalizer(
  client: Client,
  { resource, object }: Item,
  finalizer: string,
  signal: AbortSignal,
): Promise<void> {
  const finalizers = object.metadata.finalizers?.filter((other) => other !== finalizer);
  await ignoring("NotFound", patchMetadata(client, resource, object, { finalizers }, signal));
}
