import type { PersistentVolume, PersistentVolumeClaim } from "../../api/generated/core-v1.ts";
import type { StorageClass } from "../../api/generated/storage-v1.ts";
import type { Key, KubeObject, Resource } from "../../api/object.ts";
import { hasReason, ignoring } from "../../api/status.ts";
import { type EventRecorder, referenceTo } from "../../client/event-recorder.ts";
import type { Informer, InformerDeps } from "../../client/informer.ts";
import { WorkQueue } from "../../client/work-queue.ts";
import { messageOf } from "../../errors/inspect.ts";
import type { Nodes } from "./nodes.ts";

/** What each of local-path's loops works with. The informers say when to look; what is acted on is read afresh. */
export interface Context extends InformerDeps {
  claims: Informer<PersistentVolumeClaim>;
  volumes: Informer<PersistentVolume>;
  classes: Informer<StorageClass>;
  nodes: Nodes;
  events: EventRecorder;
  root: string | undefined;
  signal: AbortSignal;
}

/** What stands in the way until someone changes an object, so that trying again is of no use. */
export class Obstacle extends Error {
  override readonly name = "Obstacle";
}

// A worker mostly waits for a node, which may be copying or down.
const QUEUE = { workers: 100, backoff: { initialMs: 50, maxMs: 20_000 } };

export function newQueue({ clock, log }: Context): WorkQueue {
  return new WorkQueue({ clock, log, ...QUEUE });
}

export function read<T>({ client, signal }: Context, resource: Resource<T>, key: Key): Promise<T | undefined> {
  return ignoring("NotFound", client.get(resource, key, { signal }));
}

/** A merge patch, which is refused if the object has changed since it was read. */
export function change<T extends KubeObject>(
  { client, signal }: Context,
  resource: Resource<T>,
  { metadata }: T,
  changes: { metadata?: object; spec?: object; status?: object },
): Promise<T> {
  const body = { ...changes, metadata: { ...changes.metadata, resourceVersion: metadata.resourceVersion } };
  return client.patch(resource, metadata, { type: "merge", body }, { subresource: changes.status && "status", signal });
}

export function hasFinalizer({ metadata }: KubeObject, name: string): boolean {
  return metadata.finalizers?.includes(name) === true;
}

/** Puts each of these on the object or takes it off, and returns the object as it then is. */
export async function setFinalizers<T extends KubeObject>(
  context: Context,
  resource: Resource<T>,
  object: T,
  wanted: Record<string, boolean>,
): Promise<T> {
  const names = Object.keys(wanted);
  if (names.every((name) => hasFinalizer(object, name) === wanted[name])) return object;
  const others = (object.metadata.finalizers ?? []).filter((name) => !names.includes(name));
  const finalizers = [...others, ...names.filter((name) => wanted[name])];
  return await change(context, resource, object, { metadata: { finalizers } });
}

/** Tells the object's owner of a failure. Any but an `Obstacle` is thrown again, to be retried. */
export function report(context: Context, resource: Resource<unknown>, object: KubeObject, reason: string) {
  return (error: unknown): undefined => {
    if (!context.signal.aborted && !hasReason(error, "Conflict")) {
      context.events.record(referenceTo(resource, object), { type: "Warning", reason, message: messageOf(error) });
    }
    if (!(error instanceof Obstacle)) throw error;
  };
}
