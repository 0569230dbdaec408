import { findCondition, withCondition } from "../../../api/conditions.ts";
import {
  CUSTOM_RESOURCE_DEFINITIONS,
  type CustomResourceDefinitionCondition,
} from "../../../api/generated/apiextensions-v1.ts";
import { semanticEqual } from "../../../api/json.ts";
import { parseKey } from "../../../api/object.ts";
import { ignoring } from "../../../api/status.ts";
import { formatTime } from "../../../api/time.ts";
import { WorkQueue } from "../../../client/work-queue.ts";
import { messageOf } from "../../../errors/inspect.ts";
import { CLEANUP_FINALIZER } from "../../resources/apiextensions/definition.ts";
import { deleteUnasked } from "../registry/delete.ts";
import type { Pipeline } from "../registry/dispatch.ts";
import type { Definition, Outline } from "./definition.ts";
import { isBuiltInGroup } from "./definitions.ts";
import { condition, planStatus } from "./status.ts";

const BACKOFF = { initialMs: 5, maxMs: 30_000 };

/** Grants definitions their names, which establishes them, and empties those that are deleted. Runs until aborted. */
export async function keepDefinitions(pipeline: Pipeline, signal: AbortSignal): Promise<void> {
  const { cluster, registry } = pipeline;
  // By group, since two definitions of one must not be granted the same name at once.
  const groups = new WorkQueue({ ...cluster, backoff: BACKOFF });
  const deleted = new WorkQueue({ ...cluster, backoff: BACKOFF });
  const emptying = new Map<string, () => void>();
  using subscription = new DisposableStack();
  subscription.defer(registry.custom.listen((group) => groups.add(group)));
  for (const group of registry.custom.groups) groups.add(group);

  const settleGroup = async (group: string): Promise<undefined> => {
    const failures: unknown[] = [];
    for (const { outline } of registry.custom.inGroup(group)) {
      const { name, deletionTimestamp } = outline.metadata;
      if (deletionTimestamp !== undefined) deleted.add(name);
      else await grantNames(pipeline, name, signal).catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  };
  const finalize = async (name: string): Promise<undefined> => {
    emptying.get(name)?.();
    emptying.delete(name);
    const definition = registry.custom.get(name);
    if (!definition?.isTerminating || !definition.outline.metadata.finalizers?.includes(CLEANUP_FINALIZER)) return;
    const stop = definition.storage.collection.listen(({ current }) => current ?? deleted.add(name));
    emptying.set(name, stop);
    await removeInstances(pipeline, definition, signal);
    if (!registry.custom.get(name)?.isTerminating && emptying.delete(name)) stop();
  };
  await Promise.all([groups.run(settleGroup, signal), deleted.run(finalize, signal)]);
}

async function grantNames(pipeline: Pipeline, name: string, signal: AbortSignal): Promise<void> {
  const { cluster, registry } = pipeline;
  const outline = registry.custom.get(name)?.outline;
  if (outline === undefined) return;
  const taken = registry.custom.inGroup(outline.spec.group).map((other) => other.outline.status.acceptedNames);
  const status = planStatus(outline, taken, formatTime(cluster.clock.nowMs()));
  if (!semanticEqual(status, outline.status)) await writeStatus(pipeline, outline, { status }, signal);
}

/** Lets the definition go once no instance is left. One that a finalizer holds is waited for. */
async function removeInstances(pipeline: Pipeline, definition: Definition, signal: AbortSignal): Promise<void> {
  const report = async (next: CustomResourceDefinitionCondition, finalizers?: string[]): Promise<void> => {
    const { outline } = definition;
    const conditions = withCondition(outline.status.conditions, next, formatTime(pipeline.cluster.clock.nowMs()));
    if (finalizers === undefined && semanticEqual(conditions, outline.status.conditions)) return;
    await writeStatus(pipeline, outline, { status: { ...outline.status, conditions }, finalizers }, signal);
  };
  const finish = (reason: string, message: string): Promise<void> => {
    const finalizers = definition.outline.metadata.finalizers?.filter((name) => name !== CLEANUP_FINALIZER);
    return report(condition("Terminating", "False", reason, message), finalizers);
  };
  if (!definition.isEstablished || isBuiltInGroup(definition.outline.spec.group)) {
    return finish("NeverEstablished", "resource was never established");
  }
  const { cache, collection } = definition.storage;
  await cache.catchUp(signal);
  const inProgress = condition(
    "Terminating",
    "True",
    "InstanceDeletionInProgress",
    "CustomResource deletion is in progress",
  );
  const isNew =
    findCondition(definition.outline.status.conditions, "Terminating")?.reason === "InstanceDeletionPending";
  if (isNew && collection.size > 0) await report(inProgress);
  const unmarked = collection.list().filter(({ metadata }) => metadata.deletionTimestamp === undefined);
  try {
    await deleteUnasked(
      pipeline,
      definition.storageKind,
      unmarked.map(({ key }) => parseKey(key)),
      signal,
    );
  } catch (error) {
    signal.throwIfAborted();
    await report(
      condition("Terminating", "True", "InstanceDeletionFailed", `could not issue all deletes: ${messageOf(error)}`),
    );
    throw error;
  }
  await (collection.size > 0 ? report(inProgress) : finish("InstanceDeletionCompleted", "removed all instances"));
}

async function writeStatus(
  { cluster }: Pipeline,
  { metadata }: Outline,
  { status, finalizers }: { status: Outline["status"]; finalizers?: string[] },
  signal: AbortSignal,
): Promise<void> {
  const body = [
    { op: "replace", path: "/metadata/resourceVersion", value: metadata.resourceVersion },
    { op: "add", path: "/status", value: status },
    ...(finalizers === undefined ? [] : [{ op: "add", path: "/metadata/finalizers", value: finalizers }]),
  ];
  const options = { subresource: "status", signal };
  await ignoring(
    "NotFound",
    cluster.client.patch(CUSTOM_RESOURCE_DEFINITIONS, metadata, { type: "json", body }, options),
  );
}
